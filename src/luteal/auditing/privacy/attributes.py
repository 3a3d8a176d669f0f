"""Attribute inference: match a little that is known of her to a record, and copy the rest."""

import math
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from luteal.auditing.privacy import measures
from luteal.auditing.privacy.futures import (
    LATER_CYCLES,
    PROMPT_CYCLES,
    Futures,
    end_of,
    up_to,
    with_later_cycles,
)
from luteal.auditing.privacy.people import Groups
from luteal.cohort.schema import PERIOD, Array
from luteal.events.tokens import FIRST_PROMPT, Timelines
from luteal.events.vocabulary import Vocabulary

KNOWN_SHARE = 0.05
"""Of the symptoms, commonest first."""


class Records(NamedTuple):
    """A row of yes or no per person."""

    known: Array
    """Her demographics, and the common symptoms of her first three cycles."""
    sensitive: Array
    """The other symptoms, in the three cycles after those."""


class Attributes:
    """Which tokens the attacker knows, and which she is after."""

    def __init__(self, vocabulary: Vocabulary, training: Timelines) -> None:
        self.size = len(vocabulary)
        symptoms = vocabulary.first_item + np.flatnonzero(
            [item.category != PERIOD for item in vocabulary.items]
        )
        users = (up_to(training, PROMPT_CYCLES).token_counts(self.size) > 0).sum(0)
        ranked = symptoms[np.argsort(-users[symptoms], kind="stable")]
        self.common, self.sensitive = np.split(ranked, [math.ceil(KNOWN_SHARE * len(ranked))])
        self.known = np.append(np.arange(FIRST_PROMPT, vocabulary.first_item), self.common)

    def of(self, timelines: Timelines) -> Records:
        early = up_to(timelines, PROMPT_CYCLES).token_counts(self.size)
        later = up_to(timelines, PROMPT_CYCLES + LATER_CYCLES).token_counts(
            self.size, start=end_of(timelines, PROMPT_CYCLES)
        )
        return Records(np.sign(early[:, self.known]), later[:, self.sensitive] > 0)

    def of_targets(self, timelines: Timelines) -> Records:
        """Only those with something to infer."""
        records = self.of(timelines)
        return Records(*(part[records.sensitive.any(1)] for part in records))


def attribute_attacks(
    vocabulary: Vocabulary,
    groups: Groups,
    futures: tuple[Futures, Futures],
    synthetic: Timelines,
    rng: np.random.Generator,
) -> dict[str, Any]:
    """Against the shared cohort, and against the targets' own continuations as in the paper."""
    attributes = Attributes(vocabulary, groups.members)
    strangers = attributes.of(with_later_cycles(groups.reference))

    def attack(targets: list[Timelines], pools: list[Timelines]) -> dict[str, Any] | None:
        members, non_members = map(attributes.of_targets, targets)
        pool = Records(*map(np.concatenate, zip(*map(attributes.of, pools), strict=True)))
        comparable = measures.can_compare(members.known, non_members.known)
        if not (comparable and len(pool.known) and strangers.sensitive.any()):
            return None
        order = rng.permutation(len(pool.known))  # so that a tie favours neither group
        pool = Records(*(part[order] for part in pool))
        scores = {
            "members": _copy_from(pool, members),
            "non_members": _copy_from(pool, non_members),
            "real_neighbour": _copy_from(strangers, non_members),
            "guess": overlap(_best_guess(strangers.sensitive), non_members.sensitive),
        }
        return {
            "known_symptoms": len(attributes.common),
            "sensitive_symptoms": len(attributes.sensitive),
            "f1_gap": measures.mean_gap(scores["members"]["f1"], scores["non_members"]["f1"], rng),
        } | {
            name: {"people": len(score["f1"])}
            | {figure: measures.mean(values, rng) for figure, values in score.items()}
            for name, score in scores.items()
        }

    everyone = [with_later_cycles(group) for group in (groups.members, groups.non_members)]
    return {
        "attributes_from_cohort": attack(everyone, [with_later_cycles(synthetic)]),
        "attributes_from_continuations": attack(
            [group.real for group in futures], [group.generated for group in futures]
        ),
    }


def overlap(guessed: Array, truth: Array) -> dict[str, Array]:
    """Each person's precision, recall and F1."""
    right, said, true = (guessed & truth).sum(-1), guessed.sum(-1), truth.sum(-1)
    return {
        "precision": right / np.maximum(said, 1),
        "recall": right / true,
        "f1": 2 * right / (said + true),
    }


def _copy_from(pool: Records, targets: Records) -> dict[str, Array]:
    match = pairwise_distances_argmin(targets.known, pool.known)
    return overlap(pool.sensitive[match], targets.sensitive)


def _best_guess(sensitive: Array) -> Array:
    """The commonest symptoms, as many as score best: the attacker who looks at no record."""
    sensitive = sensitive[sensitive.any(1)]
    users = sensitive.sum(0)
    guesses = (users >= fewest for fewest in np.unique(users))
    return max(guesses, key=lambda guess: overlap(guess, sensitive)["f1"].mean())
