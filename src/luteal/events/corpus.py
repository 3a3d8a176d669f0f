"""Who in a cohort can be trained on, and their tokens."""

from collections.abc import Iterable, Iterator

import numpy as np

from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import Array
from luteal.cohort.split import split_of
from luteal.cycle import find_cycles
from luteal.events.codec import encode
from luteal.events.tokens import PROMPT_LENGTH, Timelines
from luteal.events.vocabulary import Vocabulary


def people_in(cohort: Cohort, part: str, fold: int, min_cycles: int = 0) -> Iterator[Shard]:
    """The shards of one part of the split, less the people with too few complete cycles."""
    for shard in cohort.shards():
        in_part = split_of(shard.users["user_id"].tolist(), fold) == part
        yield shard.keep_people(in_part & has_enough(shard, min_cycles))


def has_enough(shard: Shard, min_cycles: int) -> Array:
    """Who has logged anything, and at least this many complete cycles."""
    if not min_cycles:
        return shard.has_events
    cycles = find_cycles(shard)
    return np.bincount(cycles.person[cycles.complete], minlength=len(shard)) >= min_cycles


def tokenise(shards: Iterable[Shard], vocabulary: Vocabulary) -> Iterator[Timelines]:
    """The timelines of those who logged anything that the vocabulary can say."""
    for shard in shards:
        timelines = encode(shard, vocabulary)
        usable = says_anything(timelines)
        yield timelines if usable.all() else timelines.take(np.flatnonzero(usable))


def says_anything(timelines: Timelines) -> Array:
    """Which timelines hold more than a prompt and END."""
    return timelines.lengths > PROMPT_LENGTH + 1
