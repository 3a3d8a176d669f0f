"""The thesis's two use cases, played out with random intercourse. Neither measures efficacy.

Each cycle adds its chance of conception, so pregnancies are expected ones. A year is followed to
the end of the cycle in which she conceives: later cycles count by the chance that she has not.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.evaluation.fertility.sums import Sums, ratio, with_interval
from luteal.evaluation.fertility.years import YEAR, Years
from luteal.ovulation.curves import given_ovulation

PERSON_YEARS = 4_000
"""Each distinct year is lived again, with other intercourse, until there are this many."""
THRESHOLDS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
CURVE, VIABLE = "wilcox-conception", 0.37
"""Only this share of cycles can conceive, however frequent intercourse is (Wilcox 1995)."""
ACTS_BY_AGE = ((25, 65), (80, 20))
"""A year (Twenge 2017)."""
ACTS_WHEN_TRYING = 6 * 12
USUAL_AGE = 30.0
CONTROL, ORACLE = "control", "true window"
SUMMED = ("pregnancies", "sex", "years", "cycles", "days", "fertile", "flagged", "caught")


class UseCases:
    def __init__(
        self, years: Years, names: Sequence[str], cautious: Mapping[str, float], seed: int
    ) -> None:
        """`names` are the estimators of `years`; some have a `cautious` threshold to try too."""
        self._years, self._names, self._cautious = years, names, cautious
        rng, count = np.random.default_rng(seed), len(years.key)
        self._repeats = -(-PERSON_YEARS // count)
        self._luck = rng.random((self._repeats, count * YEAR), np.float32)
        known = years.age[np.isfinite(years.age)]
        drawn = rng.choice(known if len(known) else [USUAL_AGE], count)
        self._age = np.where(np.isfinite(years.age), years.age, drawn)

        until = years.until_ovulation.ravel()
        actual = given_ovulation(until, CURVE)
        self._fertile = actual.p_fertile == 1
        self._starts = np.flatnonzero(years.opens_cycle)
        self._year, self._cycle = self._starts // YEAR, np.cumsum(years.opens_cycle) - 1
        self._opens_year = self._starts % YEAR == 0
        self._fertile_days = np.flatnonzero(self._fertile)
        self._fertile_luck = self._luck[:, self._fertile_days]
        self._log_escape = np.log1p(-actual.fertility[self._fertile_days] / VIABLE)
        # The year may end before its last cycle had a chance.
        self._had_chance = self._by_cycle((until <= 0) | np.isinf(until)) > 0
        people, self._person = np.unique(years.person, return_inverse=True)
        self._sums = Sums(len(people), seed)
        self._size = {
            "people": len(people),
            "distinct_years": count,
            "person_years": count * self._repeats,
        }

    def avoiding(self) -> pd.DataFrame:
        """Flagged days are days of abstinence; the control has none."""
        rate = np.repeat(np.interp(self._age, *ACTS_BY_AGE) / YEAR, YEAR)
        rows: list[dict[str, Any]] = []
        for plan, flagged in self._plans(control=False):
            of = self._live(("avoiding", len(rows)), rate * ~flagged, flagged)
            figures = {
                "pregnancies_per_100_years": 100 * YEAR * ratio(of["pregnancies"], of["days"]),
                "abstinence_days": YEAR * ratio(of["flagged"], of["days"]),
            }
            counts = {
                "correct_denials": of["caught"],
                "incorrect_denials": of["flagged"] - of["caught"],
            }
            rows.append(self._row(plan, of, figures, counts))
        return pd.DataFrame(rows)

    def conceiving(self) -> pd.DataFrame:
        """Intercourse is on flagged days alone; the control flags every day.

        What would fall on other days is `dropped`, as in the thesis, or `moved` to flagged ones.
        """
        rows: list[dict[str, Any]] = []
        for others in ("dropped", "moved"):
            for plan, flagged in self._plans(control=True):
                share = max(flagged.mean(), 1e-9) if others == "moved" else 1
                rate = ACTS_WHEN_TRYING / YEAR / share
                of = self._live(("conceiving", len(rows)), rate * flagged, flagged)
                figures = {
                    "cycles_to_conceive": ratio(of["cycles"], of["pregnancies"]),
                    "sex_per_cycle": ratio(of["sex"], of["cycles"]),
                }
                missed = of["fertile"] - of["caught"]
                counts = {
                    "correct_deferrals": of["days"] - of["flagged"] - missed,
                    "incorrect_deferrals": missed,
                }
                rows.append(self._row({"other_days": others, **plan}, of, figures, counts))
        return pd.DataFrame(rows)

    def _plans(self, *, control: bool) -> Iterator[tuple[dict[str, Any], Array]]:
        def plan(name: str, threshold: float = np.nan) -> dict[str, Any]:
            cautious = threshold == self._cautious.get(name)
            return {"estimator": name, "threshold": threshold, "cautious": cautious}

        yield plan(CONTROL), np.full(len(self._fertile), control)
        yield plan(ORACLE), self._fertile
        for index, name in enumerate(self._names):
            said = self._years.p_fertile[:, index].ravel()
            if ((said == 0) | (said == 1)).all():
                yield plan(name), said == 1
                continue
            for threshold in sorted({*THRESHOLDS, self._cautious.get(name, THRESHOLDS[0])}):
                yield plan(name, threshold), said >= threshold

    def _live(self, key: tuple[str, int], rate: Array, flagged: Array) -> dict[str, Array]:
        """Totals in each draw of people, given each day's chance of intercourse."""
        rate = rate.astype(np.float32)
        sex = np.add.reduceat(self._luck < rate, self._starts, axis=1, dtype=np.int16)
        risks = (self._fertile_luck < rate[self._fertile_days]) * self._log_escape
        cycle, count = self._cycle[self._fertile_days], len(self._starts)
        chance = -VIABLE * np.expm1([np.bincount(cycle, each, count) for each in risks])
        spared = np.log1p(-chance)
        before = spared.cumsum(1) - spared
        followed = np.exp(before - before[:, self._opens_year][:, self._year])

        days = (np.ones_like(flagged), self._fertile, flagged, flagged & self._fertile)
        certain = np.column_stack([self._opens_year, self._had_chance, *map(self._by_cycle, days)])
        values = [(followed * chance).sum(0), (followed * sex).sum(0)]
        values.append(certain * followed.sum(0)[:, None])
        self._sums.add(key, self._person[self._year], np.column_stack(values))
        return dict(zip(SUMMED, self._sums.drawn(key)[:, 0].T, strict=True))

    def _by_cycle(self, marked: Array) -> Array:
        return np.add.reduceat(marked, self._starts, dtype=np.int16)

    def _row(
        self,
        plan: dict[str, Any],
        of: dict[str, Array],
        figures: dict[str, Array],
        counts: dict[str, Array],
    ) -> dict[str, Any]:
        row = dict(plan)
        figures["pregnant_in_a_year"] = of["pregnancies"] / of["years"]
        for name, drawn in figures.items():
            row |= with_interval(name, drawn)
        counts = {"pregnancies": of["pregnancies"], "sex": of["sex"], **counts}
        counts |= {"days_followed": of["days"], "cycles_followed": of["cycles"]}
        return row | {name: drawn[0] for name, drawn in counts.items()} | self._size
