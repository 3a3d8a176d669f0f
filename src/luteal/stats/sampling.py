"""Seeded samples of people, and their logs brought together from many shards."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.identity import text_hashes
from luteal.cohort.schema import Array

JOINED_EVENTS = 1_000_000


def shuffle_keys(user_ids: Iterable[str], seed: int) -> Array:
    """A number per person that her id and the seed decide, unrelated to the training split."""
    return text_hashes(f"{seed}/{user_id}" for user_id in user_ids)


def at_most(count: int | None, user_ids: Iterable[str], seed: int) -> list[str]:
    """A random sample that does not depend on the order of the people."""
    ids = user_ids.tolist() if isinstance(user_ids, pd.Series) else list(user_ids)
    return [ids[index] for index in np.argsort(shuffle_keys(ids, seed))[:count]]


def gather(cohort: Cohort, user_ids: Iterable[str]) -> Shard:
    """These people's events and spans as one shard."""
    return _join(list(map(_logs, cohort.select(user_ids).shards())))


def full_shards(cohort: Cohort) -> Iterator[Shard]:
    """Everyone's events and spans, with the thin shards that a sample leaves joined up."""
    held: list[Shard] = []
    for shard in map(_logs, cohort.shards()):
        if held and sum(len(part.day) for part in [*held, shard]) > JOINED_EVENTS:
            yield _join(held)
            held = []
        held.append(shard)
    yield _join(held)


def _logs(shard: Shard) -> Shard:
    return Shard(shard.users, shard.items, shard.person, shard.day, shard.item, shard.spans)


def _join(shards: Sequence[Shard]) -> Shard:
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
