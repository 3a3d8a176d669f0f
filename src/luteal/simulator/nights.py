"""Each night's temperature, from the hidden cycles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import Array, to_days
from luteal.simulator.distributions import happens, whole
from luteal.simulator.settings import YEAR
from luteal.simulator.thermometry import Thermometry

FALL_DAYS = 4.0
SMALLEST_RISE = 0.08


@dataclass(frozen=True)
class TrueNights:
    """A row for each day of each person's log."""

    person: Array
    day: Array
    raised: Array
    """The part of `celsius` that progesterone accounts for."""
    celsius: Array
    measured: Array
    device: Array
    """How many times she has changed it."""
    weekend: Array


def live_nights(rng: Generator, shard: Shard, settings: Thermometry) -> TrueNights:
    people = len(shard)
    person, offset = ragged.expand(
        np.where(shard.has_events, shard.last_day - shard.first_day + 1, 0)
    )
    day, count = shard.first_day[person] + offset, len(person)
    truth = shard.tables["truth"]
    owner = pd.Index(shard.users["user_id"]).get_indexer(truth["user_id"])
    start = to_days(truth["start"])
    keys = ragged.person_day(owner, start)
    cycle = np.searchsorted(keys, ragged.person_day(person, day), side="right") - 1

    raised, dip = _hormonal_part(rng, truth, owner, people, cycle, day, settings)
    noise = _wander(rng, count, settings.noise_memory)
    noise += settings.drift_per_noise * _wander(rng, count, np.exp(-1 / settings.drift_days))
    celsius = settings.baseline.draw(rng, people)[person] + raised - dip
    celsius += settings.noise.draw(rng, people)[person] * noise

    weekend = (day + 3) % 7 >= 5
    drinks = settings.alcohol_chance.draw(rng, people)[person] * np.where(weekend, 2.25, 0.5)
    celsius += happens(rng, drinks) * settings.alcohol.draw(rng, count)
    celsius -= happens(rng, settings.loose_chance, count) * settings.loose.draw(rng, count)
    onset = np.flatnonzero(happens(rng, settings.fevers_per_year / YEAR, count))
    fever, row, progress = _episodes(onset, settings.fever_days.draw(rng, len(onset)), count)
    celsius[row] += settings.fever.draw(rng, len(onset))[fever] * (1 - 0.6 * progress)

    changes = (offset == 0) | happens(rng, settings.new_devices_per_year / YEAR, count)
    device = np.cumsum(changes) - 1
    celsius += rng.normal(0, settings.device_offset_sd, int(changes.sum()))[device]

    bleeding = day - start[cycle] < truth["period_length"].to_numpy()[cycle]
    rests = happens(rng, settings.period_skip_chance.draw(rng, people)[owner])[cycle]
    away = ~truth["logged"].to_numpy() & ~happens(rng, settings.worn_while_away, len(truth))
    measured = ~happens(rng, settings.skip_chance.draw(rng, people)[person])
    measured &= ~(bleeding & rests) & ~away[cycle]
    onset = np.flatnonzero(happens(rng, settings.gaps_per_year / YEAR, count))
    measured[_episodes(onset, settings.gap_days.draw(rng, len(onset)), count)[1]] = False
    device -= device[np.arange(count) - offset]
    return TrueNights(person, day, raised, celsius, measured, device, weekend)


def _hormonal_part(
    rng: Generator,
    truth: pd.DataFrame,
    owner: Array,
    people: int,
    cycle: Array,
    day: Array,
    settings: Thermometry,
) -> tuple[Array, Array]:
    """The rise, and the dip before it, on each day."""
    count, kind = len(truth), truth["kind"].to_numpy()
    ovulation = to_days(truth["ovulation"]).astype(float)
    following = to_days(truth["start"]) + truth["length"].to_numpy()
    size = rng.normal(settings.rise.draw(rng, people)[owner], settings.rise_sd).clip(SMALLEST_RISE)
    middle = ovulation + rng.normal(
        settings.lag_days.draw(rng, people)[owner], settings.lag_sd_days
    )
    ramp = settings.ramp_days.draw(rng, count)
    fall = following + settings.fall_day.draw(rng, count)
    fall = np.where(
        kind == "pregnancy", np.minimum(fall, middle + settings.pregnancy_high_days), fall
    )

    def plateau(of: Array) -> Array:
        up = (0.5 + (day - middle[of]) / ramp[of]).clip(0, 1)
        return size[of] * up * (0.5 - (day - fall[of]) / FALL_DAYS).clip(0, 1)

    follows_her_own = ~ragged.run_starts(owner)[cycle]
    raised = plateau(cycle) + follows_her_own * plateau(cycle - 1)
    on_hormones = (kind == "hormonal")[cycle]
    raised[on_hormones] = settings.hormonal_share_of_rise * size[cycle[on_hormones]]
    return raised, settings.dip * (day == ovulation[cycle] - 1)


def _wander(rng: Generator, count: int, memory: float) -> Array:
    """Unit-variance noise in which each night keeps `memory` of the one before."""
    from scipy.signal import lfilter  # a second to import, which only this needs

    shocks = rng.standard_normal(count) * np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks, zi=[memory * rng.standard_normal()])[0]


def _episodes(onset: Array, days: Array, count: int) -> tuple[Array, Array, Array]:
    """For each day of each episode: the episode, the row, and how far through it that is."""
    days = whole(days).clip(1, count - onset)
    episode, place = ragged.expand(days)
    return episode, onset[episode] + place, place / days[episode]
