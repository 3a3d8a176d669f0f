"""A whole cohort's tokens in a memory-mapped file."""

import mmap
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events.tokens import STEP, Timelines

PEOPLE_AT_ONCE = 256


def store(parts: Iterable[Timelines], folder: Path | None = None) -> Timelines:
    """Spill timelines to disk as they come, and map them back as one.

    The file has no name, so not even a killed run leaves anyone's history behind.
    """
    lengths = [np.zeros(0, np.int64)]
    with tempfile.TemporaryFile(dir=folder) as file:
        for part in parts:
            file.write(part.steps.tobytes())
            lengths.append(part.lengths)
        file.flush()
        steps = np.asarray(np.memmap(file, STEP)) if file.tell() else np.zeros(0, STEP)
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
