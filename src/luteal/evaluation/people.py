"""Choosing, gathering and copying the people that an evaluation needs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.identity import text_hashes
from luteal.cohort.schema import Array

FOLDS = 5


def shuffle_keys(user_ids: Iterable[str], seed: int) -> Array:
    """A number per person that her id and the seed decide, unrelated to the training split."""
    return text_hashes(f"{seed}/{user_id}" for user_id in user_ids)


def fold_of(user_ids: Iterable[str], seed: int) -> Array:
    return (shuffle_keys(user_ids, seed) % np.uint64(FOLDS)).astype(np.int64)


def at_most(count: int | None, user_ids: Iterable[str], seed: int) -> list[str]:
    """A random sample that does not depend on the order of the people."""
    ids = list(user_ids)
    return [ids[index] for index in np.argsort(shuffle_keys(ids, seed))[:count]]


def gather(cohort: Cohort, user_ids: Iterable[str]) -> Shard:
    """These people as one shard."""
    shards = list(cohort.select(user_ids).shards())
    first_person = ragged.offsets_of(np.array([len(shard) for shard in shards]))
    first_item = ragged.offsets_of(np.array([len(shard.items) for shard in shards]))
    return Shard.build(
        pd.concat([shard.users for shard in shards]),
        [item for shard in shards for item in shard.items],
        np.concatenate([shard.person + first_person[i] for i, shard in enumerate(shards)]),
        np.concatenate([shard.day for shard in shards]),
        np.concatenate([shard.item + first_item[i] for i, shard in enumerate(shards)]),
        spans=pd.concat([shard.spans for shard in shards]),
    )


def snapshots(shard: Shard, person: Array, today: Array) -> Shard:
    """Person i of the result is `person[i]` as known on `today[i]`. Anyone may come many times."""
    days = ragged.person_day(shard.person, shard.day)
    stop = np.searchsorted(days, ragged.person_day(person, today), side="right")
    copy, place = ragged.expand(stop - shard.offsets[person])
    event = shard.offsets[person][copy] + place
    names = pd.DataFrame({"user_id": shard.ids(person)}).assign(copy=lambda t: t.index.astype(str))
    spans = names.merge(shard.spans, on="user_id").drop(columns="user_id")
    return replace(
        shard,
        users=shard.users.iloc[person].reset_index(drop=True).assign(user_id=names["copy"]),
        person=copy.astype(np.int32),
        day=shard.day[event],
        item=shard.item[event],
        spans=spans.rename(columns={"copy": "user_id"}),
    ).as_of(today)


def earlier_cycles(person: Array, counted: Array) -> Array:
    """For each of a shard's cycles, how many of her earlier ones are marked in `counted`."""
    before = np.cumsum(counted) - counted
    return before - before[np.searchsorted(person, person)]
