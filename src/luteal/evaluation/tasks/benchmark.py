"""Every strategy on every task, in each setting of a plan."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Cohort
from luteal.cohort.schema import Array
from luteal.cohort.split import SMALL_COHORT
from luteal.errors import require
from luteal.evaluation.people import FOLDS, fold_of
from luteal.evaluation.tasks import baselines, probes
from luteal.evaluation.tasks.fine_tuning import fine_tuned
from luteal.evaluation.tasks.histories import Histories, Problem, outcomes
from luteal.evaluation.tasks.metrics import compare
from luteal.evaluation.tasks.plan import Plan, Setting
from luteal.evaluation.tasks.task import CycleLogs, Task
from luteal.evaluation.tasks.zero_shot import ZeroShot
from luteal.events.model import EventModel
from luteal.progress import log
from luteal.stats.sampling import at_most, gather

Strategy = Callable[[Problem], Array | None]
"""None where it does not apply."""

STRATEGIES: dict[str, Strategy] = {
    "constant": baselines.constant,
    "her mean": baselines.her_mean,
    "her median": baselines.her_median,
    "her commonest": baselines.her_commonest,
    "gradient boosting": baselines.boosting,
    "counts": probes.counts,
    "frozen": probes.frozen,
    "PCA": probes.reduced,
}
FINE_TUNED, ZERO_SHOT = "fine-tuned", "zero-shot"
FEWEST_LABELS, FEWEST_OF_A_CLASS = 20, 5


class TaskResults(NamedTuple):
    table: pd.DataFrame
    """A row per task, setting, strategy and metric."""
    skipped: dict[str, str]
    """Why, by the task's name."""
    cross_validated: bool


def benchmark(
    model: EventModel,
    cohort: Cohort,
    people: Iterable[str],
    tasks: Sequence[Task],
    plan: Plan,
    seed: int = 0,
) -> TaskResults:
    """A fifth of `people` are tested and the rest give labels; under 1,000, each fifth in turn."""
    require(len({task.name for task in tasks}) == len(tasks), "give each task a name of its own")
    shard = gather(cohort, at_most(plan.most_people, people, seed))
    logs = CycleLogs(shard)
    truth = {task.name: task.labels(logs) for task in tasks}
    tested_folds = range(FOLDS if len(shard) < SMALL_COHORT else 1)
    tables, skipped = [], {}
    for history in dict.fromkeys(setting.history for setting in plan.settings()):
        settings = [setting for setting in plan.settings() if setting.history == history]
        histories = Histories.after(history, shard, model)
        fold = fold_of(shard.ids(histories.person), seed)
        tested = np.isin(fold, tested_folds)
        horizons = sorted({setting.horizon for setting in settings})
        zero_shot = ZeroShot(
            histories, np.flatnonzero(tested), tasks, horizons, plan.rollouts, seed
        )
        for setting in settings:
            log.info(
                "Tasks on %d people: %d cycles of history, %d ahead, at most %d labels.",
                len(histories.person),
                history,
                setting.horizon,
                min(setting.labels, len(histories.person)),
            )
            strategies = dict(STRATEGIES)
            if plan.thorough or setting == plan.main:
                strategies[FINE_TUNED] = fine_tuned
            if plan.thorough or history == plan.main.history:
                strategies[ZERO_SHOT] = zero_shot
            for task in (task for task in tasks if task.name not in skipped):
                labels = outcomes(
                    truth[task.name],
                    logs.cycles,
                    histories.person,
                    histories.start,
                    setting.horizon,
                )
                if reason := _unsupported(task, labels, fold, tested_folds):
                    if setting == plan.main:
                        skipped[task.name] = reason
                    continue
                trial = _Trial(task, histories, setting, labels, fold, tested_folds, seed)
                if trial.repeats_another_size(plan):
                    continue
                tables.append(trial.run(strategies, plan))
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    return TaskResults(table, skipped, len(tested_folds) > 1)


def _unsupported(task: Task, labels: Array, fold: Array, tested_folds: range) -> str | None:
    known = ~np.isnan(labels)
    tested = labels[known & np.isin(fold, tested_folds)]
    fewest_to_learn = min((known & (fold != index)).sum() for index in tested_folds)
    if len(tested) < FEWEST_LABELS or fewest_to_learn < FEWEST_LABELS / 2:
        who = "Too few people have" if known.any() else "Nobody has"
        return f"{who} a cycle to score, which takes {task.needs}."
    if len(tested) - np.unique(tested, return_counts=True)[1].max() < FEWEST_OF_A_CLASS:
        return (
            "The answer is the same for all or nearly all people, so there is nothing to predict. "
            f"The task uses {task.needs}."
        )
    return None


class _Trial(NamedTuple):
    """One task in one setting."""

    task: Task
    histories: Histories
    setting: Setting
    labels: Array
    fold: Array
    tested_folds: range
    seed: int

    def splits(self) -> Iterator[tuple[Array, Array]]:
        """Who may give a label, and who is tested."""
        known = ~np.isnan(self.labels)
        for index in self.tested_folds:
            if (test := known & (self.fold == index)).any():
                yield np.flatnonzero(known & ~test), np.flatnonzero(test)

    def repeats_another_size(self, plan: Plan) -> bool:
        """Whether the main size, or a smaller one, already takes every label there is."""
        most = max(len(pool) for pool, _ in self.splits())
        size = self.setting.labels
        enough = [other for other in (plan.main.labels, *sorted(plan.sizes)) if other >= most]
        return size >= most and size != enough[0]

    def run(self, strategies: Mapping[str, Strategy], plan: Plan) -> pd.DataFrame:
        pools, tests = zip(*self.splits(), strict=True)
        sizes = [min(len(pool), self.setting.labels) for pool in pools]
        repeats = plan.repeats if self.setting.labels < max(map(len, pools)) else 1
        answers = {}
        for name, strategy in strategies.items():
            once = name == FINE_TUNED and not plan.thorough
            found = [self._answers(strategy, repeat) for repeat in range(1 if once else repeats)]
            if complete := [each for each in found if each is not None]:
                answers[name] = complete
        tested = np.concatenate(tests)
        about = {
            "task": self.task.name,
            **self.setting._asdict(),
            "labels_used": round(float(np.mean(sizes))),
            "people_tested": len(tested),
        }
        table = compare(self.labels[tested], self.fold[tested], answers, self.seed)
        return table.assign(**about)[[*about, *table]]

    def _answers(self, strategy: Strategy, repeat: int) -> Array | None:
        rng, parts = np.random.default_rng([self.seed, repeat]), []
        for pool, test in self.splits():
            train = rng.permutation(pool)[: self.setting.labels]
            horizon, seed = self.setting.horizon, int(rng.integers(1 << 31))
            answer = strategy(
                Problem(self.task, self.histories, horizon, train, self.labels[train], test, seed)
            )
            if answer is None:
                return None
            parts.append(answer)
        return np.concatenate(parts)
