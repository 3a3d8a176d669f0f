"""The bootstrap by person: whole people are drawn again, since one person's rows are alike.

A statistic takes row numbers and returns a number or an array; NaN means it is undefined there.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from luteal.cohort import ragged
from luteal.cohort.schema import Array

DRAWS = 200
LEVEL = 0.95

People = int | ArrayLike
"""How many people there are, a row each; or the owner of each row."""
Statistic = Callable[..., Any]
Seed = int | np.random.Generator


class Interval(NamedTuple):
    """Three numbers, or three arrays of the statistic's shape."""

    value: Any
    low: Any
    high: Any

    def to_json(self) -> dict[str, Any]:
        """`value, low, high`, with None for NaN."""
        return {
            name: np.where(np.isfinite(part), part, np.array(None)).tolist()
            for name, part in self._asdict().items()
        }


def bootstrap(
    statistic: Statistic,
    *groups: People,
    draws: int = DRAWS,
    level: float = LEVEL,
    seed: Seed = 0,
) -> Interval:
    """A percentile interval of `statistic(rows_of_group_1, rows_of_group_2, ...)`.

    Each group is drawn independently, and keeps its number of people.
    """
    rng = np.random.default_rng(seed)
    value = np.asarray(statistic(*(np.arange(len(_owners(g))) for g in groups)), dtype=float)
    samples = zip(*(resamples(group, draws, rng) for group in groups), strict=True)
    low, high = percentile_range(np.array([statistic(*rows) for rows in samples], float), level)
    return Interval(value[()], low, high)


def paired_difference(
    first: Statistic,
    second: Statistic,
    people: People,
    *,
    draws: int = DRAWS,
    level: float = LEVEL,
    seed: Seed = 0,
) -> Interval:
    """`first(rows) - second(rows)`, both on the same people in every draw."""
    return bootstrap(
        lambda rows: np.subtract(first(rows), second(rows)),
        people,
        draws=draws,
        level=level,
        seed=seed,
    )


def resamples(people: People, draws: int, rng: np.random.Generator) -> Iterator[Array]:
    """The rows of people drawn with replacement, `draws` times."""
    owner = _owners(people)
    counts = np.bincount(owner)
    by_person, starts = np.argsort(owner, kind="stable"), ragged.offsets_of(counts)
    for _ in range(draws):
        drawn = rng.integers(len(counts), size=len(counts))
        if len(counts) == len(owner):
            yield drawn
        else:
            group, place = ragged.expand(counts[drawn])
            yield by_person[starts[drawn][group] + place]


def draw_counts(people: int, draws: int, seed: int) -> Array:
    """[draw, person]: how many times she is drawn."""
    drawn = resamples(people, draws, np.random.default_rng(seed))
    return np.array([np.bincount(rows, minlength=people) for rows in drawn], float)


def percentile_range(values: Array, level: float = LEVEL) -> tuple[Any, Any]:
    """The ends of the central `level` of `values`, along the first axis and without NaNs."""
    quantile: Any = np.nanquantile if np.isnan(values).any() else np.quantile  # which has no loop
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        low, high = quantile(values, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return low, high


def _owners(people: People) -> Array:
    if isinstance(people, int | np.integer):
        return np.arange(people)
    return pd.factorize(np.asarray(people))[0]
