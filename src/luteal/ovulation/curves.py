"""The chance of conceiving from one act of intercourse, by day from ovulation."""

from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import Array
from luteal.errors import require

FERTILE_DAYS = 6
CURVES = {
    "wilcox-conception": (0.10, 0.16, 0.14, 0.27, 0.31, 0.33),
    "wilcox-clinical": (0.04, 0.13, 0.08, 0.29, 0.27, 0.08),
}
"""From five days before ovulation to the day itself (Wilcox 1995 and its cohort)."""
DEFAULT_CURVE = "wilcox-conception"


class Estimates(NamedTuple):
    """A value for each day: a model's, or what really held."""

    fertility: Array
    p_fertile: Array
    ovulation_over: Array


def check_curve(curve: str) -> None:
    require(curve in CURVES, f"there is no conception curve {curve!r}; use {' or '.join(CURVES)}")


def given_ovulation(days_until: Array, curve: str) -> Estimates:
    """What holds this many days before ovulation: infinity if there is none, NaN if unknown."""
    fertile = (days_until >= 0) & (days_until < FERTILE_DAYS)
    chance = np.array(CURVES[curve][::-1])[np.where(fertile, days_until, 0).astype(int)]
    values = (chance * fertile, fertile, days_until <= 0)
    return Estimates(*(np.where(np.isnan(days_until), np.nan, value) for value in values))
