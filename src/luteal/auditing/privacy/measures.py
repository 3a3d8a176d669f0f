"""How far members stand out from non-members, each figure with a 95% interval."""

from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.metrics import auc, roc_curve

from luteal.cohort.schema import Array
from luteal.stats.bootstrap import Interval, bootstrap

FEWEST_TO_COMPARE = 20
"""In each group. Below it, a bootstrap interval is too narrow to be believed."""
DRAWS = 500
LOW_FALSE_POSITIVES = 0.01
CURVE_POINTS = np.geomspace(0.001, 1, 46)


def can_compare(*groups: Any) -> bool:
    return all(len(group) >= FEWEST_TO_COMPARE for group in groups)


def membership_figures(
    members: Array, non_members: Array, rng: np.random.Generator
) -> dict[str, Any]:
    """What an attacker achieves who calls the people with the highest scores members."""
    scores = np.concatenate([members, non_members])
    is_member = np.arange(len(scores)) < len(members)

    def curve(ours: Array, theirs: Array) -> tuple[Array, Array]:
        rows = np.concatenate([ours, len(members) + theirs])
        return roc_curve(is_member[rows], scores[rows], drop_intermediate=False)[:2]

    def figures(ours: Array, theirs: Array) -> list[float]:
        false, true = curve(ours, theirs)
        return [auc(false, true), true[false <= LOW_FALSE_POSITIVES][-1]]

    both = bootstrap(figures, len(members), len(non_members), draws=DRAWS, seed=rng)
    area, found = (Interval(*parts).to_json() for parts in zip(*both, strict=True))
    false, true = curve(np.arange(len(members)), np.arange(len(non_members)))
    return {
        "members": len(members),
        "non_members": len(non_members),
        "auc": area,
        "tpr_at_1pct_fpr": found,
        "roc": {
            "fpr": CURVE_POINTS.round(5).tolist(),
            "tpr": true[np.searchsorted(false, CURVE_POINTS, side="right") - 1].round(5).tolist(),
        },
    }


def mean(values: Array, rng: np.random.Generator) -> dict[str, Any]:
    return bootstrap(lambda rows: values[rows].mean(), len(values), draws=DRAWS, seed=rng).to_json()


def mean_gap(members: Array, non_members: Array, rng: np.random.Generator) -> dict[str, Any]:
    def gap(ours: Array, theirs: Array) -> float:
        return members[ours].mean() - non_members[theirs].mean()

    return bootstrap(gap, len(members), len(non_members), draws=DRAWS, seed=rng).to_json()


def rate(hits: Array) -> Interval:
    """Wilson's interval: a bootstrap would give no width at all to a rate of zero."""
    test = binomtest(int(hits.sum()), len(hits))
    return Interval(test.statistic, *test.proportion_ci(method="wilson"))


def rate_gap(members: Array, non_members: Array) -> dict[str, Any]:
    """Newcombe's interval for the difference of two rates."""
    ours, theirs = rate(members), rate(non_members)
    gap = ours.value - theirs.value
    return Interval(
        gap,
        gap - np.hypot(ours.value - ours.low, theirs.high - theirs.value),
        gap + np.hypot(ours.high - ours.value, theirs.value - theirs.low),
    ).to_json()
