"""Array helpers for rows that are grouped by person."""

import numpy as np

from luteal.cohort.schema import Array


def offsets_of(counts: Array) -> Array:
    """Where each group starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def expand(counts: Array) -> tuple[Array, Array]:
    """For `counts[i]` rows in group i: each row's group, and its place within the group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - offsets_of(counts)[group]


def run_starts(*columns: Array) -> Array:
    """True on each row that differs from the row before it."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def run_ends(*columns: Array) -> Array:
    """True on each row that differs from the row after it."""
    return np.roll(run_starts(*columns), -1)


def person_day(person: Array, day: Array) -> Array:
    """One integer that sorts by person, then by day."""
    return (person.astype(np.int64) << 32) + day


def stable_order(key: Array) -> Array:
    """`argsort(kind="stable")` for 32-bit keys, several times faster."""
    return np.sort(person_day(key, np.arange(len(key)))) & 0xFFFFFFFF
