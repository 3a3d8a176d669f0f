"""Forecasters that see earlier cycle lengths, and rule out the days that have passed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.evaluation.next_period.forecaster import (
    DAYS_AHEAD,
    LAST_DAY,
    Forecast,
    Forecaster,
    Question,
    ahead,
)
from luteal.evaluation.next_period.poisson import SkipModel
from luteal.evaluation.past import Past, informative
from luteal.forecasting.renewal import quantile

LENGTHS = np.arange(LAST_DAY + DAYS_AHEAD + 1)
BEYOND_EXPERIENCE = 1e-7 * 0.9**LENGTHS
"""Added to every distribution, so that a cycle longer than any before still has a forecast."""
FEWEST_PEOPLE = 3


class Examples(NamedTuple):
    """Training cycles, in order of person and time, each with what came before it."""

    past: Past
    length: Array
    person: Array


def fit_baselines(examples: Examples) -> dict[str, Forecaster]:
    usual = float(np.median(examples.length))
    centres: dict[str, Callable[[Past], Array]] = {
        "population median": lambda past: np.full(len(past.values), usual),
        "her mean": lambda past: np.nan_to_num(past.mean(), nan=usual),
        "her median": lambda past: np.nan_to_num(past.median(), nan=usual),
    }
    return {
        **{name: _with_pooled_residuals(centre, examples) for name, centre in centres.items()},
        "gradient boosting": _boosting(centres["her median"], examples),
        "skip-aware Poisson": _skip_aware(examples, generalized=False),
        "generalized Poisson": _skip_aware(examples, generalized=True),
    }


def _with_pooled_residuals(centre: Callable[[Past], Array], examples: Examples) -> Forecaster:
    residuals = np.sort(examples.length - centre(examples.past))

    def lengths(past: Past) -> tuple[Array, Array]:
        point = centre(past)
        return _spread(residuals, point, np.ones(len(point))), point

    return _through_the_cycle(lengths)


def _boosting(centre: Callable[[Past], Array], examples: Examples) -> Forecaster:
    """One model corrects her median; a second says how far off that tends to be for her."""

    def booster() -> HistGradientBoostingRegressor:
        many = len(examples.length) > 5_000
        return HistGradientBoostingRegressor(
            loss="absolute_error",
            max_iter=120 if many else 40,
            max_depth=4 if many else 2,
            min_samples_leaf=40,
            early_stopping=False,
        )

    features = examples.past.features()
    columns = informative(features)
    columns[1] = True  # her number of cycles: never NaN, so there is always a column
    features, miss = features[:, columns], examples.length - centre(examples.past)
    errors = miss - cross_val_predict(
        booster(), features, miss, groups=examples.person, cv=GroupKFold(FEWEST_PEOPLE)
    )
    shift, size = booster().fit(features, miss), booster().fit(features, np.abs(errors))
    residuals = np.sort(errors / size.predict(features).clip(min=0.5))

    def lengths(past: Past) -> tuple[Array, Array]:
        theirs = past.features()[:, columns]
        point = centre(past) + shift.predict(theirs)
        return _spread(residuals, point, size.predict(theirs).clip(min=0.5)), point

    return _through_the_cycle(lengths)


def _skip_aware(examples: Examples, *, generalized: bool) -> Forecaster:
    last = ragged.run_ends(examples.person)
    histories = np.column_stack([examples.length[last], examples.past.values[last]])
    model = SkipModel.fit(histories, int(LENGTHS[-1]), generalized=generalized)

    def lengths(past: Past) -> tuple[Array, Array]:
        chances = model.next_length(past.values)
        return chances, quantile(chances, 0.5)

    return _through_the_cycle(lengths)


def _spread(residuals: Array, centre: Array, scale: Array) -> Array:
    """The chance of each length, from sorted residuals. One on an edge counts half each side."""
    edges = (LENGTHS[:-1] + 0.5 - centre[:, None]) / scale[:, None]
    below = np.searchsorted(residuals, edges) + np.searchsorted(residuals, edges, side="right")
    return np.diff(below / (2 * len(residuals)), prepend=0, append=1)


def _through_the_cycle(lengths: Callable[[Past], tuple[Array, Array]]) -> Forecaster:
    """From the chance of each length, and a point, to a forecast on any day of the cycle.

    The point moves as far as the median does when the days that have passed are ruled out.
    """

    def forecast(question: Question) -> Forecast:
        day, past = question.cycle_day, question.past
        # The days of one cycle share their past, so it is worked out once.
        changes = ragged.run_starts(*np.nan_to_num(np.hstack(past)).T)
        source = np.cumsum(changes) - 1
        chances, point = lengths(past.take(changes))
        chances = (chances + BEYOND_EXPERIENCE) * (LENGTHS > SAME_PERIOD_DAYS)
        offset = point - quantile(chances / chances.sum(1, keepdims=True), 0.5)
        padded = np.pad(chances, [(0, 0), (0, LAST_DAY)])
        left = sliding_window_view(padded, len(LENGTHS), axis=1)[source, day]
        left[:, 0] = 0
        left = ahead(left)
        return Forecast(left, np.maximum(quantile(left, 0.5) + offset[source], 1))

    return forecast
