"""What a model can read and write, chosen from its training people alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import BLEEDING, Array, Item, is_free_text
from luteal.cycle import find_cycles
from luteal.errors import LutealError
from luteal.events.demographics import UNKNOWN, prompt_words
from luteal.events.tokens import (
    FIRST_PROMPT,
    GAP_NAMES,
    LONGEST_EXACT_GAP,
    MARKERS,
    PROMPT_SLOTS,
    START,
)

MIN_PEOPLE = 5
"""Nothing rarer enters a vocabulary: a word that few people use could point to them."""
MAX_ITEMS = 2_000


@dataclass(frozen=True)
class Vocabulary:
    """Token ids run: markers, gaps, prompt words slot by slot, then items alphabetically."""

    prompt: dict[str, list[str]]
    """Each slot's words, `unknown` first."""
    items: tuple[Item, ...]
    multi_valued: frozenset[str]
    """The categories of which a generated day may hold more than one value."""
    longest_gap: int
    """In days; no longer gap is generated."""
    first_days_only: bool
    """Whether the training data gave each period's first day and no more."""
    lifetime_flag: bool
    """Whether `ever_birth_control` looks at the whole history."""

    @classmethod
    def fit(cls, shards: Iterable[Shard], *, lifetime_flag: bool = False) -> "Vocabulary":
        words: dict[str, Counter[str]] = {slot: Counter() for slot in PROMPT_SLOTS}
        users: Counter[Item] = Counter()
        doubled: Counter[str] = Counter()
        longest = np.full(MIN_PEOPLE, LONGEST_EXACT_GAP)
        first_days_only = True
        for shard in shards:
            for slot, column in prompt_words(shard, lifetime=lifetime_flag).items():
                words[slot].update(column.value_counts().to_dict())
            counts = np.bincount(who_logged(shard)[1], minlength=len(shard.items))
            users.update(dict(zip(shard.items, counts.tolist(), strict=True)))
            doubled.update(double_entries(shard)["category"].value_counts().to_dict())
            longest = np.sort(np.append(longest, _longest_gaps(shard)))[-MIN_PEOPLE:]
            first_days_only &= not shard.users["period_length_known"].any()

        usable = [item for item in _common(users) if not is_free_text(item.category)]
        usable.sort(key=lambda item: (item not in BLEEDING, -users[item]))
        items = tuple(sorted(usable[:MAX_ITEMS], key=str))
        if not set(items) & set(BLEEDING):
            raise LutealError(
                f"too few people to train on: at least {MIN_PEOPLE} training people (60% of the "
                "cohort) must have logged a period, with the same flow; bring more people who have"
            )
        return cls(
            prompt={
                slot: [UNKNOWN, *(word for word in _common(counts) if word != UNKNOWN)]
                for slot, counts in words.items()
            },
            items=items,
            multi_valued=frozenset(_common(doubled)) & {item.category for item in items},
            longest_gap=int(longest[0]),
            first_days_only=first_days_only,
            lifetime_flag=lifetime_flag,
        )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Vocabulary":
        items = tuple(Item(*pair) for pair in fields["items"])
        return cls(**{**fields, "items": items, "multi_valued": frozenset(fields["multi_valued"])})

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {**fields, "multi_valued": sorted(self.multi_valued)}

    @cached_property
    def names(self) -> list[str]:
        """Every token's name, by id."""
        words = [f"<{slot}:{word}>" for slot in PROMPT_SLOTS for word in self.prompt[slot]]
        return [*MARKERS, *GAP_NAMES, *words, *map(str, self.items)]

    @cached_property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(item.category for item in self.items))

    @cached_property
    def slot_starts(self) -> Array:
        """The first id of each prompt slot, and then of the items."""
        return FIRST_PROMPT + ragged.offsets_of(
            np.array([len(self.prompt[s]) for s in PROMPT_SLOTS])
        )

    @property
    def first_item(self) -> int:
        return int(self.slot_starts[-1])

    def __len__(self) -> int:
        return self.first_item + len(self.items)

    def restrict(self, shard: Shard) -> Shard:
        """The part of a log that this vocabulary can say, with `items` as its items.

        Bleeding of a flow it lacks becomes a flow it has, so that every cycle survives.
        """
        place = {item: index for index, item in enumerate(self.items)}
        stand_in = [place[flow] for flow in BLEEDING if flow in place][-1]
        place = dict.fromkeys(BLEEDING, stand_in) | place
        item = np.array([place.get(item, -1) for item in shard.items], dtype=np.int32)[shard.item]
        keep = item >= 0
        if self.first_days_only:
            keep &= ~shard.bleeding | find_cycles(shard).starts_on(shard.person, shard.day)
        return Shard.build(
            shard.users,
            self.items,
            shard.person[keep],
            shard.day[keep],
            item[keep],
            spans=shard.spans,
        )

    def prompt_tokens(self, shard: Shard) -> Array:
        """A row per person: START and her demographics."""
        words = prompt_words(shard, lifetime=self.lifetime_flag)
        columns = [
            start + pd.Index(self.prompt[slot]).get_indexer(words[slot]).clip(min=0)
            for slot, start in zip(PROMPT_SLOTS, self.slot_starts, strict=False)
        ]
        return np.column_stack([np.full(len(shard), START), *columns])

    def prompt_words(self, rows: Array) -> pd.DataFrame:
        """The inverse of `prompt_tokens`."""
        words = np.concatenate([self.prompt[slot] for slot in PROMPT_SLOTS])
        return pd.DataFrame(words[rows[:, 1:] - FIRST_PROMPT], columns=PROMPT_SLOTS, dtype="str")


def _common(people: Counter[Any]) -> list[Any]:
    return sorted(word for word, count in people.items() if count >= MIN_PEOPLE)


def who_logged(shard: Shard) -> tuple[Array, Array]:
    """The distinct pairs of a person and an item of hers."""
    pairs = pd.unique(shard.person.astype(np.int64) * len(shard.items) + shard.item)
    return np.divmod(pairs, len(shard.items))


def double_entries(shard: Shard) -> pd.DataFrame:
    """The distinct pairs of a `person` and a `category` of which she logged two values in a day."""
    code, names = pd.factorize(pd.Index([item.category for item in shard.items]))
    category = code[shard.item]
    again = ~ragged.run_starts(shard.person, shard.day, category)
    pairs = pd.DataFrame({"person": shard.person[again], "category": names[category[again]]})
    return pairs.drop_duplicates()


def _longest_gaps(shard: Shard) -> Array:
    """Each person's longest silence outside excluded cycles."""
    gaps = np.diff(shard.day)
    long = np.flatnonzero((gaps > LONGEST_EXACT_GAP) & (np.diff(shard.person) == 0))
    long = long[~find_cycles(shard).excludes(shard.person[long], shard.day[long])]
    return pd.Series(gaps[long]).groupby(shard.person[long]).max().to_numpy()
