"""What is known afterwards about each day: from the labeller, a reference, or the simulator."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.rows import rows_in
from luteal.cohort.schema import OPEN_END, Array, to_days
from luteal.cycle import Cycles
from luteal.errors import require
from luteal.ovulation.cleaning import usable
from luteal.ovulation.days import OK, Days
from luteal.ovulation.labeller import Labels
from luteal.ovulation.verdicts import UNKNOWN

LONGEST_LUTEAL = 19
"""Later than this after ovulation, she is pregnant or in a cycle that she did not log."""


class Ovulations(NamedTuple):
    """The cycles whose ovulation is known, sorted by person and start."""

    person: Array
    start: Array
    following: Array
    """The next cycle's first day."""
    day: Array
    """`OPEN_END` if there was none."""


class Lesson(NamedTuple):
    """Some people's logs, and when they ovulated."""

    shard: Shard
    cycles: Cycles
    ovulations: Ovulations


class Targets(NamedTuple):
    """A value for each day; NaN where it is not known."""

    until_ovulation: Array
    """Days to this cycle's ovulation: negative once it is past, infinite if there is none."""
    until_period: Array
    """0 on a period's first day."""
    unlogged: Array
    """1 where a period has come since the last logged one."""


def from_labels(cycles: Cycles, labels: Labels) -> Ovulations:
    return _of_cycles(cycles, labels.ovulation, usable(cycles) & (labels.status != UNKNOWN))


def from_reference(shard: Shard, cycles: Cycles, reference: pd.DataFrame) -> Ovulations:
    day = reference_days(shard, cycles, reference)
    return _of_cycles(cycles, day, usable(cycles) & (day != OPEN_END))


def reference_days(shard: Shard, cycles: Cycles, reference: pd.DataFrame) -> Array:
    """Each cycle's first day in a `user_id, ovulation` table, or `OPEN_END`."""
    person = rows_in(shard.users, reference["user_id"])
    day = to_days(reference["ovulation"])[person >= 0]
    cycle = cycles.containing(person[person >= 0], day)
    first = np.full(len(cycles.start), OPEN_END)
    np.minimum.at(first, cycle[cycle >= 0], day[cycle >= 0])
    return first


def from_truth(shard: Shard) -> Ovulations:
    """Every natural cycle that a simulated person lived, logged or not."""
    truth = shard.tables["truth"]
    truth = truth[truth["kind"] != "hormonal"]
    person = rows_in(shard.users, truth["user_id"])
    start = to_days(truth["start"])
    columns = (person, start, start + truth["length"].to_numpy(), to_days(truth["ovulation"]))
    order = np.lexsort((start, person))
    return Ovulations(*(column[order] for column in columns))


def targets_of(days: Days, cycles: Cycles, ovulations: Ovulations) -> Targets:
    """Only days with the status `ok` have any."""
    keys = ragged.person_day(ovulations.person, ovulations.start)
    row = np.searchsorted(keys, ragged.person_day(days.person, days.day), side="right") - 1
    person, start, following, ovulation = (np.append(column, -1)[row] for column in ovulations)
    known = (person == days.person) & (days.day < following) & (days.status == OK)
    known &= days.day - ovulation <= LONGEST_LUTEAL
    ends_in_time = (ovulation == OPEN_END) | (following - ovulation <= LONGEST_LUTEAL + 1)
    until_period = np.where(days.day == start, 0, following - days.day)
    return Targets(
        np.where(known, np.where(ovulation == OPEN_END, np.inf, ovulation - days.day), np.nan),
        np.where(known & ends_in_time, until_period, np.nan),
        np.where(known, start > cycles.last_bleed[days.cycle], np.nan),
    )


def require_targets(count: int, part: str) -> None:
    require(
        count,
        f"no {part} person has a complete cycle whose temperatures can be labelled; bring more "
        "people or more readings, or try another --fold",
    )


def _of_cycles(cycles: Cycles, day: Array, keep: Array) -> Ovulations:
    return Ovulations(cycles.person[keep], cycles.start[keep], cycles.end[keep] + 1, day[keep])
