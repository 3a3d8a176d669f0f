"""The six tasks of the event-model paper."""

import numpy as np

from luteal.cohort.schema import Array
from luteal.evaluation.tasks.task import CycleLogs, Task

FLOWS = ("light", "medium", "heavy")
NO_YES = ("no", "yes")
CRAMPS = ("pain:cramps", "cramps")


def _first_day_flow(cycles: CycleLogs) -> Array:
    """Of two flows on one day, the heavier."""
    levels = range(len(FLOWS))[::-1]
    on_first_day = [cycles.days_until(f"period:{FLOWS[level]}") == 0 for level in levels]
    return np.select(on_first_day, levels, default=np.nan)


TASKS = (
    Task("first-day flow", _first_day_flow, FLOWS, "light, medium or heavy flow"),
    Task(
        "cramps during",
        lambda cycles: cycles.logged(*CRAMPS, when="during"),
        NO_YES,
        "cramps and period lengths",
    ),
    Task(
        "spotting after",
        lambda cycles: cycles.logged("period:spotting", when="after"),
        NO_YES,
        "spotting and period lengths",
    ),
    Task(
        "cramps after",
        lambda cycles: cycles.logged(*CRAMPS, when="after"),
        NO_YES,
        "cramps and period lengths",
    ),
    Task("cycle length", lambda cycles: cycles.length, needs="complete cycles"),
    Task("days to first emotion", lambda cycles: cycles.days_until("emotion"), needs="emotions"),
)
