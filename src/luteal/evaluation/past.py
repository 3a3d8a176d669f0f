"""What the baselines know of a person: her earlier values of something, and who she is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles

RECENT = 6


class Past(NamedTuple):
    values: Array
    """[people, cycles]: newest first, padded with NaN."""
    profile: Array
    """[people, 3]: age today, BMI, and whether she is on hormones."""

    @classmethod
    def of(cls, shard: Shard, today: Array, cycles: Cycles, values: Array) -> "Past":
        """From a value per cycle. Incomplete cycles and NaN are passed over."""
        known = cycles.complete & ~np.isnan(values)
        person = cycles.person[known]
        back = np.searchsorted(person, person, side="right") - np.arange(len(person)) - 1
        table = np.full((len(shard), max(back.max(initial=0) + 1, RECENT)), np.nan)
        table[person, back] = values[known]
        profile = [shard.age_on(today), shard.users["bmi"], shard.on_hormones(today)]
        return cls(table, np.column_stack(profile))

    def take(self, rows: Array) -> "Past":
        return Past(self.values[rows], self.profile[rows])

    @property
    def age(self) -> Array:
        return self.profile[:, 0]

    def mean(self) -> Array:
        return _by_row(self.values, np.nanmean)

    def median(self) -> Array:
        return _by_row(self.values, np.nanmedian)

    def median_change(self) -> Array:
        """Her median difference between consecutive values."""
        return _by_row(np.abs(np.diff(self.values)), np.nanmedian)

    def features(self) -> Array:
        """Her level, how her values lie around it, and her profile."""
        median = self.median()
        around = self.values - median[:, None]
        seen = ~np.isnan(around)
        weights = seen * 0.8 ** np.arange(around.shape[1])
        drift = np.nansum(weights * around.clip(-5, 5), 1) / weights.sum(1).clip(min=1)
        spreads = (np.nanmean, np.nanstd, np.nanmin, np.nanmax)
        return np.column_stack(
            [
                median,
                seen.sum(1),
                drift,
                self.median_change(),
                _by_row(around.clip(-3, 3), np.nanmean),
                *(_by_row(around, statistic) for statistic in spreads),
                around[:, :RECENT],
                self.profile,
            ]
        )


def informative(features: Array) -> Array:
    """Which columns vary. scikit-learn cannot bin one that is all NaN."""
    return pd.DataFrame(features).nunique().to_numpy() > 1


def _by_row(values: Array, statistic: Callable[..., Array]) -> Array:
    """NaN, and no warning, for a row without values."""
    result, some = np.full(len(values), np.nan), ~np.isnan(values).all(1)
    result[some] = statistic(values[some], axis=1)
    return result
