"""Shards cut by how many days they span, since every day becomes a row."""

from collections.abc import Iterable, Iterator

import numpy as np

from luteal.cohort import Shard, ragged

GROUP_DAYS = 200_000


def in_groups(shards: Iterable[Shard], extra_days: int = 0) -> Iterator[Shard]:
    for shard in shards:
        days = np.where(shard.has_events, shard.last_entry - shard.first_day, 0) + extra_days
        group = ragged.offsets_of(days)[:-1] // GROUP_DAYS
        for index in np.unique(group):
            yield shard.keep_people(group == index)
