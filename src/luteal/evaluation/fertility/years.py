"""Continuous years of scored days, over which the use cases are played out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.evaluation.fertility.yardsticks import Labelled
from luteal.stats.sampling import shuffle_keys

YEAR = 365
MOST_YEARS = 4_000


class Years(NamedTuple):
    """Parallel arrays. Each year begins with a cycle, and none overlaps another."""

    key: Array
    """Its place in a seeded shuffle."""
    person: Array
    age: Array
    until_ovulation: Array
    """[year, day]."""
    opens_cycle: Array
    p_fertile: Array
    """[year, estimator, day]."""


def find_years(
    people: Labelled, against: str, until: Array, p_fertile: Sequence[Array], seed: int
) -> Years:
    days, cycles = people.days, people.ovulations[against]
    keys = ragged.person_day(days.person, days.day)
    opens = np.isin(keys, ragged.person_day(cycles.person, cycles.start))
    breaks = np.append(np.flatnonzero(np.isnan(until) | ragged.run_starts(days.person)), len(keys))
    starts = np.flatnonzero(opens & ~np.isnan(until))
    chosen: list[int] = []
    for start in starts[breaks[np.searchsorted(breaks, starts, side="right")] - starts >= YEAR]:
        if not chosen or start >= chosen[-1] + YEAR:
            chosen.append(start)
    first = np.array(chosen, int)
    rows, person = first[:, None] + np.arange(YEAR), days.person[first]
    names = map("{}/{}".format, people.shard.ids(person), days.day[first])
    return Years(
        shuffle_keys(names, seed),
        people.first_number + person,
        people.age[first],
        until[rows].astype(np.float32),
        opens[rows],
        np.stack([each[rows] for each in p_fertile], 1),
    )


def sampled(parts: Sequence[Years]) -> Years:
    """All of these years, or a random `MOST_YEARS` of them."""
    years = Years(*map(np.concatenate, zip(*parts, strict=True)))
    kept = np.argsort(years.key)[:MOST_YEARS]
    return Years(*(column[kept] for column in years))
