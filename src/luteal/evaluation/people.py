"""Dividing and copying the people that an evaluation needs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import Array
from luteal.stats.sampling import shuffle_keys

FOLDS = 5


def fold_of(user_ids: Iterable[str], seed: int) -> Array:
    return (shuffle_keys(user_ids, seed) % np.uint64(FOLDS)).astype(np.int64)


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
