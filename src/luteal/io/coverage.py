"""What each kind of source gives and over which dates, and which days nobody was watching."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from luteal.cohort.schema import BLEEDING, OPEN_END, PERIOD, Array, Item, is_free_text, to_days

PERIODS, SYMPTOMS, TEMPERATURES = GIVEN = ("periods", "symptoms", "temperatures")
Stretch = tuple[int, int]
"""A first and a last day."""


class Coverage:
    def __init__(self) -> None:
        self.source: str | None = None
        """The kind of source being read."""
        self.by_person = False
        """Whether to follow each person too, which only exports need."""
        self._gives: dict[str, set[str]] = {}
        self._dates: dict[str, Stretch] = {}
        self._bleeding: dict[int, Stretch] = {}

    def saw_events(self, person: Array, day: Array, items: Sequence[Item], item: Array) -> None:
        used = (items[at] for at in np.flatnonzero(np.bincount(item)).tolist())
        gives = {
            PERIODS if entry.category == PERIOD else SYMPTOMS
            for entry in used
            if not is_free_text(entry.category)
        }
        self._saw(gives, day)
        if self.by_person:
            bleeding = np.array([entry in BLEEDING for entry in items])[item]
            for her, stretch in _stretches(person[bleeding], day[bleeding]):
                self._bleeding[her] = _widened(self._bleeding.get(her), stretch)

    def saw_readings(self, day: Array) -> None:
        self._saw({TEMPERATURES}, day)

    def extend(self, source: str, gives: Iterable[str], dates: Stretch) -> None:
        self._gives.setdefault(source, set()).update(gives)
        self._dates[source] = _widened(self._dates.get(source), dates)

    def inherit(self, sources: Iterable[Mapping[str, Any]]) -> None:
        """Take over what an earlier import's `details` said."""
        for source in sources:
            first, last = to_days([source["first"], source["last"]]).tolist()
            self.extend(source["name"], source["gives"], (first, last))

    def period_stretches(self, person: int) -> list[Stretch]:
        """From her first day of bleeding so far to her last, if she has any."""
        return [self._bleeding[person]] if person in self._bleeding else []

    def details(self) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "gives": [what for what in GIVEN if what in self._gives[name]],
                "first": str(np.datetime64(first, "D")),
                "last": str(np.datetime64(last, "D")),
            }
            for name, (first, last) in sorted(self._dates.items())
        ]

    def _saw(self, gives: set[str], day: Array) -> None:
        if self.source:
            self.extend(self.source, gives, (int(day.min()), int(day.max())))


def without(stretch: Stretch, others: Iterable[Stretch]) -> list[Stretch]:
    """The parts of a stretch that none of the others covers."""
    parts, (first, last) = [], stretch
    for start, end in sorted(others):
        parts.append((first, min(last, start - 1)))
        first = max(first, end + 1)
    return [(start, end) for start, end in [*parts, (first, last)] if start <= end]


def _widened(stretch: Stretch | None, other: Stretch) -> Stretch:
    return other if stretch is None else (min(stretch[0], other[0]), max(stretch[1], other[1]))


def _stretches(person: Array, day: Array) -> Iterable[tuple[int, Stretch]]:
    people, row = np.unique(person, return_inverse=True)
    first, last = np.full(len(people), OPEN_END), np.full(len(people), -OPEN_END)
    np.minimum.at(first, row, day)
    np.maximum.at(last, row, day)
    return zip(people.tolist(), zip(first.tolist(), last.tolist(), strict=True), strict=True)
