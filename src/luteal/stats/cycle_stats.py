"""Cycle statistics as Li et al. (2020) define them.

CLD, the cycle length difference, is the absolute difference between two consecutive counted
cycles of one person. A cycle that is not counted is passed over: its neighbours are compared.
"""

from typing import Literal

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles

LONGEST_CYCLE_DAYS = 90
FEWEST_CYCLES = 3
SUSPECT_EXTRA_CLD = 10
HIGHLY_VARIABLE_CLD = 9

VariabilityRule = Literal["paper", "li"]
"""Highly variable is a median CLD of 9 or more in the event-model paper, and over 9 in Li's."""
_BEYOND = {"paper": np.greater_equal, "li": np.greater}


def plausible_cycles(cycles: Cycles) -> Array:
    """The complete cycles of at most 90 days, among people who have three of them."""
    kept = cycles.complete & (cycles.length <= LONGEST_CYCLE_DAYS)
    return kept & (np.bincount(cycles.person, weights=kept)[cycles.person] >= FEWEST_CYCLES)


def clean_cycles(cycles: Cycles) -> Array:
    """Li's cleaning: the plausible cycles, less those that probably hide an unlogged period.

    Where a CLD exceeds her median by more than 10 days, the longer of the pair goes, in one pass.
    It looks ahead, so it must never choose the targets of a forecast.
    """
    kept = plausible_cycles(cycles)
    earlier, later, cld = _differences(cycles, kept)
    median = pd.Series(cld).groupby(cycles.person[earlier]).transform("median").to_numpy()
    longer = np.where(cycles.length[earlier] > cycles.length[later], earlier, later)
    kept[longer[cld > median + SUSPECT_EXTRA_CLD]] = False
    return kept


def person_stats(
    shard: Shard, cycles: Cycles, counted: Array, *, rule: VariabilityRule = "paper"
) -> pd.DataFrame:
    """A row for each of the shard's people, from the complete cycles marked in `counted`.

    `user_id, cycles, cycle_length, period_length, mean_cld, median_cld, max_cld, highly_variable`.
    The two lengths are her means. A figure for which she has too few cycles is empty.
    """
    counted = counted & cycles.complete
    lengths = pd.DataFrame({"cycle_length": cycles.length, "period_length": cycles.period_length})
    means = lengths[counted].groupby(cycles.person[counted]).mean()
    earlier, _, cld = _differences(cycles, counted)
    clds = pd.Series(cld).groupby(cycles.person[earlier]).agg(["mean", "median", "max"])
    table = means.join(clds.add_suffix("_cld")).reindex(pd.RangeIndex(len(shard)))
    table.insert(0, "user_id", shard.users["user_id"])
    table.insert(1, "cycles", np.bincount(cycles.person[counted], minlength=len(shard)))
    median = table["median_cld"].to_numpy()
    beyond = _BEYOND[rule](median, HIGHLY_VARIABLE_CLD)
    return table.assign(highly_variable=pd.arrays.BooleanArray(beyond, np.isnan(median)))


def _differences(cycles: Cycles, counted: Array) -> tuple[Array, Array, Array]:
    """Each pair of consecutive counted cycles, and its CLD."""
    rows = np.flatnonzero(counted)
    same_person = cycles.person[rows[:-1]] == cycles.person[rows[1:]]
    earlier, later = rows[:-1][same_person], rows[1:][same_person]
    return earlier, later, np.abs(cycles.length[later] - cycles.length[earlier])
