"""Which categories and symptoms are compared by name."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from luteal.auditing.fidelity.disclosure import SMALLEST_CELL
from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import BLEEDING, Array, Item
from luteal.events.vocabulary import who_logged
from luteal.stats.sampling import full_shards

MOST_CATEGORIES = 40
MOST_SYMPTOMS = 24
OTHER = "(all others)"


@dataclass(frozen=True)
class Topics:
    """Those that the most real people log, in that order. Free text is never among them."""

    categories: tuple[str, ...]
    symptoms: tuple[Item, ...]

    @classmethod
    def of(cls, real: Cohort) -> "Topics":
        categories: Counter[str] = Counter()
        items: Counter[Item] = Counter()
        for shard in map(Shard.without_free_text, full_shards(real)):
            person, item = who_logged(shard)
            people = np.bincount(item, minlength=len(shard.items)).tolist()
            items.update(dict(zip(shard.items, people, strict=True)))
            category, names = pd.factorize(pd.Index([it.category for it in shard.items]))
            used = pd.DataFrame({"person": person, "category": category[item]}).drop_duplicates()
            people = np.bincount(used["category"], minlength=len(names)).tolist()
            categories.update(dict(zip(names, people, strict=True)))
        for flow in BLEEDING:
            del items[flow]
        return cls(_commonest(categories, MOST_CATEGORIES), _commonest(items, MOST_SYMPTOMS))

    def category_of(self, shard: Shard) -> Array:
        """Each event's index in `categories`; one past the end for any other."""
        return _places(self.categories, [item.category for item in shard.items])[shard.item]

    def symptom_of(self, shard: Shard) -> Array:
        """Each event's index in `symptoms`; one past the end for any other."""
        return _places(self.symptoms, list(shard.items))[shard.item]


def _commonest(people: Counter[Any], limit: int) -> tuple[Any, ...]:
    common = [name for name, count in people.items() if count >= SMALLEST_CELL]
    return tuple(sorted(common, key=lambda name: (-people[name], name))[:limit])


def _places(named: tuple[Any, ...], wanted: list[Any]) -> Array:
    place = {name: index for index, name in enumerate(named)}
    return np.array([place.get(name, len(named)) for name in wanted], dtype=np.int64)
