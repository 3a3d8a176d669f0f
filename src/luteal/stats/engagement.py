"""How often people log, over windows that open on a given day for each person.

A start of `OPEN_END` means that she has no window. Days after her last entry count as silent.
"""

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import OPEN_END, Array
from luteal.cycle import Cycles

SHORT_WEEKS = 12
LONG_WEEKS = 36


def day_after_cycles(shard: Shard, cycles: Cycles, count: int = 3) -> Array:
    """The day after each person's first `count` cycles, or `OPEN_END` if she has fewer."""
    place = np.arange(len(cycles.person)) - np.searchsorted(cycles.person, cycles.person)
    day = np.full(len(shard), OPEN_END, dtype=np.int32)
    day[cycles.person[place == count]] = cycles.start[place == count]
    return day


def logged_days(shard: Shard, start: Array, days: int = 7 * SHORT_WEEKS) -> Array:
    """People by days: whether she logged anything on each day from her `start`."""
    logged = np.zeros((len(shard), days), dtype=bool)
    logged[_within(shard, start, days)] = True
    return logged


def event_counts(shard: Shard, start: Array, days: int) -> Array:
    """How many events each person logged in the `days` from her `start`."""
    person, _ = _within(shard, start, days)
    return np.bincount(person, minlength=len(shard))


def engagement(shard: Shard, start: Array) -> pd.DataFrame:
    """`user_id, day_share, week_share, events_12_weeks, events_36_weeks` of those with a start.

    `day_share` is of the days in 12 weeks, and `week_share` of 36 weeks, each with any entry.
    """
    logged = logged_days(shard, start, 7 * LONG_WEEKS)
    table = pd.DataFrame(
        {
            "user_id": shard.users["user_id"],
            "day_share": logged[:, : 7 * SHORT_WEEKS].mean(axis=1),
            "week_share": logged.reshape(len(shard), LONG_WEEKS, 7).any(axis=2).mean(axis=1),
            "events_12_weeks": event_counts(shard, start, 7 * SHORT_WEEKS),
            "events_36_weeks": event_counts(shard, start, 7 * LONG_WEEKS),
        }
    )
    return table[start != OPEN_END].reset_index(drop=True)


def _within(shard: Shard, start: Array, days: int) -> tuple[Array, Array]:
    """The person, and the day within her window, of each event that falls in one."""
    offset = shard.day - start[shard.person]
    inside = (offset >= 0) & (offset < days)
    return shard.person[inside], offset[inside]
