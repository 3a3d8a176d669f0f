"""Totals by person in flat memory, and the bootstrap over them."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from luteal.cohort.schema import Array
from luteal.stats.bootstrap import draw_counts, percentile_range

LOTS = 1_000
"""More people than this are dealt into as many lots, and the bootstrap draws whole lots."""
DRAWS = 500


class Sums:
    """People are numbered from 0, and every key sees the same draws of them."""

    def __init__(self, people: int, seed: int) -> None:
        self._lots, self._seed = int(np.clip(people, 1, LOTS)), seed
        self._totals: dict[Hashable, Array] = {}
        self._people: dict[Hashable, Array] = {}

    def add(
        self, key: Hashable, person: Array, values: Array, group: Array | int = 0, groups: int = 1
    ) -> None:
        """Add [row, ...] values, less those of group -1. A person's rows all come in one call."""
        group = np.broadcast_to(group, person.shape)
        rows = np.flatnonzero(group >= 0)
        person, group = person[rows], group[rows]
        cell = person % self._lots * groups + group
        gather = coo_array((np.ones(len(rows)), (cell, rows)), (self._lots * groups, len(values)))
        totals = gather @ values.reshape(len(values), np.prod(values.shape[1:]))
        totals = totals.reshape(self._lots, groups, *values.shape[1:])
        people = np.bincount(pd.unique(person * groups + group) % groups, minlength=groups)
        self._totals[key] = self._totals.get(key, 0) + totals
        self._people[key] = self._people.get(key, 0) + people

    def drawn(self, key: Hashable) -> Array:
        """[1 + DRAWS, group, ...]: the totals of everyone, and then of each draw."""
        return np.tensordot(self._weights, self._totals[key], 1)

    def people(self, key: Hashable) -> Array:
        """How many each group has."""
        return self._people[key]

    @cached_property
    def _weights(self) -> Array:
        return np.vstack([np.ones(self._lots), draw_counts(self._lots, DRAWS, self._seed)])


def ratio(part: Array, whole: Array) -> Array:
    """NaN where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)


def with_interval(name: str, drawn: Array) -> dict[str, Array]:
    """The columns of a statistic of `Sums.drawn`: itself, and the ends of its 95% interval."""
    prefix = "" if name == "value" else f"{name}_"
    low, high = percentile_range(drawn[1:])
    return {name: drawn[0], f"{prefix}low": low, f"{prefix}high": high}


def long_table(axes: Mapping[str, Sequence[Any]], columns: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each cell of arrays whose axes have these names and labels."""
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    shape = tuple(map(len, axes.values()))
    flat = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    return pd.DataFrame(flat, index).reset_index()


def stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
