"""Everything a strategy may know: people's logs up to the eve of a period, and its date."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import UNSPECIFIED_FLOW, Array
from luteal.cycle import Cycles, find_cycles
from luteal.evaluation.past import Past
from luteal.evaluation.people import earlier_cycles, snapshots
from luteal.evaluation.tasks.standard import TASKS
from luteal.evaluation.tasks.task import CycleLogs, Task
from luteal.events.codec import encode
from luteal.events.model import EventModel
from luteal.events.readout import read_out
from luteal.events.tokens import Timelines

MOST_CATEGORIES = 30


@dataclass(frozen=True)
class Histories:
    model: EventModel
    shard: Shard
    """Ends with one entry on `start`, a bleed of unspecified flow."""
    start: Array
    person: Array
    """Each one's row in the shard that these were cut from."""

    @classmethod
    def after(cls, count: int, shard: Shard, model: EventModel) -> "Histories":
        """Of everyone who has `count` complete cycles, those first ones."""
        cycles = find_cycles(shard)
        earlier = earlier_cycles(cycles.person, cycles.complete)
        coming = (earlier == count) & ragged.run_starts(cycles.person, earlier)
        person, start = cycles.person[coming], cycles.start[coming]
        # Cut before tokenising: the paper's birth-control flag reads whatever it is given.
        eve = snapshots(shard, person, start - 1)
        used, item = np.unique(eve.item, return_inverse=True)
        opened = Shard.build(
            eve.users,
            [*(eve.items[index] for index in used), UNSPECIFIED_FLOW],
            np.append(eve.person, np.arange(len(eve))),
            np.append(eve.day, start),
            np.append(item, np.full(len(eve), len(used))),
            spans=eve.spans,
        )
        return cls(model, opened, start, person)

    @cached_property
    def prompts(self) -> Timelines:
        """Up to the CS of the coming cycle, without the stand-in bleed and END."""
        timelines = encode(self.shard, self.model.vocabulary)
        return timelines.take(np.arange(len(timelines)), timelines.lengths - 2)

    @cached_property
    def token_counts(self) -> Array:
        return self.prompts.token_counts(len(self.model.vocabulary))

    @cached_property
    def embeddings(self) -> Array:
        return read_out(self.model.network, self.prompts)[0].cpu().numpy()

    @cached_property
    def handmade(self) -> Array:
        """Her record on the six tasks, and how many days a cycle she logs each category."""
        categories = np.array([item.category for item in self.shard.items])
        rates = [
            self._past(self._logs.days_with(name)).mean() for name in self._commonest(categories)
        ]
        records = [self.past(task) for task in TASKS]
        return np.column_stack(
            [
                *rates,
                *(past.mean() for past in records),
                *(past.values[:, 0] for past in records),
                self._past(self._logs.period_length).mean(),
            ]
        )

    def past(self, task: Task) -> Past:
        """Her labels in the cycles so far."""
        return self._past(task.labels(self._logs))

    def _past(self, values: Array) -> Past:
        return Past.of(self.shard, self.start - 1, self._logs.cycles, values)

    def _commonest(self, categories: Array) -> list[str]:
        names, category = np.unique(categories, return_inverse=True)
        entries = np.bincount(category[self.shard.item], minlength=len(names))
        return sorted(names[np.argsort(-entries, kind="stable")[:MOST_CATEGORIES]])

    @cached_property
    def _logs(self) -> CycleLogs:
        return CycleLogs(self.shard)


class Problem(NamedTuple):
    """What a strategy is asked. It answers each `test` row with a number, or a chance per class."""

    task: Task
    histories: Histories
    horizon: int
    train: Array
    labels: Array
    """Of the `train` rows."""
    test: Array
    seed: int


def outcomes(labels: Array, cycles: Cycles, person: Array, start: Array, horizon: int) -> Array:
    """Each person's label `horizon` cycles on, where the one that begins on `start` is 1."""
    target = np.minimum(cycles.containing(person, start) + horizon - 1, len(labels))
    is_hers = np.append(cycles.person, -1)[target] == person
    return np.where(is_hers, np.append(labels, np.nan)[target], np.nan)
