"""One resting temperature a night for each device, whatever its sensor records."""

from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import BASAL, CORE, DAY_SECONDS, DEVIATION, SENSORS, SKIN, Readings
from luteal.cohort.schema import Array
from luteal.ovulation.cleaning import clean
from luteal.ovulation.running import trailing_sum

HOUR = 3600
CUT_OFF = 9 * HOUR
"""A day's estimate uses what was known by 09:00."""
AFTERNOON = 11 * HOUR
EVENING_HOURS = {CORE: 15, BASAL: 0, SKIN: 4, DEVIATION: 4}
"""How long before midnight a night's readings begin."""
USUAL_NOISE = np.array([{CORE: 0.1, BASAL: 0.12, SKIN: 0.35, DEVIATION: 0.3}[s] for s in SENSORS])
NOISE_NIGHTS, PRIOR_NIGHTS = 90, 4
SMALLEST_NOISE = 0.04


class Nights(NamedTuple):
    """Parallel arrays, sorted by person, device and day. No row depends on a later reading."""

    person: Array
    device: Array
    """Counts up through the shard: no two people share a number."""
    sensor: Array
    """The index in `SENSORS`."""
    day: Array
    celsius: Array
    late: Array
    """Taken after 09:00, so first known on the next day."""
    noise: Array
    """The device's SD from night to night, so far."""


def find_nights(shard: Shard) -> Nights:
    readings = clean(shard.readings)
    is_core = readings.sensor == SENSORS.index(CORE)
    parts = [_troughs(_only(readings, is_core)), _mornings(_only(readings, ~is_core))]
    person, series, day, celsius, late = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((day, series, person))
    person, series, day, celsius, late = (a[order] for a in (person, series, day, celsius, late))
    device = np.cumsum(ragged.run_starts(person, series)) - 1
    kinds = np.array([SENSORS.index(each.sensor) for each in readings.all_series], int)
    sensor = kinds[series // 2]
    return Nights(person, device, sensor, day, celsius, late, _noise(device, sensor, celsius))


def _only(readings: Readings, keep: Array) -> Readings:
    return readings if keep.all() else readings.keep(keep)


def _mornings(readings: Readings) -> tuple[Array, ...]:
    """The mean of what was read by 09:00, or else the first reading after that."""
    evening = np.array([EVENING_HOURS[s] * HOUR for s in SENSORS])[readings.sensor]
    day = (readings.second + evening) // DAY_SECONDS
    in_time = readings.second - day * DAY_SECONDS <= CUT_OFF
    opens = ragged.run_starts(readings.person, readings.series, day)
    # The body is warmer later in the day, so readings from then are a series of their own.
    afternoon = readings.second - day * DAY_SECONDS >= AFTERNOON
    series = 2 * readings.series + (afternoon & (readings.sensor == SENSORS.index(BASAL)))
    night, counted = np.cumsum(opens) - 1, in_time | opens
    celsius = np.bincount(night, readings.celsius * counted) / np.bincount(night, counted)
    return readings.person[opens], series[opens], day[opens], celsius, ~in_time[opens]


def _troughs(readings: Readings) -> tuple[Array, ...]:
    """The mean of the day's second to fifth coolest hours: the coolest may be a removal."""
    hour = (readings.second + (EVENING_HOURS[CORE] * HOUR - 1)) // HOUR
    first = np.flatnonzero(ragged.run_starts(readings.person, readings.series, hour))
    means = np.add.reduceat(readings.celsius, first) / np.diff(first, append=len(readings))
    person, series = readings.person[first], readings.series[first]
    day, place = np.divmod(hour[first], 24)
    opens = ragged.run_starts(person, series, day)
    hours = np.full((int(opens.sum()), 24), np.inf)
    hours[np.cumsum(opens) - 1, place] = means

    worn = np.isfinite(hours)
    asleep = worn[:, EVENING_HOURS[CORE] - 1 : -1].sum(1)
    enough = asleep >= np.minimum(5, np.ceil(worn.sum(1) / 4))
    hours.sort(1)
    celsius = np.where(worn.sum(1) >= 6, hours[:, 1:5].mean(1), hours[:, 0])
    columns = (person[opens], 2 * series[opens], day[opens], celsius, np.zeros_like(enough))
    return tuple(column[enough] for column in columns)


def _noise(device: Array, sensor: Array, celsius: Array) -> Array:
    """From the changes between nights, which a slow rise hardly touches."""
    usual = USUAL_NOISE[sensor]
    per_sd = 2 / np.sqrt(np.pi)
    change = np.abs(np.diff(celsius, prepend=0)).clip(max=4 * usual) / per_sd
    total, count = trailing_sum(
        np.where(ragged.run_starts(device), usual, change), device, NOISE_NIGHTS
    )
    return ((total + PRIOR_NIGHTS * usual) / (count + PRIOR_NIGHTS)).clip(SMALLEST_NOISE)
