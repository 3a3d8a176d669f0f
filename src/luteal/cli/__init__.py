"""The command line. It only parses and prints; each command imports what it needs when it runs."""

import atexit
import gc
import io
import logging
import os
import sys
from contextlib import redirect_stdout
from typing import TextIO

import typer

from luteal.cli import (
    audits,
    cohorts,
    demo,
    evaluations,
    exports,
    fertility,
    forecasts,
    models,
    simulations,
)
from luteal.cli.endings import one_line_endings
from luteal.progress import log
from luteal.training import distributed

FOR_SEVERAL_PROCESSES = (["train"], ["generate"], ["fertility", "train"], ["fertility", "sweep"])

app = typer.Typer(
    help="Generative models, synthetic cohorts and forecasts from period-tracker logs. "
    "Outputs are estimates, not medical advice or contraception.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # a rich traceback would print people's data
)
for module in (demo, simulations, cohorts, models, audits, forecasts, evaluations, exports):
    app.add_typer(module.app)
app.add_typer(fertility.app, name="fertility")


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # PyTorch's idle threads spin for milliseconds, which is ruinous when a core is shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    # Importing PyTorch makes a million objects; sweeping them, then and at exit, takes a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with one_line_endings(), _checked_stdout() as stdout, redirect_stdout(stdout):
        if distributed.world_size() == 1:
            app(prog_name="luteal")
        else:
            _as_one_of_several(sys.argv[1:])


def _checked_stdout() -> TextIO:
    """Python's own reports a full disk only on exit or, if it is unbuffered, not at all."""
    own = sys.stdout
    return open(own.fileno(), "w", 1, own.encoding, own.errors, closefd=False)


def _as_one_of_several(words: list[str]) -> None:
    if any(words[: len(command)] == command for command in FOR_SEVERAL_PROCESSES):
        distributed.join()  # before anything can fail, or the others would wait for this one
        if not distributed.is_first():
            log.disabled, sys.stdout = True, io.StringIO()
        app(prog_name="luteal")
    elif distributed.is_first():
        log.info("This command uses one process; the others have left.")
        with distributed.alone():
            app(prog_name="luteal")
