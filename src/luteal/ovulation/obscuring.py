"""Take things out of training logs, so that a model learns to do without them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import CORE, SENSORS, Readings, Series
from luteal.cohort.schema import UNOBSERVED, to_dates
from luteal.cycle import Cycles

UNLOGGED_SHARE = 0.02
BLIND_SHARE, BLIND_DAYS, STILL_MEASURED_SHARE = 0.04, (3, 100), 0.3
NO_THERMOMETER_SHARE, LATE_RISER_SHARE = 0.12, 0.04
LIE_IN_SECONDS = 5 * 1800
NEW_DEVICE_SHARE, MOST_NEW_DEVICES = 0.06, 9


def obscure(shard: Shard, cycles: Cycles, rng: Generator) -> Shard:
    """Periods go unlogged, stretches unobserved and people unmeasured, and devices change."""
    unlogged = np.append(rng.random(len(cycles.start)) < UNLOGGED_SHARE, False)
    shard = shard.keep_events(~unlogged[cycles.containing(shard.person, shard.day)])

    blind = np.flatnonzero(rng.random(len(cycles.start)) < BLIND_SHARE)
    start = rng.integers(cycles.start[blind], cycles.end[blind] + 1) + 1
    spans = pd.DataFrame(
        {
            "user_id": shard.ids(cycles.person[blind]),
            "start": to_dates(start),
            "end": to_dates(start + rng.integers(*BLIND_DAYS, len(blind))),
            "kind": UNOBSERVED,
        }
    )
    blinded = replace(shard, spans=spans)
    unmeasured = replace(shard, spans=spans[rng.random(len(spans)) >= STILL_MEASURED_SHARE])

    readings, luck = shard.readings, rng.random(len(shard))
    day = readings.day
    gone = unmeasured.in_span([UNOBSERVED], readings.person, day, day)
    readings = readings.keep(~gone & (luck >= NO_THERMOMETER_SHARE)[readings.person])
    return replace(
        shard.keep_events(~blinded.in_span([UNOBSERVED], shard.person, shard.day, shard.day)),
        spans=pd.concat([shard.spans, spans], ignore_index=True),
        readings=_replaced(_slept_in(readings, luck > 1 - LATE_RISER_SHARE), cycles, rng),
    )


def _replaced(readings: Readings, cycles: Cycles, rng: Generator) -> Readings:
    """In some cycles she takes up another thermometer."""
    chosen = rng.random(len(cycles.start)) < NEW_DEVICE_SHARE
    day = rng.integers(cycles.start[chosen], cycles.end[chosen] + 1)
    changes = ragged.person_day(cycles.person[chosen], day)
    so_far = np.searchsorted(changes, ragged.person_day(readings.person, readings.day))
    so_far -= np.searchsorted(cycles.person[chosen], readings.person)
    numbers = range(MOST_NEW_DEVICES + 1)
    names = [Series(s.sensor, f"{s.device} {n}") for s in readings.all_series for n in numbers]
    series = readings.series.astype(int) * len(numbers) + so_far.clip(max=MOST_NEW_DEVICES)
    return Readings.build(names, readings.person, series, readings.second, readings.celsius)


def _slept_in(readings: Readings, late_risers: np.ndarray) -> Readings:
    later = late_risers[readings.person] & (readings.sensor != SENSORS.index(CORE))
    return replace(readings, second=readings.second + LIE_IN_SECONDS * later)
