"""Whether each cycle's temperature rose, and if so, when she ovulated.

A label rests on its own cycle and earlier ones, so it never changes once the cycle has closed.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import OPEN_END, Array, to_dates
from luteal.cycle import Cycles, find_cycles
from luteal.ovulation import evidence
from luteal.ovulation.evidence import DAYS, WIDTH, Expected
from luteal.ovulation.nights import Nights, find_nights
from luteal.ovulation.precedent import expected_luteal, expected_temperatures
from luteal.ovulation.verdicts import (
    BIPHASIC,
    GOOD_ODDS,
    STATUSES,
    STRONG_ODDS,
    Verdicts,
    anchored,
    unanchored,
)

INTERVAL = 0.9
Columns = TypeVar("Columns", bound=tuple[Any, ...])


ROOM_FOR_TWO = 40
"""A cycle this long may hold an unlogged period, and a rise that ended with it."""
CYCLES_AT_ONCE = 1024


@dataclass(frozen=True)
class Calibration:
    """How reference ovulation days stand to the labeller's, in days."""

    shift: float = 0.0
    spread: float = 0.0


UNCALIBRATED = Calibration()


class Labels(NamedTuple):
    """A row for each cycle. Days are `OPEN_END` unless it is biphasic."""

    status: Array
    ovulation: Array
    low: Array
    high: Array


def label(
    shard: Shard,
    cycles: Cycles,
    nights: Nights | None = None,
    calibration: Calibration = UNCALIBRATED,
) -> Labels:
    nights = find_nights(shard) if nights is None else nights
    person, start = cycles.person, cycles.start
    last = cycles.ends_by(shard.last_entry)
    natural = ~shard.on_hormones_between(person, start, last) & np.isin(person, nights.person)

    # The rise that the next logged period ends: first for anyone, then knowing her own past.
    length, origin = last + 1 - start, last + 1 - WIDTH
    nightly = evidence.cut(nights, person, origin, start, np.where(natural, last, start - 1))
    found = Verdicts.none(len(start))
    for _ in range(2):
        expected = expected_temperatures(found, person, nightly.device)
        luteal, sd = expected_luteal(found, person, length)
        for rows in _in_batches(natural & cycles.closed):
            theirs = (_take(nightly, rows), _take(expected, rows))
            found.enter(rows, anchored(*theirs, length[rows], luteal[rows], sd[rows]))

    # A rise that no logged period ends: in the open cycle, or before an unlogged period.
    first, until = start.copy(), np.where(cycles.closed, last - 16, last)
    searching = natural & (~cycles.closed | (length >= ROOM_FOR_TWO))
    while searching.any():
        for rows in _in_batches(searching):
            early = evidence.cut(nights, person[rows], first[rows], first[rows], until[rows])
            odds = np.where(cycles.closed[rows], GOOD_ODDS, STRONG_ODDS)
            verdicts = unanchored(early, Expected(*_take(expected, rows)[:2]), odds)
            rose = verdicts.status == BIPHASIC
            found.enter(rows[rose], _take(verdicts, rose))
            origin[rows[rose]], searching[rows[rose]] = first[rows[rose]], False
        searching &= ~cycles.closed & (first + WIDTH <= until)
        first += WIDTH // 2

    days = origin[:, None] + _quantiles(found.chances, calibration)
    days = days.clip(start[:, None], last[:, None])
    return Labels(found.status, *np.where(found.status == BIPHASIC, days.T, OPEN_END))


def _take(table: Columns, rows: Array) -> Columns:
    return type(table)(*(column[rows] for column in table))


def label_table(shard: Shard, calibration: Calibration = UNCALIBRATED) -> pd.DataFrame:
    """`user_id, start, status, ovulation, ovulation_low, ovulation_high`."""
    cycles = find_cycles(shard)
    labels = label(shard, cycles, calibration=calibration)
    return pd.DataFrame(
        {
            "user_id": shard.ids(cycles.person),
            "start": to_dates(cycles.start),
            "status": pd.array(STATUSES, dtype="str").take(labels.status),
            "ovulation": to_dates(labels.ovulation),
            "ovulation_low": to_dates(labels.low),
            "ovulation_high": to_dates(labels.high),
        }
    )


def _in_batches(marked: Array) -> list[Array]:
    rows = np.flatnonzero(marked)
    return [rows[first : first + CYCLES_AT_ONCE] for first in range(0, len(rows), CYCLES_AT_ONCE)]


def _quantiles(chances: Array, calibration: Calibration) -> Array:
    """[stretch, 3]: the median day, and the ends of the interval."""
    days = np.arange(-WIDTH // 2, WIDTH + WIDTH // 2)
    distance = (days - DAYS[:, None] - calibration.shift) / max(calibration.spread, 0.3)
    moved = np.exp(-0.5 * distance**2)
    reached = (chances @ (moved / moved.sum(1, keepdims=True))).cumsum(1)
    shares = np.array([0.5, (1 - INTERVAL) / 2, (1 + INTERVAL) / 2])
    return days[0] + (reached[:, None] < shares[:, None]).sum(2)
