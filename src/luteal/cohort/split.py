"""The split by person: a hash of her id decides, so it needs no list of people."""

from collections.abc import Iterable

import numpy as np

from luteal.cohort.identity import text_hashes
from luteal.cohort.schema import Array

TRAIN, VALIDATION, TEST = "train", "validation", "test"
BUCKETS = np.array([TRAIN] * 6 + [VALIDATION] + [TEST] * 3)
SMALL_COHORT = 1_000
SMALL_COHORT_ADVICE = "This cohort is small: one split says little, so compare --fold 0 to 3."
FOLDS = 4
"""Folds 0 to 3 between them make everyone a test person."""


def split_of(user_ids: Iterable[str], fold: int = 0) -> Array:
    """`train`, `validation` or `test` for each person, in shares of 60, 10 and 30."""
    return np.roll(BUCKETS, 3 * fold)[text_hashes(user_ids) % np.uint64(len(BUCKETS))]
