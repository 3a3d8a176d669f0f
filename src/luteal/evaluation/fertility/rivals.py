"""The models and their baselines, with everything that is fitted before the test people."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from luteal.cohort.schema import Array
from luteal.errors import require
from luteal.evaluation.fertility.baselines import BASELINES, baseline_estimates
from luteal.evaluation.fertility.smoothed_calendar import CALENDAR, Calendar, calendar_examples
from luteal.evaluation.fertility.use_cases import CONTROL, ORACLE
from luteal.evaluation.fertility.yardsticks import Labelled
from luteal.ovulation.curves import Estimates, given_ovulation
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.train import cautious_threshold

BUILT_IN = (CALENDAR, *BASELINES, CONTROL, ORACLE)
"""Names that no model may have."""


@dataclass(frozen=True)
class Rivals:
    models: Mapping[str, FertilityModel]
    curve: str
    population_day: float
    calendars: Mapping[str, Calendar]
    """Each yardstick gets a calendar that was fitted to it."""

    @classmethod
    def fit(cls, models: Mapping[str, FertilityModel], training: Iterable[Labelled]) -> "Rivals":
        curves = {model.network.settings.curve for model in models.values()}
        require(len(curves) == 1, "the models have different conception curves; score them apart")
        days, examples = [np.zeros(0)], defaultdict(list)
        for people in training:
            days.append(people.ovulation_day[~np.isnan(people.ovulation_day)])
            for against in people.ovulations:
                examples[against].append(calendar_examples(people, against))
        require(
            sum(map(len, days)),
            "no training person has a cycle that the labeller can date, so no baseline can be "
            "fitted; evaluate on more people, or try another --fold",
        )
        calendars = {name: Calendar.fit(np.concatenate(rows)) for name, rows in examples.items()}
        return cls(models, curves.pop(), float(np.concatenate(days).mean()), calendars)

    @property
    def names(self) -> list[str]:
        return [*self.models, CALENDAR, *BASELINES]

    def estimate(self, people: Labelled) -> Iterable[tuple[str, Array, dict[str, Estimates]]]:
        """Each yardstick, its days until ovulation, and every rival's estimates for each day."""
        common = baseline_estimates(people, self.population_day, self.curve)
        for name, model in self.models.items():
            estimates = model.network.estimate(people.shard, people.cycles, people.days)
            common[name] = Estimates(*(np.clip(values, 0, 1) for values in estimates))
        for against, calendar in self.calendars.items():
            estimates_of = common | {CALENDAR: calendar.estimate(people, self.curve)}
            yield against, people.until_ovulation(against), estimates_of

    def cautious_thresholds(self, validation: Iterable[Labelled]) -> dict[str, dict[str, float]]:
        """By yardstick and rival, the `p_fertile` that 99% of these fertile days reach."""
        said = defaultdict(list)
        for people in validation:
            for against, until, estimates in self.estimate(people):
                fertile = given_ovulation(until, self.curve).p_fertile == 1
                if fertile.any():
                    said[against].append([estimates[n].p_fertile[fertile] for n in self.names])
        thresholds: dict[str, dict[str, float]] = {against: {} for against in self.calendars}
        for against, parts in said.items():
            lowest = cautious_threshold(np.hstack(parts))
            thresholds[against] = dict(zip(self.names, lowest.tolist(), strict=True))
        return thresholds
