"""How each person uses her tracker, and what that means for each true cycle."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.simulator.cycles import TrueCycles
from luteal.simulator.distributions import happens, whole
from luteal.simulator.settings import Settings


@dataclass(frozen=True)
class Stay:
    """How each person comes and goes."""

    joins_mid_cycle: Array
    days: Array
    """From her first logged period until she leaves for good."""


@dataclass(frozen=True)
class Attention:
    """One value per true cycle."""

    first_day: Array
    last_day: Array
    """Nothing outside these two days is logged."""
    period_logged: Array
    present: Array
    """False during a break from the tracker."""
    interest: Array
    """From 1 when she joins, fading with time."""
    hidden: Array


def draw_stay(rng: Generator, count: int, settings: Settings) -> Stay:
    days = settings.min_history_days + settings.further_history_days.draw(rng, count)
    # Wrapping the few longest stays, rather than cutting them, leaves no spike at the limit.
    days %= settings.max_history_days
    return Stay(happens(rng, settings.joins_mid_cycle_share, count), whole(days))


def draw_attention(rng: Generator, cycles: TrueCycles, stay: Stay, settings: Settings) -> Attention:
    count, person = len(stay.days), cycles.person
    opening = np.flatnonzero(ragged.run_starts(person))
    first_logged = opening + stay.joins_mid_cycle
    between_periods = rng.integers(cycles.period_length[opening], cycles.length[opening])
    joined = np.where(stay.joins_mid_cycle, between_periods, 0)[person]
    left = (cycles.start[first_logged] + stay.days)[person]

    lasting = settings.lasting_interest.draw(rng, count)[person]
    novelty = np.exp(-cycles.start / settings.fade_days.draw(rng, count)[person])
    interest = lasting + (1 - lasting) * novelty

    settled = np.arange(len(person)) > first_logged[person]
    leaves = settled & happens(rng, settings.break_chance.draw(rng, count)[person])
    present = ~_on_break(rng, person, leaves, settings)
    miss_chance = settings.miss_chance.draw(rng, count)[person]
    missed = happens(rng, miss_chance * (1 + settings.faded_miss_factor * (1 - interest)))
    period_logged = settled & present & ~missed
    period_logged[first_logged] = True

    hide_chance = settings.hide_chance.draw(rng, count)[person]
    before_gap = ~np.roll(period_logged, -1) & ~ragged.run_ends(person)
    hidden = happens(rng, np.where(before_gap, settings.hide_gap_chance, hide_chance))
    return Attention(
        first_day=np.maximum(cycles.start, joined),
        last_day=np.minimum(cycles.end, left),
        period_logged=period_logged,
        present=present,
        interest=interest,
        hidden=hidden & period_logged,
    )


def _on_break(rng: Generator, person: Array, leaves: Array, settings: Settings) -> Array:
    """Which cycles fall in a break that began with one of those marked `leaves`."""
    row = np.arange(len(person))
    returns = np.zeros_like(row)
    returns[leaves] = row[leaves] + whole(settings.break_cycles.draw(rng, int(leaves.sum())))
    next_person = np.cumsum(np.bincount(person))[person]
    return row < np.maximum.accumulate(np.minimum(returns, next_person))
