"""A vocabulary chosen under differential privacy, from whatever words a cohort has.

This is the weighted Gaussian set union of Gopi et al. (2020). Each person spreads a vote of
length 1 over her words, and a word is kept when its noised votes clear a bar that a word of
hers alone would almost never reach.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from luteal.cohort import Shard
from luteal.cohort.schema import BLEEDING, UNSPECIFIED_FLOW, Item
from luteal.events.demographics import UNKNOWN, prompt_words
from luteal.events.tokens import PROMPT_SLOTS
from luteal.events.vocabulary import MAX_ITEMS, MIN_PEOPLE, Vocabulary, double_entries, who_logged
from luteal.training import entropy

MOST_WORDS = 100
"""That one person votes for."""
LONGEST_GAP = 365
"""Fixed, since the longest silences in a cohort are a few people's own."""
FIRST_DAYS_ONLY = ("period", "first days only")


def select_vocabulary(
    shards: Iterable[Shard],
    *,
    prompt_noise: float,
    item_noise: float,
    delta: float,
    lifetime_flag: bool,
) -> Vocabulary:
    """Two Gaussian releases of sensitivity 1, whose bars between them cost `delta`."""
    about_people: Counter[Any] = Counter()
    about_logs: Counter[Any] = Counter()
    for shard in shards:
        about_people.update(votes(_prompt_ballots(shard, lifetime_flag)))
        about_logs.update(votes(_log_ballots(shard)))
    words = elect(about_people, prompt_noise, delta / 2)
    logged = elect(about_logs, item_noise, delta / 2)

    items = [word for word in logged if isinstance(word, Item)][:MAX_ITEMS]
    if not set(items) & set(BLEEDING):
        items.append(UNSPECIFIED_FLOW)  # which then stands in for every flow
    return Vocabulary(
        prompt={
            slot: [UNKNOWN, *sorted(word for kind, word in words if kind == slot)]
            for slot in PROMPT_SLOTS
        },
        items=tuple(sorted(items, key=str)),
        multi_valued=frozenset(item.category for item in items if item.category in logged),
        longest_gap=LONGEST_GAP,
        first_days_only=FIRST_DAYS_ONLY in words,
        lifetime_flag=lifetime_flag,
    )


def votes(ballots: list[tuple[int, Hashable]]) -> dict[Any, float]:
    """Each word's total from distinct (person, word) pairs; a person's votes have length 1."""
    table = pd.DataFrame(ballots, columns=["person", "word"]).iloc[
        entropy.choose(len(ballots), len(ballots))
    ]
    table = table.groupby("person").head(MOST_WORDS)
    weights = table.groupby("person")["person"].transform("size") ** -0.5
    word, words = pd.factorize(table["word"].to_numpy())
    return dict(zip(words, np.bincount(word, weights), strict=True))


def elect(totals: Counter[Any], noise: float, delta: float) -> list[Any]:
    """The words that clear the bar, in the order of their noised votes."""
    words = list(totals)
    noised = np.array([totals[word] for word in words]) + noise * entropy.normal(len(words))
    bar = MIN_PEOPLE - 1 + noise * norm.isf(delta / MOST_WORDS)
    return [words[index] for index in np.argsort(-noised) if noised[index] > bar]


def _prompt_ballots(shard: Shard, lifetime_flag: bool) -> list[tuple[int, Hashable]]:
    words = prompt_words(shard, lifetime=lifetime_flag)
    first_days = np.flatnonzero(~shard.users["period_length_known"].to_numpy())
    return [
        *(
            (p, (slot, word))
            for slot in words
            for p, word in enumerate(words[slot])
            if word != UNKNOWN
        ),
        *((p, FIRST_DAYS_ONLY) for p in first_days.tolist()),
    ]


def _log_ballots(shard: Shard) -> list[tuple[int, Hashable]]:
    """Her items, and the names of the categories of which she logged two values in a day."""
    shard = shard.without_free_text()
    person, item = who_logged(shard)
    return [
        *zip(person, map(shard.items.__getitem__, item), strict=True),
        *double_entries(shard).itertuples(index=False, name=None),
    ]
