"""The groups that the attacks compare: alike in everything but having been trained on."""

from dataclasses import dataclass

import numpy as np

from luteal.cohort import Cohort
from luteal.cohort.schema import Array
from luteal.events.corpus import people_in, tokenise
from luteal.events.model import EventModel
from luteal.events.objective import NextEventTask
from luteal.events.store import store
from luteal.events.tokens import Timelines
from luteal.stats.split import TEST, TRAIN, VALIDATION

MOST_MEMBERS = 12_000
MOST_OTHERS = 6_000
MOST_SYNTHETIC = 50_000


@dataclass(frozen=True)
class Groups:
    """Samples in random order, so that the first few of each are a sample too."""

    members: Timelines
    non_members: Timelines
    reference: Timelines
    """Validation people: what an attacker knows of the population without the model."""
    member_count: int
    non_member_count: int
    members_known: bool
    """False when the run ended within an epoch and its batches cannot be replayed."""

    def targets(self, most: int) -> tuple[Timelines, Timelines]:
        return first(self.members, most), first(self.non_members, most)


def find_groups(model: EventModel, cohort: Cohort, rng: np.random.Generator) -> Groups:
    record = model.training
    training, test, validation = (
        store(
            tokenise(
                people_in(cohort, part, record["fold"], record["min_cycles"]), model.vocabulary
            )
        )
        for part in (TRAIN, TEST, VALIDATION)
    )
    members, non_members, known = np.arange(len(training)), np.arange(len(test)), True
    if not record.get("privacy") and len(training) and len(test):
        task = _task(model, training)
        share = record["kept_step"] / task.steps_per_epoch
        if share < 1:
            known = task.order == record["batches"]["order"]
            members = task.people_seen(record["kept_step"])
            # A long history has more windows, so was likelier to be reached. Select alike.
            windows = _task(model, test).windows["person"]
            non_members = np.unique(windows[rng.random(len(windows)) < share])
    return Groups(
        training.take(rng.permutation(members)[:MOST_MEMBERS]),
        test.take(rng.permutation(non_members)[:MOST_OTHERS]),
        validation.take(rng.permutation(len(validation))[:MOST_OTHERS]),
        len(members),
        len(non_members),
        known,
    )


def synthetic_sample(model: EventModel, synthetic: Cohort, rng: np.random.Generator) -> Timelines:
    everyone = store(tokenise(synthetic.shards(), model.vocabulary))
    return everyone.take(rng.permutation(len(everyone))[:MOST_SYNTHETIC])


def first(timelines: Timelines, most: int) -> Timelines:
    return timelines.take(np.arange(min(most, len(timelines))))


def token_counts(timelines: Timelines, size: int, start: Array | int = 0) -> Array:
    """A row per person: how often she has each token, from her step `start` on."""
    person = np.repeat(np.arange(len(timelines)), timelines.lengths)
    counted = np.arange(len(person)) >= (timelines.offsets[:-1] + start)[person]
    cells = (person * size + timelines.steps["token"])[counted]
    return np.bincount(cells, minlength=len(timelines) * size).reshape(-1, size).astype(np.float32)


def _task(model: EventModel, timelines: Timelines) -> NextEventTask:
    return NextEventTask(
        timelines,
        first(timelines, 1),
        context=model.network.shape.context,
        batch_tokens=model.training["batches"]["tokens"],
        seed=model.training["seed"],
    )
