"""The true cycles, lived one at a time by everyone at once."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.random import Generator

from luteal.cohort import ragged
from luteal.cohort.schema import OPEN_END, Array
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.simulator.distributions import happens, whole
from luteal.simulator.people import People, of_method
from luteal.simulator.settings import YEAR, Settings

FOLLICULAR_DAYS = (7, 180)
LUTEAL_DAYS = (5, 19)
SHORTEST_CYCLE_DAYS = 15


class Kind(IntEnum):
    OVULATORY = 0
    ANOVULATORY = 1
    HORMONAL = 2
    PREGNANCY = 3


@dataclass(frozen=True)
class TrueCycles:
    """Parallel arrays, sorted by person and start."""

    person: Array
    start: Array
    length: Array
    period_length: Array
    kind: Array
    ovulation: Array
    """The day, or `OPEN_END` if there was none."""
    pregnant_until: Array
    """The day of the birth or loss, where `kind` is a pregnancy."""

    @property
    def end(self) -> Array:
        return self.start + self.length - 1

    def containing(self, person: Array, day: Array) -> Array:
        starts = ragged.person_day(self.person, self.start)
        return np.searchsorted(starts, ragged.person_day(person, day), side="right") - 1


def live_cycles(
    rng: Generator, people: People, days: Array, lead_in: Array, settings: Settings
) -> TrueCycles:
    """The cycles that cover each person's `days`, after one cycle more where `lead_in`."""
    bodies = _Bodies(rng, people, settings)
    rounds = [bodies.next_cycle(np.arange(len(people)))]
    last_day = days + np.where(lead_in, bodies.today, 0)
    while len(living := np.flatnonzero(bodies.today <= last_day)):
        rounds.append(bodies.next_cycle(living))
    columns = [np.concatenate(column) for column in zip(*rounds, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    return TrueCycles(*(column[order] for column in columns))


class _Bodies:
    """What each person carries from one cycle into the next."""

    def __init__(self, rng: Generator, people: People, settings: Settings) -> None:
        self.rng, self.people, self.settings = rng, people, settings
        count = len(people)
        self.today = np.zeros(count, dtype=np.int64)
        self.on_hormones = happens(rng, settings.hormonal_share, count)
        # Both processes start in their steady state, so early cycles are like late ones.
        self.deviation = rng.standard_normal(count)
        self.drift = rng.normal(0, people.drift_days / np.sqrt(1 - settings.drift_memory**2))

    def next_cycle(self, who: Array) -> tuple[Array, ...]:
        """One more cycle for these people, in the order of the fields of `TrueCycles`."""
        rng, people, settings = self.rng, self.people, self.settings
        start, hormonal = self.today[who], self.on_hormones[who]
        age = people.age[who] + start / YEAR
        anovulatory = happens(rng, people.anovulation_chance[who])
        follicular, luteal = self._phases(who, age, anovulatory)
        length = np.maximum(follicular + luteal, SHORTEST_CYCLE_DAYS)
        length[hormonal] = self._hormonal_intervals(who[hormonal])

        ovulates = ~hormonal & ~anovulatory
        conceives = ovulates & happens(rng, settings.pregnancies_per_year.at(age) * length / YEAR)
        ovulation = np.where(ovulates, start + follicular - 1, OPEN_END)
        pregnant_until = np.zeros_like(start)
        if conceives.any():
            carried, recovery = self._pregnancies(int(conceives.sum()))
            pregnant_until[conceives] = ovulation[conceives] + carried
            length[conceives] = follicular[conceives] + carried + recovery
        kind = np.full(len(who), Kind.OVULATORY)
        kind[anovulatory] = Kind.ANOVULATORY
        kind[hormonal] = Kind.HORMONAL
        kind[conceives] = Kind.PREGNANCY

        self.today[who] += length
        switches = np.where(
            hormonal, settings.hormonal_stops_per_year, settings.hormonal_starts_per_year
        )
        self.on_hormones[who] ^= happens(rng, switches * length / YEAR)
        period_length = self._period_lengths(who, hormonal, length)
        return who, start, length, period_length, kind, ovulation, pregnant_until

    def _phases(self, who: Array, age: Array, anovulatory: Array) -> tuple[Array, Array]:
        """The follicular phase, which takes nearly all the variation, and the luteal phase."""
        rng, people, settings = self.rng, self.people, self.settings
        carried, skew = people.autocorrelation[who], people.skew[who]
        deviation = rng.normal(carried * self.deviation[who], np.sqrt(1 - carried**2))
        drift = rng.normal(settings.drift_memory * self.drift[who], people.drift_days[who])
        self.deviation[who], self.drift[who] = deviation, drift

        variability = people.variability[who] * settings.variability_by_age.at(age)
        usual = people.cycle_days[who] + settings.days_by_age.at(age) + drift
        usual += settings.length_per_variability * variability
        scale = variability * np.where(anovulatory, settings.anovulatory_variability, 1)
        follicular = usual - people.luteal_days[who] + scale * np.expm1(skew * deviation) / skew
        delayed = happens(rng, people.delay_chance[who])
        follicular[delayed] += settings.delay_days.draw(rng, int(delayed.sum()))

        luteal_sd = settings.luteal_sd_per_variability * variability
        luteal = rng.normal(people.luteal_days[who], luteal_sd.clip(0, settings.max_luteal_sd_days))
        return whole(follicular.clip(*FOLLICULAR_DAYS)), whole(luteal.clip(*LUTEAL_DAYS))

    def _hormonal_intervals(self, who: Array) -> Array:
        method, settings = self.people.method[who], self.settings
        spread = self.rng.lognormal(0, of_method(settings, "interval_log_sd")[method])
        days = np.where(
            self.people.amenorrhoeic[who],
            settings.amenorrhoea_days.draw(self.rng, len(who)),
            of_method(settings, "interval_days")[method] * spread,
        )
        return whole(days.clip(SHORTEST_CYCLE_DAYS))

    def _pregnancies(self, count: int) -> tuple[Array, Array]:
        """Days from conception to the birth or loss, and from then to the next period."""
        rng, settings = self.rng, self.settings
        lost = happens(rng, settings.loss_share, count)
        carried = np.where(
            lost, settings.loss_days.draw(rng, count), settings.birth_days.draw(rng, count)
        )
        recovery = np.where(
            lost,
            settings.return_after_loss_days.draw(rng, count),
            settings.return_after_birth_days.draw(rng, count),
        )
        return whole(carried), whole(recovery)

    def _period_lengths(self, who: Array, hormonal: Array, length: Array) -> Array:
        people, settings = self.people, self.settings
        by_method = of_method(settings, "bleed_days")[people.method[who]]
        usual = people.period_days[who] * np.where(
            hormonal, by_method / settings.period_days.mean, 1
        )
        # Any longer, and the cycle rule would join this period to the next.
        longest = length - SAME_PERIOD_DAYS
        return whole(self.rng.normal(usual, settings.period_sd_days)).clip(1, longest)
