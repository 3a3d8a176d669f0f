"""Answers without labels: sample her future many times, and label it as a real one would be."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.evaluation.tasks.histories import Histories, Problem, outcomes
from luteal.evaluation.tasks.task import CycleLogs, Task
from luteal.events.codec import decode
from luteal.events.sampler import Limits, sample
from luteal.progress import progress

FUTURES_AT_ONCE = 20_000
MOST_TOKENS_A_CYCLE = 2_000


@dataclass(frozen=True)
class ZeroShot:
    """One set of futures for these `rows` of the histories serves every task and horizon."""

    histories: Histories
    rows: Array
    tasks: Sequence[Task]
    horizons: Sequence[int]
    rollouts: int
    seed: int

    def __call__(self, problem: Problem) -> Array | None:
        """The median or the class shares of her futures that have a label; else, of everyone's."""
        labels = self._labels[problem.task.name, problem.horizon]
        if np.isnan(labels).all():
            return None
        hers = labels[np.searchsorted(self.rows, problem.test)]
        if not problem.task.classes:
            return pd.DataFrame(hers).median(axis=1).fillna(np.nanmedian(labels)).to_numpy()
        classes = np.arange(len(problem.task.classes))
        usual = (labels[..., None] == classes).sum((0, 1))
        counts = (hers[..., None] == classes).sum(1) + usual / usual.sum()
        return counts / counts.sum(1, keepdims=True)

    @cached_property
    def _labels(self) -> dict[tuple[str, int], Array]:
        """[rows, rollouts] for each task and horizon."""
        rng, parts = np.random.default_rng(self.seed), defaultdict(list)
        groups = np.array_split(self.rows, -(-len(self.rows) * self.rollouts // FUTURES_AT_ONCE))
        with progress("Sampling futures") as report:
            for done, rows in enumerate(filter(len, groups), 1):
                logs = self._futures(rows, rng)
                start = self.histories.start[rows].repeat(self.rollouts)
                for task in self.tasks:
                    labels = task.labels(logs)
                    for horizon in self.horizons:
                        found = outcomes(labels, logs.cycles, np.arange(len(start)), start, horizon)
                        parts[task.name, horizon].append(found.reshape(len(rows), -1))
                report(done / len(groups), "")
        return {key: np.concatenate(found) for key, found in parts.items()}

    def _futures(self, rows: Array, rng: np.random.Generator) -> CycleLogs:
        model, cycles = self.histories.model, max(self.horizons)
        prompts = self.histories.prompts.take(rows)
        limits = Limits(new_cycles=cycles, new_tokens=cycles * MOST_TOKENS_A_CYCLE)
        futures = sample(model.network, prompts, rng, rollouts=self.rollouts, limits=limits)
        first_day = (self.histories.start[rows] - prompts.days).repeat(self.rollouts)
        users = self.histories.shard.users.iloc[rows.repeat(self.rollouts)]
        users = users.assign(user_id=np.arange(len(users)).astype(str))
        return CycleLogs(decode(futures, model.vocabulary, users, first_day))
