"""The tables that go with a log: demographics, spans and the hidden truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from luteal.cohort import ragged
from luteal.cohort.schema import (
    HIDDEN,
    HORMONAL,
    NO_BIRTH_CONTROL,
    OPEN_END,
    PLACEHOLDER_DAY,
    PREGNANCY,
    Array,
    to_dates,
    to_days,
)
from luteal.simulator.cycles import Kind, TrueCycles
from luteal.simulator.distributions import happens
from luteal.simulator.habits import Attention
from luteal.simulator.people import People, of_method
from luteal.simulator.settings import YEAR, Settings

LOGS_END_BETWEEN = to_days(["2018-01-01", "2025-07-01"])
"""Early enough that the last cycle ovulates, however late, within 2025."""


@dataclass(frozen=True)
class Records:
    """Puts people on the calendar. Tables name them by `person`, their row in `people`."""

    people: People
    cycles: TrueCycles
    attention: Attention
    settings: Settings
    first_day: Array
    last_day: Array
    """Each person's first and last logged days."""
    anonymous: Array
    undated: Array
    day_zero: Array
    """The calendar day on which each person's first true cycle began."""

    @classmethod
    def draw(
        cls,
        rng: Generator,
        people: People,
        cycles: TrueCycles,
        attention: Attention,
        settings: Settings,
        *,
        person: Array,
        day: Array,
    ) -> "Records":
        """`person` and `day` are those of every logged event."""
        count = len(people)
        first_day, last_day = np.full(count, OPEN_END), np.zeros(count, dtype=np.int64)
        np.minimum.at(first_day, person, day)
        np.maximum.at(last_day, person, day)
        anonymous = happens(rng, settings.anonymous_share, count)
        undated = happens(rng, settings.undated_share, count)
        ends = rng.integers(LOGS_END_BETWEEN[0], LOGS_END_BETWEEN[1], count)
        day_zero = np.where(undated, PLACEHOLDER_DAY - first_day, ends - last_day)
        return cls(
            people, cycles, attention, settings, first_day, last_day, anonymous, undated, day_zero
        )

    def users(self, rng: Generator) -> pd.DataFrame:
        people, settings = self.people, self.settings
        everyone = np.arange(len(people))
        first_kind = self.cycles.kind[self.cycles.containing(everyone, self.first_day)]
        method = of_method(settings, "name")[people.method]
        height = people.height.round()
        weight = (people.bmi * (height / 100) ** 2).round()
        users = pd.DataFrame(
            {
                "age": np.floor(people.age + self.first_day / YEAR),
                "height": height,
                "weight": weight,
                "bmi": (weight / (height / 100) ** 2).round(1),
                "birth_control": np.where(first_kind == Kind.HORMONAL, method, NO_BIRTH_CONTROL),
            }
        )
        unmeasured = happens(rng, settings.no_body_size_share, len(people))
        users.loc[unmeasured, ["height", "weight", "bmi"]] = np.nan
        users.loc[self.anonymous] = np.nan
        return users.assign(
            person=everyone, dates_known=~self.undated, period_length_known=not settings.starts_only
        )

    def spans(self, rng: Generator) -> pd.DataFrame:
        cycles, settings = self.cycles, self.settings
        person = cycles.person

        hormonal = (cycles.kind == Kind.HORMONAL) & ~self.anonymous[person]
        begins = hormonal & ragged.run_starts(person, hormonal)
        stops = hormonal & ragged.run_ends(person, hormonal)

        marked = happens(rng, settings.pregnancy_marked_share, len(person))
        marked &= cycles.kind == Kind.PREGNANCY
        noticed = cycles.ovulation[marked] + settings.pregnancy_noticed_days

        # She hides a cycle as her tracker shows it: from one logged period to the next.
        shown = np.flatnonzero(self.attention.period_logged)
        hides = np.flatnonzero(self.attention.hidden[shown] & ~ragged.run_ends(person[shown]))
        hidden, following = shown[hides], shown[hides + 1]
        return pd.concat(
            [
                self._spans(HORMONAL, person[begins], cycles.start[begins], cycles.end[stops]),
                self._spans(PREGNANCY, person[marked], noticed, cycles.pregnant_until[marked]),
                self._spans(
                    HIDDEN, person[hidden], cycles.start[hidden], cycles.start[following] - 1
                ),
            ]
        )

    def truth(self) -> pd.DataFrame:
        """From the cycle in which her log begins to the one in which it ends."""
        cycles = self.cycles
        person = cycles.person
        kinds = pd.array([kind.name.lower() for kind in Kind], dtype="str")
        table = pd.DataFrame(
            {
                "person": person,
                "start": self._dates(person, cycles.start),
                "length": cycles.length,
                "period_length": cycles.period_length,
                "ovulation": self._dates(person, cycles.ovulation),
                "kind": kinds.take(cycles.kind),
                "logged": self.attention.period_logged,
            }
        )
        return table[self._touches_log(person, cycles.start, cycles.end)]

    def _spans(self, kind: str, person: Array, start: Array, end: Array) -> pd.DataFrame:
        """As her log knows them: none begins before it, and one that outlasts it is open."""
        first = np.maximum(start, self.first_day[person])
        last = np.where(end < self.last_day[person], end, OPEN_END)
        table = pd.DataFrame(
            {
                "person": person,
                "start": self._dates(person, first),
                "end": self._dates(person, last),
                "kind": kind,
            }
        )
        return table[self._touches_log(person, first, end) & (first <= end)]

    def _touches_log(self, person: Array, start: Array, end: Array) -> Array:
        return (start <= self.last_day[person]) & (end >= self.first_day[person])

    def _dates(self, person: Array, day: Array) -> Array:
        return to_dates(np.where(day == OPEN_END, OPEN_END, day + self.day_zero[person]))
