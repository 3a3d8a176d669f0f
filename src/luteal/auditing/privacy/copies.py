"""Copied histories, found whatever their ids and dates. Everyone is searched, not a sample.

A stretch is a few entries in a row, with the days between them. Strangers share ordinary
stretches all the time, so only rare ones count, and only those that one date shift lines up.
"""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

from luteal.auditing.privacy import measures
from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.identity import scramble
from luteal.cohort.schema import Array
from luteal.cohort.split import TEST, TRAIN, split_of
from luteal.events.vocabulary import MIN_PEOPLE, Vocabulary
from luteal.io.sorter import Sorter

STRETCH_ENTRIES = 8
COPY_STRETCHES = 24
"""This many in common make a copy, or half as many in an identical history. One coincidence, such
as the same odd cycle length, lies in at most `STRETCH_ENTRIES` of them."""
BUCKETS, ROWS_AT_ONCE = 1 << 16, 2_000_000
"""Stretches are sorted on disk into buckets by their hash, and matched some buckets at a time."""
MOST_SLOTS = 1 << 27
"""In the table by which most real stretches are seen at once to have no synthetic match."""
HASH_STEP = np.uint64(0x9E3779B97F4A7C15)


def find_copies(
    cohort: Cohort, synthetic: Cohort, vocabulary: Vocabulary, fold: int
) -> dict[str, Any]:
    people = _matches(cohort, synthetic, vocabulary)
    people["copied"] = people["stretches"] * (1 + people["identical"]) >= COPY_STRETCHES
    split = split_of(people["user_id"].tolist(), fold)
    groups = {"members": people[split == TRAIN], "non_members": people[split == TEST]}
    identical = [group["identical"].to_numpy() for group in groups.values()]
    return {
        "people": len(people),
        "stretch_entries": STRETCH_ENTRIES,
        "copy_stretches": COPY_STRETCHES,
        "copied": int(people["copied"].sum()),
        "identical_gap": measures.rate_gap(*identical)
        if measures.can_compare(*identical)
        else None,
    } | {
        name: {
            "people": len(group),
            "identical": int(group["identical"].sum()),
            "copied": int(group["copied"].sum()),
            "most_stretches": int(group["stretches"].to_numpy().max(initial=0)),
        }
        for name, group in groups.items()
    }


def _matches(cohort: Cohort, synthetic: Cohort, vocabulary: Vocabulary) -> pd.DataFrame:
    """For each real person: has she a twin, and how much has any one record in common with her?"""
    slots = np.uint64(min(16 * synthetic.event_count + 1, MOST_SLOTS))
    taken = np.zeros(slots, bool)
    made, people = [], []
    with closing(Sorter(stretch="u8", owner="i4", day="i4")) as stretches:
        for first, shard in _numbered(synthetic, vocabulary):
            stretch, person, day = _stretches(shard)
            taken[stretch % slots] = True
            _add_distinct(stretches, stretch, ~(first + person), day)
            made.append(_histories(shard))
        twins = pd.Index(np.concatenate(made)).unique()
        for first, shard in _numbered(cohort, vocabulary):
            stretch, person, day = _stretches(shard)
            maybe = np.flatnonzero(taken[stretch % slots])
            _add_distinct(stretches, stretch[maybe], first + person[maybe], day[maybe])
            identical = twins.get_indexer(_histories(shard)) >= 0
            people.append(shard.users[["user_id"]].assign(identical=identical))
        table = pd.concat(people, ignore_index=True)
        return table.assign(stretches=_most_aligned(stretches, len(table)))


def _most_aligned(stretches: Sorter, people: int) -> Array:
    """The most rare stretches that each real person shares with one record under one shift."""
    most = np.zeros(people, np.int64)
    with closing(Sorter(record="i4", shift="i4")) as pairs:
        for _, stretch, owner, day in stretches.in_order(BUCKETS, ROWS_AT_ONCE):
            rows = pd.DataFrame({"stretch": stretch, "owner": owner, "day": day})
            real = rows[owner >= 0]
            rare = real[real.groupby("stretch")["owner"].transform("size") < MIN_PEOPLE]
            shared = rare.merge(rows[owner < 0], on="stretch", suffixes=("", "_made"))
            columns = shared["owner"], shared["owner_made"], shared["day"] - shared["day_made"]
            pairs.add(*(column.to_numpy() for column in columns))
        for person, record, shift in pairs.in_order(people, ROWS_AT_ONCE):
            shared = pd.DataFrame({"person": person, "record": record, "shift": shift})
            aligned = shared.groupby(list(shared), sort=False, as_index=False).size()
            np.maximum.at(most, aligned["person"].to_numpy(), aligned["size"].to_numpy())
    return most


def _numbered(cohort: Cohort, vocabulary: Vocabulary) -> Iterator[tuple[int, Shard]]:
    """The people who logged anything in the vocabulary, and the number of each shard's first."""
    first = 0
    for shard in map(vocabulary.restrict, cohort.shards()):
        shard = shard.keep_people(shard.has_events)
        yield first, shard
        first += len(shard)


def _stretches(shard: Shard) -> tuple[Array, Array, Array]:
    """Each stretch's hash, person and first day."""
    count = max(len(shard.day) - STRETCH_ENTRIES + 1, 0)
    later = _entries(shard.item, np.diff(shard.day, prepend=0))
    stretch = _entries(shard.item[:count], 0)
    for place in range(1, STRETCH_ENTRIES):
        stretch *= HASH_STEP
        stretch += later[place : place + count]
    whole = np.flatnonzero(shard.person[:count] == shard.person[STRETCH_ENTRIES - 1 :])
    return scramble(stretch[whole]), shard.person[whole], shard.day[whole]


def _add_distinct(stretches: Sorter, stretch: Array, owner: Array, day: Array) -> None:
    """A routine that she repeats says no more than once. Synthetic owners are negative."""
    first = ~pd.Index(stretch + owner.astype(np.uint64)).duplicated()
    stretches.add(stretch[first] % np.uint64(BUCKETS), stretch[first], owner[first], day[first])


def _histories(shard: Shard) -> Array:
    """A hash of each whole log, with days counted from its first."""
    entries = _entries(shard.item, shard.day - shard.first_day[shard.person])
    return np.add.reduceat(entries, shard.offsets[:-1])


def _entries(item: Array, days: Array | int) -> Array:
    return scramble(scramble(ragged.person_day(item + 1, np.asarray(days)).view(np.uint64)))
