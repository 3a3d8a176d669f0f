"""The groups that the attacks compare: alike in everything but having been trained on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from luteal.cohort import Cohort, ragged
from luteal.cohort.schema import Array
from luteal.cohort.split import TEST, TRAIN, VALIDATION, split_of
from luteal.events.codec import encode
from luteal.events.corpus import has_enough, says_anything, tokenise
from luteal.events.model import EventModel
from luteal.events.objective import NextEventTask
from luteal.events.store import fetch, store
from luteal.events.tokens import STEP, Timelines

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
    stored, part = _tokens_of_everyone(model, cohort)
    training, test, validation = (np.flatnonzero(part == it) for it in (TRAIN, TEST, VALIDATION))
    members, non_members, known = training, test, True
    if not record.get("privacy") and len(training) and len(test):
        task = _task(model, stored.lengths[training])
        share = record["kept_step"] / task.steps_per_epoch
        if share < 1:
            known = task.order == record["batches"]["order"]
            members = training[task.people_seen(record["kept_step"])]
            # A long history has more windows, so was likelier to be reached. Select alike.
            windows = _task(model, stored.lengths[test]).windows["person"]
            non_members = test[np.unique(windows[rng.random(len(windows)) < share])]
    return Groups(
        fetch(stored, rng.permutation(members)[:MOST_MEMBERS]),
        fetch(stored, rng.permutation(non_members)[:MOST_OTHERS]),
        fetch(stored, rng.permutation(validation)[:MOST_OTHERS]),
        len(members),
        len(non_members),
        known,
    )


def synthetic_sample(model: EventModel, synthetic: Cohort, rng: np.random.Generator) -> Timelines:
    everyone = store(tokenise(synthetic.shards(), model.vocabulary))
    return fetch(everyone, rng.permutation(len(everyone))[:MOST_SYNTHETIC])


def first(timelines: Timelines, most: int) -> Timelines:
    return timelines.take(np.arange(min(most, len(timelines))))


def _tokens_of_everyone(model: EventModel, cohort: Cohort) -> tuple[Timelines, Array]:
    """Of those who meet the model's rules for training, each with her part of the split."""
    parts = []

    def timelines() -> Iterator[Timelines]:
        for shard in cohort.shards():
            shard = shard.keep_people(has_enough(shard, model.training["min_cycles"]))
            theirs = encode(shard, model.vocabulary)
            part = split_of(shard.users["user_id"].tolist(), model.training["fold"])
            parts.append(np.where(says_anything(theirs), part, ""))
            yield theirs

    return store(timelines()), np.concatenate(parts)


def _task(model: EventModel, lengths: Array) -> NextEventTask:
    """Who is in which batch depends on the histories' lengths alone."""
    blank = Timelines(np.zeros(0, STEP), ragged.offsets_of(lengths))
    return NextEventTask(
        blank,
        replace(blank, offsets=blank.offsets[:2]),
        context=model.network.shape.context,
        batch_tokens=model.training["batches"]["tokens"],
        seed=model.training["seed"],
    )
