"""A whole cohort's tokens in a memory-mapped file."""

import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events.tokens import STEP, Timelines
from luteal.training.spill import spill

PEOPLE_AT_ONCE = 256


def store(parts: Iterable[Timelines], folder: Path | None = None) -> Timelines:
    """Spill timelines to disk as they come, and map them back as one."""
    lengths = [np.zeros(0, np.int64)]

    def each() -> Iterator[Array]:
        for part in parts:
            lengths.append(part.lengths)
            yield part.steps

    steps = spill(each(), STEP, folder)
    return Timelines(steps, ragged.offsets_of(np.concatenate(lengths)))


def fetch(stored: Timelines, people: Array) -> Timelines:
    """`stored.take(people)`, without the file's pages around each of them staying in memory."""
    mapping = getattr(stored.steps.base, "base", None)
    copies = []
    for first in range(0, len(people), PEOPLE_AT_ONCE):
        copies += [stored[person].copy() for person in people[first : first + PEOPLE_AT_ONCE]]
        if mapping and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)
    return Timelines.join(copies)
