"""Statistics over what came before, for rows that are grouped and in order."""

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array


def trailing_sum(values: Array, group: Array, count: int, skip: int = 0) -> tuple[Array, Array]:
    """For each row, the sum and number of its group's last `count` values, `skip` rows back.

    Sums are in whole thousandths, so no rounding carries over from other groups.
    """
    totals = ragged.offsets_of(np.rint(1000 * values).astype(np.int64))
    first = np.searchsorted(group, group)
    stop = np.maximum(np.arange(len(values)) + 1 - skip, first)
    start = np.maximum(stop - count, first)
    return (totals[stop] - totals[start]) / 1000, stop - start


def earlier(values: Array, group: Array, count: int) -> Array:
    """[row, count]: the group's values before each row, latest first, and then NaN."""
    rows = np.arange(len(values))[:, None] - np.arange(1, count + 1)
    return np.where(rows >= np.searchsorted(group, group)[:, None], values[rows.clip(0)], np.nan)


def median(values: Array) -> Array:
    """Along the last axis, without NaNs; several times faster than NumPy's."""
    ordered, count = np.sort(values, -1), np.isfinite(values).sum(-1, keepdims=True)
    middle = np.concatenate([(count - 1).clip(0) // 2, count // 2], -1)
    return np.take_along_axis(ordered, middle, -1).mean(-1)
