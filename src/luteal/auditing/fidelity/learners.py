"""Two tests by machine learning: telling the cohorts apart, and learning from the synthetic one."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import halfnorm
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, needs
from luteal.auditing.fidelity.distributions import ranking
from luteal.auditing.fidelity.summaries import CYCLE_TRAITS, trait_names
from luteal.auditing.fidelity.topics import OTHER
from luteal.cohort.schema import Array
from luteal.cycle import PHASES
from luteal.stats.bootstrap import LEVEL, paired_difference
from luteal.stats.distances import shares, superiority

FOLDS = 3
FEWEST_PEOPLE = 30
TELLTALES = 5
SYMPTOM_TASKS = 3
FLOOR_MODELS = 6


def classifier(contrast: Contrast) -> Json:
    """Boosted trees guess which people are synthetic, each scored by trees that never saw her."""
    needs(
        min(contrast.count().values()) >= FEWEST_PEOPLE, f"it needs {FEWEST_PEOPLE} people a side"
    )
    features, synthetic = _features(contrast), ~contrast.is_real
    needs(features.shape[1], "nothing differs between people")
    trees = HistGradientBoostingClassifier(
        max_leaf_nodes=16, max_bins=63, early_stopping=False, random_state=contrast.seed % 2**32
    )
    scores = cross_val_predict(
        trees, features.to_numpy(), synthetic, cv=_folds(contrast), method="predict_proba"
    )[:, 1]
    alone = features.apply(lambda column: _auc(_ranks(column.fillna(-1)), synthetic))
    return {
        "auc": ranking(contrast, scores.round(3)),
        "features": features.shape[1],
        "telltales": alone[(alone - 0.5).abs().nlargest(TELLTALES).index].to_dict(),
    }


def train_on_synthetic(contrast: Contrast) -> Json:
    """Predict real people's third cycle from their first two, having learnt from either cohort."""
    people = contrast.people
    features = np.column_stack(
        [people.first_cycles[:, 0], people.first_cycles[:, 1], people.table[["age", "hormonal"]]]
    )
    table = pd.DataFrame(features)
    features = ((table - table.mean()) / table.std()).fillna(0).to_numpy()
    tasks = {
        name: _task(contrast, features, label)
        for name, label in _labels(contrast)
        if contrast.count(label == 0)["real"] >= SMALLEST_CELL
        and contrast.count(label == 1)["real"] >= SMALLEST_CELL
        and contrast.has_enough(~np.isnan(label))
    }
    needs(tasks, "too few people have three complete cycles")
    return {"tasks": tasks, "worst": min(tasks.values(), key=lambda t: t["distance"]["value"])}


def _features(contrast: Contrast) -> pd.DataFrame:
    people, topics = contrast.people, contrast.topics
    traits = trait_names(topics)
    by_phase = people.symptom_counts.sum(axis=1) / people.phase_days
    change = np.abs(people.halves[:, 1] - people.halves[:, 0])
    blocks = [
        ("entries in {}", [*topics.categories, OTHER], shares(people.category_counts)),
        ("symptoms in the {} phase", PHASES, by_phase),
        ("mean {}", traits, people.halves.mean(axis=1)),
        ("change in {}", traits, change),
        ("length of cycle {}", range(1, 7), people.successive_lengths),
        ("length of period {}", range(1, 7), people.successive_periods),
    ]
    columns = {
        title.format(name): values
        for title, names, block in blocks
        for name, values in zip(names, block.T, strict=False)
    }
    features = pd.concat([people.table, pd.DataFrame(columns)], axis=1).astype(np.float32)
    # A column with a handful of values could be empty in a fold.
    return features.loc[:, (features.nunique() > 1) & (features.count() >= FEWEST_PEOPLE)]


def _labels(contrast: Contrast) -> Iterator[tuple[str, Array]]:
    third = contrast.people.first_cycles[:, 2].T
    names = trait_names(contrast.topics)
    for name, values in zip(names[:2], third, strict=False):
        if contrast.has_enough(~np.isnan(values)):
            median = np.nanmedian(values[contrast.is_real])
            yield f"{name} above the median", np.where(np.isnan(values), np.nan, values > median)
    symptoms = slice(len(CYCLE_TRAITS), len(CYCLE_TRAITS) + SYMPTOM_TASKS)
    for name, values in zip(names[symptoms], third[symptoms], strict=True):
        yield f"logs {name}", values


def _task(contrast: Contrast, features: Array, label: Array) -> Json:
    rng = np.random.default_rng(contrast.seed)
    real, synthetic = (
        np.flatnonzero(side & ~np.isnan(label)) for side in (contrast.is_real, ~contrast.is_real)
    )
    scores = np.empty((2 + FLOOR_MODELS, len(real)))
    for seen, unseen in _folds(contrast).split(real, label[real]):
        # Every model learns from equally many people.
        size = min(len(seen), len(synthetic))
        lessons = [rng.choice(pool, size, replace=False) for pool in (real[seen], synthetic)]
        lessons += [rng.choice(real[seen], size) for _ in range(FLOOR_MODELS)]
        for model, rows in enumerate(lessons):
            scores[model, unseen] = _predict(features[rows], label[rows], features[real[unseen]])
    positive, ranks = label[real] == 1, [_ranks(row) for row in scores]

    def auc(model: int, rows: Array | slice = slice(None)) -> float:
        return _auc(ranks[model][rows], positive[rows])

    gap = paired_difference(partial(auc, 1), partial(auc, 0), len(real), seed=rng)
    twins = itertools.combinations(map(auc, range(2, len(scores))), 2)
    floor = np.mean([abs(first - second) for first, second in twins])
    # Too few models for a percentile, so their gaps are taken to be normal.
    floor_95 = floor * halfnorm.ppf(LEVEL) / halfnorm.mean()
    return {
        "real": auc(0),
        "synthetic": auc(1),
        "distance": gap._asdict(),
        "floor": floor,
        "floor_95": floor_95,
        "beyond_floor": abs(gap.value) > floor_95 and not gap.low <= 0 <= gap.high,
    }


def _predict(features: Array, label: Array, unseen: Array) -> Array:
    if label.min() == label.max():
        return np.full(len(unseen), label[0])
    return LogisticRegression(C=0.1, tol=1e-3).fit(features, label).predict_proba(unseen)[:, 1]


def _folds(contrast: Contrast) -> StratifiedKFold:
    return StratifiedKFold(FOLDS, shuffle=True, random_state=contrast.seed % 2**32)


def _ranks(scores: Array) -> Array:
    return np.unique(scores, return_inverse=True)[1]


def _auc(ranks: Array, positive: Array) -> float:
    """From ranks, so that a bootstrap draw needs no sort."""
    counts = (np.bincount(ranks, weights=side) for side in (~positive, positive))
    return float(superiority(*counts))
