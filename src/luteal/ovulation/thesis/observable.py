"""Temperature and its rolling mean, minimum and maximum, resampled to some steps a day.

A day here is the 24 hours that end at 09:00, so all of it is known when its estimate is made.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.readings import DAY_SECONDS, Readings
from luteal.cohort.schema import Array
from luteal.ovulation.cleaning import clean
from luteal.ovulation.days import Days
from luteal.ovulation.nights import CUT_OFF
from luteal.ovulation.running import median, trailing_sum

SLOTS = 288
"""Of five minutes each, in a day."""
LEVEL_DAYS, HANDOVER_DAYS, BRIDGED_DAYS = 56, 28, 5
DAYS_AT_ONCE = 512


class Temperatures(NamedTuple):
    """Readings in degrees above their device's level, in order of time."""

    slot: Array
    """Counts through all the days: the row in `Days` times `SLOTS`, plus the slot in that day."""
    above: Array
    daily: Array
    """The mean for each row in `Days`, or NaN."""
    opens: Array
    """For each row in `Days`, whether it is its person's first."""


def temperatures_on(readings: Readings, days: Days) -> Temperatures:
    """A day takes one device: that with most readings, then the best kind, then the oldest."""
    readings = clean(readings)
    ticks = (readings.second + (DAY_SECONDS - CUT_OFF - 1)) // (DAY_SECONDS // SLOTS)
    day = ticks // SLOTS
    first = np.flatnonzero(ragged.run_starts(readings.person, readings.series, day))
    count = np.diff(first, append=len(readings))
    person, day = readings.person[first], day[first]
    mean = np.add.reduceat(readings.celsius, first) / count
    device = np.cumsum(ragged.run_starts(person, readings.series[first])) - 1
    age = np.arange(len(first)) - np.searchsorted(device, device)
    total, weight = (trailing_sum(of, device, LEVEL_DAYS)[0] for of in (mean * count, count))
    level = total / weight

    key = ragged.person_day(person, day)
    used = np.lexsort((-age, readings.sensor[first], -count, key))
    used = used[ragged.run_starts(key[used])]
    level[used] -= _handover((mean - level)[used], person[used], device[used], age[used])

    keys = ragged.person_day(days.person, days.day)
    row = np.searchsorted(keys, key[used])
    found = np.append(keys, -1)[row] == key[used]
    used, row = used[found], row[found]
    daily = np.full(len(keys), np.nan)
    daily[row] = (mean - level)[used]
    owner, place = ragged.expand(count[used])
    reading = first[used][owner] + place
    slot = ticks[reading] + ((row - day[used]) * SLOTS)[owner]
    above = readings.celsius[reading] - level[used][owner]
    return Temperatures(slot, above, daily, ragged.run_starts(days.person))


def _handover(above: Array, person: Array, device: Array, age: Array) -> Array:
    """A new device has no level yet, so it starts from where her last few days stood."""
    total, count = trailing_sum(above, person, BRIDGED_DAYS, skip=1)
    _, debut, which = np.unique(device, return_index=True, return_inverse=True)
    return (total / count.clip(1))[debut][which] * (1 - age / HANDOVER_DAYS).clip(0)


def resample(temperatures: Temperatures, aggregation: str, out: Array) -> None:
    """Fill `out`, which is [day, step, observable feature]; NaN where there is no reading."""
    for start in range(0, len(out), DAYS_AT_ONCE):
        part = out[start : start + DAYS_AT_ONCE]
        grid = _grid(temperatures, start - 1, len(part) + 1)
        today, opens = grid[1:], temperatures.opens[start : start + DAYS_AT_ONCE, None]
        yesterday = np.where(opens, np.nan, grid[:-1])
        for index, values in enumerate((today, *_rolling(yesterday, today))):
            bins = values.reshape(*part.shape[:2], -1)
            part[..., index] = AGGREGATIONS[aggregation](bins) if bins.shape[2] > 1 else values


def _grid(temperatures: Temperatures, start: int, count: int) -> Array:
    """[day, slot]: the mean of each slot's readings."""
    rows = slice(*np.searchsorted(temperatures.slot, [start * SLOTS, (start + count) * SLOTS]))
    slot = temperatures.slot[rows] - start * SLOTS
    total, found = (np.bincount(slot, of, count * SLOTS) for of in (temperatures.above[rows], None))
    return _ratio(total, found).astype(np.float32).reshape(count, SLOTS)


def _rolling(yesterday: Array, today: Array) -> tuple[Array, Array, Array]:
    """The mean, minimum and maximum of the 24 hours up to each of today's slots."""

    def trailing(combine: np.ufunc, values: Array) -> Array:
        so_far = combine.accumulate(values[1], 1)
        rest_of_yesterday = combine.accumulate(values[0, :, :0:-1], 1)[:, ::-1]
        combine(so_far[:, :-1], rest_of_yesterday, out=so_far[:, :-1])
        return so_far

    both = np.stack([yesterday, today])
    read = np.isfinite(both)
    total, count = (trailing(np.add, of) for of in (np.where(read, both, 0), read.astype("f4")))
    return _ratio(total, count), trailing(np.fmin, both), trailing(np.fmax, both)


def _ratio(total: Array, count: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return total / count


def _mean(bins: Array) -> Array:
    read = np.isfinite(bins)
    return _ratio(np.where(read, bins, 0).sum(-1), read.sum(-1))


def _last(bins: Array) -> Array:
    newest = bins.shape[-1] - 1 - np.isfinite(bins[..., ::-1]).argmax(-1, keepdims=True)
    return np.take_along_axis(bins, newest, -1)[..., 0]


AGGREGATIONS: dict[str, Callable[[Array], Array]] = {
    "mean": _mean,
    "median": median,
    "min": lambda bins: np.fmin.reduce(bins, -1),
    "max": lambda bins: np.fmax.reduce(bins, -1),
    "last": _last,
}
