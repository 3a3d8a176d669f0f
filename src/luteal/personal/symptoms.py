"""What she logs in each part of her cycle, and so what is likely this week.

It rests on her own log alone, so that the two tables can be checked against each other.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.scales import LADDERS, ratings, symptoms_among
from luteal.cohort.schema import BLEEDING, SPOTTING, Array, Item, is_free_text
from luteal.forecasting.phases import (
    BEFORE,
    MIDDLE,
    PHASES,
    UNKNOWN,
    coming_phases,
    days_in_phases,
    phase_of,
)
from luteal.personal.known_words import TICKS, is_about_symptoms, is_known
from luteal.personal.person import Person

PARTS = ("Days 1\N{EN DASH}5", "Days 6\N{EN DASH}10", "Mid-cycle", "Week before")
PART_OF_PHASE = np.array([2, 3, 0, 1, 2])[
    np.searchsorted([BEFORE - 7, BEFORE, BEFORE + 5, MIDDLE], np.arange(PHASES), side="right")
]
FEWEST_DAYS, MOST_ROWS, MOST_THIS_WEEK, LONGEST_NAME = 3, 10, 5, 40
WEEK, LIKELY_DAYS = 7, 0.7
"""A symptom is likely if she is expected to log it on this many days of the week."""
PART_WEIGHT = 2.0
"""A part's rate counts as this many days of each of its phases."""


class Row(NamedTuple):
    name: str
    shares: list[float | None]


@dataclass(frozen=True)
class Symptoms:
    by_part: list[Row]
    """The share of days in each of `PARTS`; those that follow her cycle most come first."""
    this_week: list[Row]
    """The chance on each day from today."""
    left_out: int


def symptoms(person: Person) -> Symptoms:
    shard = person.shard
    if not person.cycles.complete.any():
        return Symptoms([], [], 0)
    phase, days = phase_of(shard, shard.person, shard.day), days_in_phases(shard)[0]
    recent, phase = shard.keep_events(phase != UNKNOWN), phase[phase != UNKNOWN]
    counts = {}
    for name, items in _named(recent).items():
        logged = np.flatnonzero(np.isin(recent.item, items))
        once_a_day = logged[np.unique(recent.day[logged], return_index=True)[1]]
        if len(once_a_day) >= FEWEST_DAYS:
            counts[name] = np.bincount(phase[once_a_day], minlength=PHASES)
    if not counts:
        return Symptoms([], [], 0)

    names, table = list(counts), np.array(list(counts.values()))
    in_part = np.equal.outer(PART_OF_PHASE, range(len(PARTS)))
    shares = table @ in_part / (days @ in_part).clip(1)
    seen = days @ in_part > 0
    by_part = [
        Row(names[row], [s if ok else None for s, ok in zip(shares[row], seen, strict=True)])
        for row in np.argsort(-np.ptp(shares[:, seen], axis=1), kind="stable")[:MOST_ROWS]
    ]
    rates = (table + PART_WEIGHT * shares[:, PART_OF_PHASE]) / (days + PART_WEIGHT)
    week = _this_week(person, names, rates) if person.has_estimate else []
    return Symptoms(by_part, week, len(names) - len(by_part))


def _this_week(person: Person, names: list[str], rates: Array) -> list[Row]:
    """Of the likely ones, those that stand highest above her everyday rate."""
    chances = rates @ coming_phases(person.outlook, WEEK)[0].T
    order = np.argsort(rates.mean(1) - chances.max(1), kind="stable")
    likely = order[chances.sum(1)[order] >= LIKELY_DAYS]
    return [Row(names[row], chances[row].tolist()) for row in likely[:MOST_THIS_WEEK]]


def _named(shard: Shard) -> dict[str, list[int]]:
    """Each symptom's name, and the indices of the items that count as it."""
    counts = np.bincount(shard.item, minlength=len(shard.items))
    categories: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, item in enumerate(shard.items):
        if counts[index] and item not in BLEEDING and _is_symptom(item.category):
            for value in filter(is_known, re.split("(?<![0-9]) ?[,;] ?", item.value)):
                categories[item.category][value].append(index)
    named: dict[str, list[int]] = defaultdict(list)
    for category, index_of in categories.items():
        present, scale = symptoms_among(index_of), ratings(index_of)
        if not scale:
            for value in present:
                named[_name(Item(category, value))] += index_of[value]
        elif len(present) < len(scale) or not set(scale).isdisjoint(LADDERS[0][::2]):
            named[_tidy(category)] += [index for value in present for index in index_of[value]]
        else:  # a scale with no "none": every answer would count
            times = [counts[index_of[value]].sum() for value in scale]
            usual = np.median(np.repeat(list(scale.values()), times))
            above = [index for value in scale if scale[value] > usual for index in index_of[value]]
            named[f"{_tidy(category)}: above your usual"] += above
    return named


def _is_symptom(category: str) -> bool:
    return not is_free_text(category) and is_about_symptoms(category)


def _name(item: Item) -> str:
    if item == SPOTTING or item.category in ("symptom", "symptoms"):
        return _tidy(item.category if item.value in TICKS else item.value)
    return _tidy(item.category if item.value in TICKS else f"{item.category}: {item.value}")


def _tidy(text: str) -> str:
    text = re.sub(r"\bpms\b", "PMS", text.replace("_", " "))
    text = text[:1].upper() + text[1:]
    return (
        text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "\N{HORIZONTAL ELLIPSIS}"
    )
