"""The flow and spotting that people log."""

import numpy as np
from numpy.random import Generator

from luteal.cohort import ragged
from luteal.cohort.schema import BLEEDING, SPOTTING, UNSPECIFIED_FLOW
from luteal.simulator.cycles import Kind, TrueCycles
from luteal.simulator.distributions import happens
from luteal.simulator.entries import Entries
from luteal.simulator.habits import Attention
from luteal.simulator.people import People, of_method
from luteal.simulator.settings import Settings

GRADES = tuple(item for item in BLEEDING if item != UNSPECIFIED_FLOW)
SPOTTING_STOP_CHANCE = 0.6
"""With each day further from a period."""


def log_periods(
    rng: Generator, people: People, cycles: TrueCycles, attention: Attention, settings: Settings
) -> Entries:
    """One grade of flow on each logged day. A logged period always has its true first day."""
    count, person = len(people), cycles.person
    always_brief = happens(rng, settings.first_day_only_share, count) | settings.starts_only
    brief = happens(rng, settings.first_day_only_chance.draw(rng, count)[person])
    days = np.where(brief | always_brief[person], 1, cycles.period_length)
    cycle, offset = ragged.expand(days * attention.period_logged)
    skipped = happens(rng, settings.skip_day_chance.draw(rng, count)[person[cycle]]) & (offset > 0)
    cycle, offset = cycle[~skipped], offset[~skipped]
    day = cycles.start[cycle] + offset
    if not settings.flow_known:
        return Entries((UNSPECIFIED_FLOW,), cycle, day, np.zeros_like(day))

    usual = people.heaviness[person] + settings.hormonal_flow * (cycles.kind == Kind.HORMONAL)
    progress = offset / np.maximum(cycles.period_length - 1, 1)[cycle]
    shape = np.where(offset == 0, settings.first_day_flow, settings.flow_by_progress.at(progress))
    flow = rng.normal(usual[cycle] + shape, settings.flow_sd)
    return Entries(GRADES, cycle, day, np.digitize(flow, settings.flow_thresholds))


def log_spotting(
    rng: Generator, people: People, cycles: TrueCycles, attention: Attention, settings: Settings
) -> Entries:
    """Only between periods, so that no day has two flows."""
    person = cycles.person
    per_day = of_method(settings, "spotting_per_90_days")[people.method[person]] / 90
    breakthrough = np.where(cycles.kind == Kind.HORMONAL, per_day * cycles.length, 0)
    expected = people.spotting_days[person] + breakthrough * attention.interest
    cycle, _ = ragged.expand(rng.poisson(expected * attention.period_logged * settings.flow_known))

    first, last = (cycles.start + cycles.period_length)[cycle], cycles.end[cycle]
    distance = rng.geometric(SPOTTING_STOP_CHANCE, len(cycle)) - 1
    places = [first + distance, last - distance, rng.integers(first, last + 1)]
    day = np.choose(rng.choice(len(places), len(cycle), p=settings.spotting_places), places)
    return Entries((SPOTTING,), cycle, day.clip(first, last), np.zeros_like(day))
