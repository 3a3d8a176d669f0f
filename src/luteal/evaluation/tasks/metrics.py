"""The paper's metrics, for many weightings of the test people at once."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.stats.bootstrap import DRAWS, draw_counts, percentile_range

REFERENCES = {"counts": "counts", "boosting": "gradient boosting"}
"""Every strategy is also given as its paired difference from these."""


def metrics(labels: Array, folds: Array, answers: Array, weights: Array) -> dict[str, Array]:
    """A value per row of `weights`. Classes that a row does not hold are left out of its means."""
    total = weights.sum(1)
    if answers.ndim == 1:
        errors = answers - labels
        return {
            "mae": weights @ np.abs(errors) / total,
            "rmse": np.sqrt(weights @ errors**2 / total),
        }
    classes = np.arange(answers.shape[1])
    truth, guess = labels[:, None] == classes, answers.argmax(1)[:, None] == classes
    right = weights @ (truth & guess)
    with np.errstate(invalid="ignore"):
        areas = [
            _auc(truth[:, k], folds, answers[:, k], weights) for k in classes[len(classes) == 2 :]
        ]
        return {
            "auc": _mean_of_known(np.column_stack(areas)),
            "macro_f1": _mean_of_known(2 * right / (weights @ truth + weights @ guess)),
            "micro_f1": right.sum(1) / total,
        }


def compare(
    labels: Array, folds: Array, answers: Mapping[str, Sequence[Array]], seed: int
) -> pd.DataFrame:
    """A row per strategy and metric, from each strategy's answers in one or more repeats.

    The value is the mean of the repeats. Each bootstrap draw of the test people takes the next
    repeat in turn, so intervals cover the luck of both the labelled and the tested sample.
    """
    weights = draw_counts(len(labels), DRAWS, seed)
    samples = {}
    for strategy, repeats in answers.items():
        whole = [metrics(labels, folds, found, np.ones((1, len(labels)))) for found in repeats]
        turns = np.array_split(weights, len(repeats))
        parts = [metrics(labels, folds, *pair) for pair in zip(repeats, turns, strict=True)]
        for name in whole[0]:
            value = np.mean([each[name] for each in whole])
            samples[strategy, name] = np.concatenate([[value], *(part[name] for part in parts)])
    rows = []
    for (strategy, name), sample in samples.items():
        row = {"strategy": strategy, "metric": name, "repeats": len(answers[strategy])}
        row |= _estimate(sample, "value", "low", "high")
        for short, reference in REFERENCES.items():
            names = (f"vs_{short}{end}" for end in ("", "_low", "_high"))
            row |= _estimate(sample - samples[reference, name], *names)
        rows.append(row)
    return pd.DataFrame(rows)


def _estimate(sample: Array, *names: str) -> dict[str, float]:
    return dict(zip(names, (sample[0], *percentile_range(sample[1:])), strict=True))


def _auc(positive: Array, folds: Array, scores: Array, weights: Array) -> Array:
    """Over pairs within a fold. Across folds even a constant would rank people, and wrongly."""
    in_order, pairs = np.zeros((2, len(weights)))
    for fold in np.unique(folds):
        order = np.flatnonzero(folds == fold)[np.argsort(scores[folds == fold])]
        ties = np.flatnonzero(ragged.run_starts(scores[order]))
        yes, no = (
            np.add.reduceat(weights[:, order] * side[order], ties, axis=1)
            for side in (positive, ~positive)
        )
        in_order += (yes * (no.cumsum(1) - no / 2)).sum(1)
        pairs += yes.sum(1) * no.sum(1)
    return in_order / pairs


def _mean_of_known(values: Array) -> Array:
    return np.nansum(values, 1) / (~np.isnan(values)).sum(1)
