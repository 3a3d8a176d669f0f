"""Days by their place in the cycle: counted back from the next period, or on from the last."""

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import OPEN_END, Array
from luteal.cycle import find_cycles
from luteal.forecasting.outlook import Outlook

BEFORE, AFTER = 14, 10
MIDDLE = BEFORE + AFTER
PHASES = MIDDLE + 1
"""14 days before a period, its first 10 days, and one phase for every day between."""
UNKNOWN = -1
LONGEST_CYCLE = 90
MEMORY_DAYS = 400
SURELY_MIDDLE_DAYS = 4
"""This many days past the first ten count as mid-cycle before the next period is known."""


def phase_of(shard: Shard, person: Array, day: Array) -> Array:
    """Each day's phase, or `UNKNOWN` where the log cannot place it or it is long past."""
    cycles = find_cycles(shard)
    cycle = cycles.containing(person, day)
    keys, at = ragged.person_day(cycles.person, cycles.start), ragged.person_day(person, day)
    until = np.append(keys, np.iinfo(np.int64).max)[np.searchsorted(keys, at, side="right")] - at
    since = day - np.append(cycles.start, -OPEN_END)[cycle]
    placed = np.select(
        [
            since < AFTER,
            until <= BEFORE,
            (until + since <= LONGEST_CYCLE) | (since < AFTER + SURELY_MIDDLE_DAYS),
        ],
        [BEFORE + since, BEFORE - until, MIDDLE],
        UNKNOWN,
    )
    forgotten = cycles.excludes(person, day) | (day < shard.last_day[person] - MEMORY_DAYS)
    return np.where(forgotten, UNKNOWN, placed)


def days_in_phases(shard: Shard) -> Array:
    """[people, PHASES]: how many days of each her log spans."""
    span = np.where(shard.has_events, shard.last_day - shard.first_day + 1, 0)
    person, back = ragged.expand(np.minimum(span, MEMORY_DAYS + 1))
    phase = phase_of(shard, person, shard.last_day[person] - back)
    cells = (person * PHASES + phase)[phase != UNKNOWN]
    return np.bincount(cells, minlength=len(shard) * PHASES).reshape(-1, PHASES)


def any_start(next_start: Array, length: Array, days: int) -> Array:
    """[people, days]: that any period starts on each day, the next or one whole cycles after it."""
    starts = np.zeros((len(next_start), days))
    starts[:, : next_start.shape[1]] = next_start[:, :days]
    for day in range(days):
        later = starts[:, day + 1 : day + length.shape[1]]
        later += starts[:, day, None] * length[:, 1 : later.shape[1] + 1]
    return starts


def coming_phases(outlook: Outlook, days: int) -> Array:
    """[people with an estimate, days, PHASES]: the chance of each phase, from today on."""
    length = outlook.length[:, : LONGEST_CYCLE + 1]
    length = length / length[:, 1:].sum(1, keepdims=True)
    coming = any_start(outlook.next_period.chances[:, :-1], length, days + BEFORE)
    # starts[:, AFTER + d]: that a period starts d days from today.
    starts = np.pad(coming, ((0, 0), (AFTER, 0)))
    recent = np.flatnonzero(outlook.cycle_day < AFTER)
    starts[recent, AFTER - outlook.cycle_day[recent]] = 1

    near = starts[:, AFTER + np.arange(days)[:, None] + BEFORE - np.arange(MIDDLE)]
    total = near.sum(2, keepdims=True)
    return np.concatenate([near, np.maximum(1 - total, 0)], 2) / np.maximum(total, 1)
