"""Membership attacks that measure how near a person is to other records."""

from typing import Any

import numpy as np
from sklearn import metrics

from luteal.auditing.privacy.measures import can_compare, membership_figures
from luteal.auditing.privacy.people import Groups
from luteal.cohort.schema import Array
from luteal.events.tokens import Timelines

TARGETS = 6_000
PAPER_TARGETS, PAPER_RUNS, PAPER_THRESHOLD = 2_000, 100, 5.0


def nearest_distance(targets: Array, pool: Array) -> Array:
    return metrics.pairwise_distances_argmin_min(targets, pool)[1]


def distance_attack(
    groups: Groups, synthetic: Timelines, size: int, rng: np.random.Generator
) -> dict[str, Any] | None:
    """A member is suspected when a synthetic person is nearer to her than any real stranger is.

    Raw distance would only find short histories, which are near to something in any cohort.
    """
    if not can_compare(groups.members, groups.non_members, groups.reference) or not len(synthetic):
        return None
    # Roots give a rare token the say that a frequent one has.
    members, non_members, shared, strangers = (
        np.sqrt(timelines.token_counts(size))
        for timelines in (*groups.targets(TARGETS), synthetic, groups.reference)
    )
    scores = (
        (1 + nearest_distance(targets, strangers)) / (1 + nearest_distance(targets, shared))
        for targets in (members, non_members)
    )
    return membership_figures(next(scores), next(scores), rng) | {"synthetic": len(synthetic)}


def paper_attack(groups: Groups, size: int, rng: np.random.Generator) -> dict[str, Any] | None:
    """The paper's: distance to other real training people. No model can move it off chance."""
    if not can_compare(groups.members, groups.non_members):
        return None
    members, non_members = (t.token_counts(size) for t in (groups.members, groups.non_members))
    each = min(PAPER_TARGETS, len(members) // 2, len(non_members))
    neighbours = members[each:]
    distances = [nearest_distance(group[:each], neighbours) for group in (members, non_members)]
    is_member = np.repeat([True, False], each // 2)
    runs = []
    for _ in range(PAPER_RUNS):
        distance = np.concatenate([rng.choice(d, each // 2, replace=False) for d in distances])
        called = distance < PAPER_THRESHOLD
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            is_member, called, average="binary", zero_division=0
        )
        area = metrics.roc_auc_score(is_member, -distance)
        runs.append([np.mean(called == is_member), precision, recall, f1, area])
    names = ("accuracy", "precision", "recall", "f1", "auc")
    return {
        "runs": PAPER_RUNS,
        "targets_per_run": len(is_member),
        "neighbours": len(neighbours),
        "threshold": PAPER_THRESHOLD,
    } | {
        name: {"mean": float(values.mean()), "sd": float(values.std())}
        for name, values in zip(names, np.transpose(runs), strict=True)
    }
