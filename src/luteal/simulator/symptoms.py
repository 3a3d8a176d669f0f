"""Symptoms: on which days people visit their tracker, and what they enter there."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from luteal.cohort import ragged
from luteal.cohort.schema import Array, Item
from luteal.simulator.cycles import Kind, TrueCycles
from luteal.simulator.distributions import Chance, happens
from luteal.simulator.entries import Entries
from luteal.simulator.habits import Attention
from luteal.simulator.settings import Settings
from luteal.simulator.vocabulary import Phase

FERTILE_DAYS = 6
"""Ending on the day of ovulation."""
PREMENSTRUAL_DAYS = 5
HIGHEST_VISIT_CHANCE = 0.98


def log_symptoms(
    rng: Generator, count: int, cycles: TrueCycles, attention: Attention, settings: Settings
) -> Iterator[Entries]:
    """The entries of each category in turn."""
    cycle, day = _visits(rng, count, cycles, attention, settings)
    person, phase = cycles.person[cycle], _phase(cycles, cycle, day)
    breadth = settings.breadth.draw(rng, count)
    for category in settings.categories:
        items = tuple(Item(category.name, value) for value in category.values)
        by_phase = np.array([part * np.array(timing) for part, timing in category.values.values()])
        tracks = happens(rng, 1 - (1 - category.tracked_share) ** breadth)
        propensity = settings.item_propensity.draw(rng, count * len(items)).reshape(count, -1)
        visit = np.flatnonzero(tracks[person])
        rate = category.rate * by_phase.T[phase[visit]] * propensity[person[visit]]
        # The values race; each that arrives within one unit of time is logged.
        with np.errstate(divide="ignore"):
            wait = rng.standard_exponential(rate.shape) / rate
        logged = wait < 1
        if category.one_a_day:
            logged &= wait.argmin(axis=1, keepdims=True) == np.arange(len(items))
        row, item = np.nonzero(logged)
        yield Entries(items, cycle[visit[row]], day[visit[row]], item)


def _visits(
    rng: Generator, count: int, cycles: TrueCycles, attention: Attention, settings: Settings
) -> tuple[Array, Array]:
    """The cycle and day of each visit, with no day twice."""
    person, start, interest = cycles.person, cycles.start, attention.interest
    logs = happens(rng, settings.symptom_logger_share, count)[person] & attention.present

    def personal(chance: Chance) -> Array:
        return chance.draw(rng, count)[person]

    def during(first: Array, days: Array, chance: Array) -> tuple[Array, Array]:
        """Visits on each of `days` days from `first`, with this chance a day."""
        # Scattering visits over the days costs far less than tossing a coin for each.
        per_day = -np.log1p(-chance.clip(0, HIGHEST_VISIT_CHANCE))
        cycle, _ = ragged.expand(rng.poisson(per_day * days * logs))
        return cycle, first[cycle] + rng.integers(days[cycle])

    daily = happens(rng, settings.daily_logger_share, count)[person]
    any_day = np.where(
        daily, personal(settings.daily_visit_chance), personal(settings.other_visit_chance)
    )
    bleeding_days = cycles.period_length * attention.period_logged
    joining = np.flatnonzero(logs & (attention.first_day > start))
    visits = [
        (joining, attention.first_day[joining]),
        during(start, cycles.length, any_day * interest),
        during(start, bleeding_days.clip(0, 1), personal(settings.first_day_visit_chance)),
        during(
            start + 1,
            (bleeding_days - 1).clip(0),
            personal(settings.period_visit_chance) * interest,
        ),
        during(
            cycles.end + 1 - PREMENSTRUAL_DAYS,
            PREMENSTRUAL_DAYS * (cycles.kind == Kind.OVULATORY),
            personal(settings.premenstrual_visit_chance) * interest,
        ),
    ]
    cycle, day = map(np.concatenate, zip(*visits, strict=True))
    _, once = np.unique(ragged.person_day(cycle, day), return_index=True)
    return cycle[once], day[once]


def _phase(cycles: TrueCycles, cycle: Array, day: Array) -> Array:
    offset, to_ovulation = day - cycles.start[cycle], cycles.ovulation[cycle] - day
    after_ovulation = (to_ovulation < 0) & (cycles.kind[cycle] == Kind.OVULATORY)
    tests = {
        Phase.FIRST_DAY: offset == 0,
        Phase.BLEEDING: offset < cycles.period_length[cycle],
        Phase.FERTILE: (to_ovulation >= 0) & (to_ovulation < FERTILE_DAYS),
        Phase.PREMENSTRUAL: after_ovulation & (cycles.end[cycle] - day < PREMENSTRUAL_DAYS),
        Phase.LUTEAL: after_ovulation,
    }
    return np.select(list(tests.values()), list(tests), default=Phase.QUIET)
