"""Progress for long jobs. Silent in the library; the command line shows it on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("luteal")

SECONDS_BETWEEN_LINES = 15

Report = Callable[[float, str], None]
"""Takes the share of the job that is done, from 0 to 1, and a short note."""


@contextmanager
def progress(job: str) -> Iterator[Report]:
    """Draw a bar on a terminal; elsewhere, log a line now and then."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(job, total=1)
            yield lambda done, note: bar.update(task, completed=done, description=f"{job} {note}")
        return

    last_line = time.monotonic()

    def report(done: float, note: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s %.0f%% %s", job, 100 * done, note)

    yield report


@contextmanager
def counting(job: str, total: int) -> Iterator[Callable[[int], None]]:
    """Progress through `total` things: it is told how many more are done."""
    done = 0

    def count(more: int) -> None:
        nonlocal done
        done += more
        report(done / max(total, 1), "")

    with progress(job) as report:
        yield count
