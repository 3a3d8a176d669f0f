"""Strategies that owe nothing to the model."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from luteal.cohort.schema import Array
from luteal.evaluation.past import Past, informative
from luteal.evaluation.tasks.histories import Problem
from luteal.evaluation.tasks.probes import LogTarget


def constant(problem: Problem) -> Array:
    """The training labels' median, or their shares of the classes."""
    if not problem.task.classes:
        return np.full(len(problem.test), np.median(problem.labels))
    counts = np.bincount(problem.labels.astype(np.int64), minlength=len(problem.task.classes))
    return np.tile(counts / counts.sum(), (len(problem.test), 1))


def her_mean(problem: Problem) -> Array:
    """For classes, her shares of them with everyone's as one more cycle.

    The likeliest class is then her most common one, and the majority breaks a tie.
    """
    past, usual = _her_past(problem), constant(problem)
    if not problem.task.classes:
        return np.where(np.isnan(past.mean()), usual, past.mean())
    counts = usual + (past.values[..., None] == np.arange(usual.shape[1])).sum(1)
    return counts / counts.sum(1, keepdims=True)


def her_median(problem: Problem) -> Array | None:
    if problem.task.classes:
        return None
    median = _her_past(problem).median()
    return np.where(np.isnan(median), constant(problem), median)


def her_commonest(problem: Problem) -> Array | None:
    """The latest breaks a tie. For classes, `her_mean` gives this answer already."""
    if problem.task.classes:
        return None
    values = _her_past(problem).values
    times = (values[:, :, None] == values[:, None]).sum(2)
    commonest = values[np.arange(len(values)), times.argmax(1)]
    return np.where(np.isnan(commonest), constant(problem), commonest)


def boosting(problem: Problem) -> Array:
    histories, labels = problem.histories, problem.labels
    features = np.column_stack([histories.past(problem.task).features(), histories.handmade])
    features = features[:, informative(features[problem.train])]
    if not features.shape[1] or len(np.unique(labels)) < 2:
        return constant(problem)
    train, test = features[problem.train], features[problem.test]
    settings = {
        "max_iter": int(np.clip(2 * len(labels) ** 0.5, 20, 300)),
        "learning_rate": 0.06,
        "max_depth": 3,
        "min_samples_leaf": int(np.clip(len(labels) // 20, 5, 30)),
        "max_features": 0.3,
        "max_bins": 63,
        "early_stopping": False,
        "random_state": problem.seed,
    }
    if not problem.task.classes:
        target = LogTarget.of(labels)
        trees = HistGradientBoostingRegressor(loss="absolute_error", **settings)
        return target.decode(trees.fit(train, target.encode(labels)).predict(test))
    trees = HistGradientBoostingClassifier(l2_regularization=5, **settings)
    trees.fit(train, labels.astype(np.int64))
    chances = np.zeros((len(test), len(problem.task.classes)))
    chances[:, trees.classes_] = trees.predict_proba(test)
    return chances


def _her_past(problem: Problem) -> Past:
    return problem.histories.past(problem.task).take(problem.test)
