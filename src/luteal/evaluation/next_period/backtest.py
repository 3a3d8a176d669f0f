"""Forecast every cycle from what was known on each of its days, and score the forecasts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.schema import Array
from luteal.cohort.split import SMALL_COHORT
from luteal.cycle import find_cycles
from luteal.errors import LutealError, require
from luteal.evaluation.next_period.baselines import FEWEST_PEOPLE, Examples, fit_baselines
from luteal.evaluation.next_period.forecaster import LAST_DAY, Forecaster, Question
from luteal.evaluation.next_period.scores import groups, score
from luteal.evaluation.people import FOLDS, earlier_cycles, fold_of, snapshots
from luteal.progress import counting
from luteal.stats.sampling import at_most, full_shards, gather

MOST_TRAINING_PEOPLE = 2_000
CYCLES_AT_ONCE, DAILY_CYCLES_AT_ONCE = 4_000, 150


class TooFewCycles(LutealError):
    """The cohort cannot support a backtest."""


def backtest(
    forecasters: Mapping[str, Forecaster],
    cohort: Cohort,
    people: Iterable[str] | None = None,
    *,
    min_cycles: int = 3,
    followed: float = 1.0,
    hide: float = 0.0,
    masks: int = 20,
    seed: int = 0,
) -> pd.DataFrame:
    """A row per forecaster, cycle and day, for these forecasters and all the baselines.

    Baselines learn from the people who are not scored. With fewer than 1,000 of those, they are
    cross-fitted by person over the whole cohort.

    Args:
        people: The ids of those to score; by default everyone.
        min_cycles: A target is a complete cycle after at least this many of hers.
        followed: The share of targets forecast on every day. The rest are on day 0 alone.
        hide: The chance that each period before the target's own is taken out of the log.
            Scores are then means over `masks` draws, and baselines learn from such logs too.
    """
    require(min_cycles >= 0, f"min cycles is {min_cycles}; give 0 or more")
    require(0 <= followed <= 1, f"followed is {followed}; give a share from 0 to 1")
    require(0 <= hide < 1 and masks > 0, "hide takes a share below 1, and masks 1 or more")
    everyone = cohort.users["user_id"]
    scored = everyone if people is None else everyone[everyone.isin(list(people))]
    run = _Run(min_cycles, followed, hide, masks if hide else 1, np.random.default_rng(seed))
    parts: list[pd.DataFrame] = []
    with counting("Backtest", len(scored)) as count:
        for training, testing in _splits(everyone, scored, seed):
            learned = gather(cohort, at_most(MOST_TRAINING_PEOPLE, training, seed))
            taking_part = {**forecasters, **fit_baselines(run.examples(learned))}
            for shard in full_shards(cohort.select(testing)):
                parts += run.scores(taking_part, shard)
                count(len(shard))
    if not parts:
        raise TooFewCycles(f"nobody to score has a complete cycle after {min_cycles} earlier ones")
    return pd.concat(parts, ignore_index=True)


def is_cross_fitted(cohort_size: int, scored: int) -> bool:
    return cohort_size - scored < SMALL_COHORT


def _splits(
    everyone: pd.Series, scored: pd.Series, seed: int
) -> Iterator[tuple[pd.Series, pd.Series]]:
    if not is_cross_fitted(len(everyone), len(scored)):
        yield everyone.drop(scored.index), scored
        return
    fold = fold_of(scored, seed)
    for testing in filter(len, (scored[fold == index] for index in range(FOLDS))):
        yield everyone.drop(testing.index), testing


@dataclass(frozen=True)
class _Run:
    min_cycles: int
    followed: float
    hide: float
    masks: int
    rng: np.random.Generator

    def examples(self, shard: Shard) -> Examples:
        person, start, length = self._targets(shard)
        if len(np.unique(person)) < FEWEST_PEOPLE:
            raise TooFewCycles(
                f"too few people have a complete cycle after {self.min_cycles} earlier ones to "
                "fit the baselines; bring a larger cohort, or lower --min-cycles"
            )
        known = self._masked(snapshots(shard, person, start), start)
        return Examples(Question(known, start).past, length, person)

    def scores(self, forecasters: Mapping[str, Forecaster], shard: Shard) -> Iterator[pd.DataFrame]:
        targets = self._targets(shard)
        at_once = int(1 / max(self.followed / DAILY_CYCLES_AT_ONCE, 1 / CYCLES_AT_ONCE))
        for first in range(0, len(targets[0]), at_once):
            person, start, length = (column[first : first + at_once] for column in targets)
            followed = self.rng.random(len(person)) < self.followed
            days = np.where(followed, np.minimum(length, LAST_DAY + 1), 1)
            whole = snapshots(shard, person, start + days - 1)
            target, day = ragged.expand(days)
            today, truth = start[target] + day, length[target] - day
            totals: dict[str, pd.DataFrame] = {}
            for _ in range(self.masks):
                question = Question(snapshots(self._masked(whole, start), target, today), today)
                for name, forecaster in forecasters.items():
                    totals[name] = totals.get(name, 0) + score(forecaster(question), truth)
            about = groups(Question(snapshots(shard, person, start), start).past).assign(
                user_id=shard.ids(person), start=start, length=length, followed=followed
            )
            about = about.iloc[target].reset_index(drop=True).assign(day=day)
            for name, total in totals.items():
                yield about.assign(forecaster=name).join(total / self.masks)

    def _targets(self, shard: Shard) -> tuple[Array, Array, Array]:
        cycles = find_cycles(shard)
        enough = earlier_cycles(cycles.person, cycles.complete) >= self.min_cycles
        target = cycles.complete & enough
        return cycles.person[target], cycles.start[target], cycles.length[target].astype(np.int64)

    def _masked(self, shard: Shard, kept_from: Array) -> Shard:
        if not self.hide:
            return shard
        cycles = find_cycles(shard)
        drawn = self.rng.random(len(cycles.start)) < self.hide
        hidden = np.append(drawn & (cycles.start < kept_from[cycles.person]), False)
        return shard.keep_events(
            ~(shard.bleeding & hidden[cycles.containing(shard.person, shard.day)])
        )
