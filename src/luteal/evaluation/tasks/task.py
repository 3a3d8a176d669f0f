"""What a task is, and the words in which one is written."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.scales import symptoms_among
from luteal.cohort.schema import Array, Item
from luteal.cycle import PHASES, find_cycles
from luteal.errors import require

When = Literal["ever", "during", "after"]
"""Within a cycle, and relative to its period."""


class CycleLogs:
    """Some people's cycles, real or sampled. Every answer has a value per cycle, NaN if unknown.

    A name is a `category:value`, or a category, which stands for its values but a "none" level.
    """

    def __init__(self, shard: Shard) -> None:
        self.shard, self.cycles = shard, find_cycles(shard)
        self.length, self.period_length = self.cycles.length, self.cycles.period_length

    def logged(self, *names: str, when: When = "ever") -> Array:
        """1 if she logged any of these, else 0."""
        return np.minimum(self.days_with(*names, when=when), 1)

    def days_with(self, *names: str, when: When = "ever") -> Array:
        """On how many days she logged any of these."""
        require(when in ("ever", "during", "after"), f"when is {when!r}; use during or after")
        cycle, day = self._entries(names)
        counted = ragged.run_starts(cycle, day)
        if when != "ever":
            in_period = self.cycles.phase(cycle, day) == PHASES.index("menstrual")
            counted &= in_period == (when == "during")
        days = np.bincount(cycle[counted], minlength=len(self.length)).astype(float)
        return days if when == "ever" else np.where(np.isnan(self.period_length), np.nan, days)

    def days_until(self, *names: str) -> Array:
        """From the cycle's first day, which is 0, to her first entry of any of these."""
        cycle, day = self._entries(names)
        first = ragged.run_starts(cycle)
        days = np.full(len(self.length), np.nan)
        days[cycle[first]] = day[first] - self.cycles.start[cycle[first]]
        return days

    @cached_property
    def _cycle_of_event(self) -> Array:
        return self.cycles.containing(self.shard.person, self.shard.day)

    def _entries(self, names: tuple[str, ...]) -> tuple[Array, Array]:
        wanted = {item for name in names for item in self._items(name)}
        found = self.shard.matches(wanted.__contains__) & (self._cycle_of_event >= 0)
        return self._cycle_of_event[found], self.shard.day[found]

    def _items(self, name: str) -> list[Item]:
        if ":" in name:
            return [Item(*name.split(":", 1))]
        values = [item.value for item in self.shard.items if item.category == name]
        return [Item(name, value) for value in symptoms_among(values)]


@dataclass(frozen=True)
class Task:
    """Something to forecast about a cycle."""

    name: str
    label: Callable[[CycleLogs], Array]
    """A value per cycle, from that cycle and earlier ones alone; NaN leaves a cycle out."""
    classes: tuple[str, ...] = ()
    """The names of the labels 0, 1 and so on. Without them a label is a number, 0 or more."""
    needs: str = "logs that give it"
    """Said when a cohort cannot support the task."""

    def labels(self, logs: CycleLogs) -> Array:
        """NaN also for every cycle that is open or excluded."""
        values = np.asarray(self.label(logs), dtype=float)
        require(
            values.shape == logs.length.shape, f"task {self.name!r} must give a label per cycle"
        )
        values = np.where(logs.cycles.complete, values, np.nan)
        known = values[~np.isnan(values)]
        if self.classes:
            valid = np.isin(known, range(len(self.classes))).all() and len(self.classes) > 1
            require(valid, f"task {self.name!r} must label with the places of 2 or more classes")
        else:
            valid = (np.isfinite(known) & (known >= 0)).all()
            require(valid, f"task {self.name!r} must label with finite numbers, 0 or more")
        return values
