"""Daily estimates against one yardstick: their errors, their calibration, and what they flag."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.evaluation.fertility.groups import GROUPS
from luteal.evaluation.fertility.sums import Sums, long_table, ratio, stacked, with_interval
from luteal.ovulation.curves import Estimates

TARGETS, METRICS = ("fertility", "ovulation_over"), ("mse", "mae")
PROBABILITIES = ("p_fertile", "ovulation_over")
KINDS_OF_DAY = {
    "all": ["all"],
    "window": ["fertile", "other"],
    "side": ["before ovulation", "after ovulation"],
}
BINS = 10
SMALLEST_GROUP = 10

Thresholds = Mapping[tuple[str, str], float]
"""Of `p_fertile`, by estimator and by where the threshold comes from."""


class DailyScores:
    """Differences and ratios set the first estimator against each, in the same draws of people."""

    def __init__(self, names: Sequence[str], thresholds: Thresholds, sums: Sums) -> None:
        self._names, self._thresholds, self._sums = names, thresholds, sums

    def add(
        self,
        person: Array,
        actual: Estimates,
        estimates: Mapping[str, Estimates],
        groups: Mapping[str, Array],
    ) -> None:
        """Every array has a value for each scored day."""
        errors = np.ones((len(person), len(self._names), len(TARGETS), len(METRICS) + 1))
        for index, name in enumerate(self._names):
            for place, target in enumerate(TARGETS):
                error = getattr(estimates[name], target) - getattr(actual, target)
                errors[:, index, place, 0], errors[:, index, place, 1] = error**2, np.abs(error)
            for target in PROBABILITIES:
                said = getattr(estimates[name], target)
                values = np.column_stack([said, getattr(actual, target), np.ones(len(said))])
                bins = (said * BINS).astype(int).clip(max=BINS - 1)
                self._sums.add(("bins", name, target), person, values, bins, BINS)
        fertile, over = actual.p_fertile.astype(int), actual.ovulation_over.astype(int)
        kinds = {"all": np.zeros_like(over), "window": 1 - fertile, "side": over, **groups}
        for by, labels in (KINDS_OF_DAY | GROUPS).items():
            self._sums.add(by, person, errors, kinds[by], len(labels))
        flags = [estimates[name].p_fertile >= at for (name, _), at in self._thresholds.items()]
        values = np.column_stack([*flags, np.ones(len(person))])
        self._sums.add("flags", person, values, 1 - fertile, 2)

    @property
    def people(self) -> int:
        return int(self._sums.people("all")[0])

    def errors(self) -> pd.DataFrame:
        tables = [self._errors(by, labels, 1) for by, labels in KINDS_OF_DAY.items()]
        return stacked(tables).drop(columns="by").rename(columns={"group": "on"})

    def errors_by_group(self) -> pd.DataFrame:
        return stacked([self._errors(by, labels, SMALLEST_GROUP) for by, labels in GROUPS.items()])

    def reliability(self) -> pd.DataFrame:
        said, happened, days = self._bins()
        columns = {
            "estimated": ratio(said, days)[0],
            **with_interval("observed", ratio(happened, days)),
            "days": days[0].round().astype(int),
        }
        axes = {"estimator": self._names, "target": PROBABILITIES, "bin": range(BINS)}
        return long_table(axes, columns).query("days > 0")

    def calibration(self) -> pd.DataFrame:
        """The mean gap between what was estimated and what was observed, over equal bins."""
        said, happened, days = self._bins()
        error = ratio(np.abs(said - happened).sum(-1), days.sum(-1))
        axes = {"estimator": self._names, "target": PROBABILITIES}
        return long_table(axes, with_interval("value", error))

    def flags(self) -> pd.DataFrame:
        drawn = self._sums.drawn("flags")
        fertile, every = drawn[:, 0], drawn.sum(1)
        columns = {
            "threshold": list(self._thresholds.values()),
            **with_interval("fertile_flagged", ratio(fertile[:, :-1], fertile[:, -1:])),
            **with_interval("days_unflagged", 1 - ratio(every[:, :-1], every[:, -1:])),
        }
        index = pd.MultiIndex.from_tuples(list(self._thresholds), names=["estimator", "set_by"])
        return pd.DataFrame(columns, index).reset_index()

    def _errors(self, by: str, labels: Sequence[str], fewest_people: int) -> pd.DataFrame:
        people = self._sums.people(by)
        shown = np.flatnonzero(people >= fewest_people)
        drawn = self._sums.drawn(by)[:, shown]
        means = ratio(drawn[..., :-1], drawn[..., -1:])
        columns = {
            **with_interval("value", means),
            **with_interval("difference", means - means[:, :, :1]),
            **with_interval("ratio", ratio(means[:, :, :1], means)),
            "people": people[shown, None, None, None],
            "days": drawn[0, ..., -1:].round().astype(int),
        }
        axes = {"by": [by], "group": np.take(labels, shown).tolist(), "estimator": self._names}
        return long_table({**axes, "target": TARGETS, "metric": METRICS}, columns)

    def _bins(self) -> Array:
        """[said or happened or days, draw, estimator, target, bin]."""
        drawn = [[self._sums.drawn(("bins", n, t)) for t in PROBABILITIES] for n in self._names]
        return np.transpose(drawn, (4, 2, 0, 1, 3))
