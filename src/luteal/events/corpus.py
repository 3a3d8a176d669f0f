"""Who in a cohort can be trained on, and their tokens."""

from collections.abc import Iterable, Iterator

import numpy as np

from luteal.cohort import Cohort, Shard
from luteal.cycle import find_cycles
from luteal.events.codec import encode
from luteal.events.tokens import PROMPT_LENGTH, Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.stats.split import split_of


def people_in(cohort: Cohort, part: str, fold: int, min_cycles: int = 0) -> Iterator[Shard]:
    """The shards of one part of the split, less the people with too few complete cycles."""
    for shard in cohort.shards():
        shard = shard.keep_people(split_of(shard.users["user_id"].tolist(), fold) == part)
        cycles = find_cycles(shard)
        complete = np.bincount(cycles.person[cycles.complete], minlength=len(shard))
        yield shard.keep_people(shard.has_events & (complete >= min_cycles))


def tokenise(shards: Iterable[Shard], vocabulary: Vocabulary) -> Iterator[Timelines]:
    """The timelines of those who logged anything that the vocabulary can say."""
    for shard in shards:
        timelines = encode(shard, vocabulary)
        usable = timelines.lengths > PROMPT_LENGTH + 1
        yield timelines if usable.all() else timelines.take(np.flatnonzero(usable))
