"""Copied histories, found whatever their ids and dates. Everyone is searched, not a sample.

A stretch is a few entries in a row, with the days between them. Strangers share ordinary
stretches all the time, so only rare ones count, and only those that one date shift lines up.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from luteal.auditing.privacy import measures
from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.identity import scramble
from luteal.cohort.schema import Array
from luteal.events.vocabulary import MIN_PEOPLE, Vocabulary
from luteal.stats.split import TEST, TRAIN, split_of

STRETCH_ENTRIES = 8
COPY_STRETCHES = 24
"""This many in common make a copy, or half as many in an identical history. One coincidence, such
as the same odd cycle length, lies in at most `STRETCH_ENTRIES` of them."""
BLOCK_EVENTS = 5_000_000
"""Real people are indexed this many events at a time, which bounds the memory."""


def find_copies(
    cohort: Cohort, synthetic: Cohort, vocabulary: Vocabulary, fold: int
) -> dict[str, Any]:
    people = pd.concat(
        _matches(block, synthetic, vocabulary) for block in _blocks(cohort, vocabulary)
    )
    people["copied"] = people["stretches"] * (1 + people["identical"]) >= COPY_STRETCHES
    split = split_of(people.index, fold)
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


def _matches(real: list[Shard], synthetic: Cohort, vocabulary: Vocabulary) -> pd.DataFrame:
    """For each real person: has she a twin, and how much has any one record in common with her?"""
    offsets = ragged.offsets_of(np.array([len(shard) for shard in real]))
    ours = pd.concat(_stretches(shard, first) for shard, first in zip(real, offsets, strict=False))
    rare = ours[ours.groupby("stretch")["person"].transform("size") < MIN_PEOPLE]
    histories = pd.Index(np.concatenate([_histories(shard) for shard in real]))
    identical, most = np.zeros(len(histories), bool), np.zeros(len(histories), np.int64)
    for shard in map(vocabulary.restrict, synthetic.shards()):
        identical |= histories.isin(_histories(shard))
        shared = rare.merge(_stretches(shard, 0), on="stretch", suffixes=("", "_theirs"))
        shared["shift"] = shared["day"] - shared["day_theirs"]
        aligned = shared.value_counts(["person", "person_theirs", "shift"], sort=False)
        np.maximum.at(most, aligned.index.get_level_values("person"), aligned.to_numpy())
    ids = pd.concat(shard.users["user_id"] for shard in real)
    return pd.DataFrame({"identical": identical, "stretches": most}, index=pd.Index(ids))


def _blocks(cohort: Cohort, vocabulary: Vocabulary) -> Iterator[list[Shard]]:
    block: list[Shard] = []
    for shard in map(vocabulary.restrict, cohort.shards()):
        if sum(len(held.day) for held in block) >= BLOCK_EVENTS:
            yield block
            block = []
        block.append(shard.keep_people(shard.has_events))
    yield block


def _stretches(shard: Shard, first_person: int) -> pd.DataFrame:
    """Each person's distinct stretches: a routine that she repeats says no more than once."""
    start = np.arange(len(shard.day) - STRETCH_ENTRIES + 1)
    start = start[shard.person[start] == shard.person[start + STRETCH_ENTRIES - 1]]
    stretch = np.zeros(len(start), np.uint64)
    for place in range(STRETCH_ENTRIES):
        stretch = scramble(stretch + _entries(shard, start + place, shard.day[start]))
    table = {"stretch": stretch, "person": first_person + shard.person[start]}
    return pd.DataFrame({**table, "day": shard.day[start]}).drop_duplicates(list(table))


def _histories(shard: Shard) -> Array:
    """A hash of each whole log, with days counted from its first."""
    entries = _entries(shard, np.arange(len(shard.day)), shard.first_day[shard.person])
    hashes = np.zeros(len(shard), np.uint64)
    np.add.at(hashes, shard.person, entries)
    return hashes


def _entries(shard: Shard, events: Array, since: Array) -> Array:
    days = shard.day[events] - since
    return scramble(scramble(ragged.person_day(shard.item[events] + 1, days).astype(np.uint64)))
