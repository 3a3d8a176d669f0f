"""The command line. It only parses and prints; each command imports what it needs when it runs."""

import atexit
import gc
import logging
import os
import signal
import sys

import typer

from luteal.cli import audits, cohorts, demo, evaluations, exports, forecasts, models, simulations
from luteal.errors import LutealError
from luteal.progress import log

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


def main() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    # Unwind on `kill` as on Ctrl-C, so that no half-written output stays behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # PyTorch's idle threads spin for milliseconds, which is ruinous when a core is shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    # Importing PyTorch makes a million objects; sweeping them, then and at exit, takes a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="luteal")
    except LutealError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(
            f"error: {where}{error.strerror or error}; check the path, its rights and its disk"
        )
