"""What kind of thermometer gave some readings, when the table does not say."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.readings import BASAL, CORE, DEVIATION, SENSORS, SKIN
from luteal.cohort.schema import Array

UNSURE, MIXED = -1, -2
LEVELS = {"near_zero": -15, "room": 15, "cool": 28, "tepid": 35, "edge": 35.5, "warm": 36}
"""Where each band of Celsius starts."""
WARMEST = 43
FEW_A_DAY, MANY_A_DAY = 3, 12
SECOND_KIND = 0.2
"""The share of one person's readings above which they are no longer slips."""


def infer_sensors(batches: Iterable[tuple[Array, Array, Array]]) -> pd.DataFrame:
    """From batches of `wearer, day, celsius`: each wearer's `sensor`, and whether it is `daily`.

    The sensor is an index in `SENSORS`, or `UNSURE` or `MIXED`.
    """
    seen = _merged(pd.concat([_summary(*batch) for batch in batches]))
    # Days are counted batch by batch, so unsorted rows count one day several times.
    per_day = seen["readings"] / np.minimum(seen["days"], seen["last"] - seen["first"] + 1)
    daily = per_day <= FEW_A_DAY
    worn = seen[["cool", "tepid", "edge", "warm"]].sum(axis=1)
    slips = (seen["near_zero"] < 3) & (seen["near_zero"] < worn)
    near_zero = (seen["near_zero"] / (seen["near_zero"] + worn)).mask(slips, 0)
    cool, tepid, edge, warm = (seen[band] / worn for band in ("cool", "tepid", "edge", "warm"))
    two_levels = (np.minimum(cool, warm) > SECOND_KIND) & (tepid + edge < SECOND_KIND / 2)
    body = (warm >= 0.5) & (cool <= SECOND_KIND)
    verdicts = [
        (near_zero >= 1 - SECOND_KIND, SENSORS.index(DEVIATION)),
        ((near_zero > SECOND_KIND) | (two_levels & daily & (worn >= 10)), MIXED),
        (body & daily, SENSORS.index(BASAL)),
        (body & (per_day >= MANY_A_DAY), SENSORS.index(CORE)),
        ((cool + tepid > 0.5) & (warm <= SECOND_KIND), SENSORS.index(SKIN)),
    ]
    conditions, answers = zip(*verdicts, strict=True)
    sensor = np.select(conditions, answers, UNSURE)
    plain = np.bincount(sensor[sensor >= 0], minlength=len(SENSORS))
    if plain.max() > 0.9 * plain.sum():
        sensor = _like_the_others(sensor, int(plain.argmax()), daily, near_zero)
    return pd.DataFrame({"sensor": sensor, "daily": daily})


def _like_the_others(sensor: Array, usual: int, daily: pd.Series, near_zero: pd.Series) -> Array:
    """A study hands out one kind, so its few doubtful wearers have what the others have."""
    fits = {DEVIATION: near_zero.isna(), BASAL: daily}.get(SENSORS[usual], True)
    return np.where((sensor == UNSURE) & fits, usual, sensor)


def _summary(wearer: Array, day: Array, celsius: Array) -> pd.DataFrame:
    codes, wearers = pd.factorize(wearer)
    # An exact zero may be a deviation, or stand for a missing reading.
    band = np.where(celsius == 0, 0, np.searchsorted([*LEVELS.values(), WARMEST], celsius, "right"))
    width = len(LEVELS) + 2
    counts = np.bincount(codes * width + band, minlength=len(wearers) * width).reshape(-1, width)
    changes = ragged.run_starts(codes, day)
    days = pd.DataFrame({"code": codes[changes], "day": day[changes]}).drop_duplicates()
    summary = days.groupby("code")["day"].agg(days="size", first="min", last="max")
    summary[["readings", *LEVELS]] = np.column_stack([counts.sum(axis=1), counts[:, 1:-1]])
    return summary.set_axis(wearers)


def _merged(summaries: pd.DataFrame) -> pd.DataFrame:
    how = dict.fromkeys(summaries, "sum") | {"first": "min", "last": "max"}
    return summaries.groupby(level=0).agg(how)
