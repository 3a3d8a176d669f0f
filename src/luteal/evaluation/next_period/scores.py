"""Scores of single forecasts, and their summaries with intervals by person."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.evaluation.next_period.forecaster import DAYS_AHEAD, Forecast
from luteal.evaluation.past import Past
from luteal.forecasting.renewal import quantile
from luteal.stats.bootstrap import bootstrap
from luteal.stats.cycle_stats import HIGHLY_VARIABLE_CLD

MODEL = "model"
METRICS = {
    "mae": "absolute_error",
    "rmse": "squared_error",
    "crps": "crps",
    "coverage_80": "covered",
    "width_80": "width",
}
"""Each metric, and the column of single scores that it averages."""
AGES = {"under 21": 21, "21 to 33": 34, "over 33": np.inf}
REGULARITY = {"steady": 3, "varying": HIGHLY_VARIABLE_CLD, "highly variable": np.inf}
"""Where each group ends, by the median change between her earlier cycles."""


def score(forecast: Forecast, truth: Array) -> pd.DataFrame:
    """The squared error is that of the distribution's mean, which is the best guess for it."""
    days, chances = np.arange(DAYS_AHEAD + 1), forecast.chances
    low, high = quantile(chances, 0.1), quantile(chances, 0.9)
    gaps = chances.cumsum(1) - (days >= truth[:, None])
    return pd.DataFrame(
        {
            "absolute_error": np.abs(forecast.point - truth),
            "squared_error": (chances @ days - truth) ** 2,
            "crps": np.einsum("ij,ij->i", gaps, gaps) + (truth - len(days)).clip(min=0),
            "covered": (low <= truth) & (truth <= high),
            "width": high - low,
        },
        dtype=float,
    )


def groups(past: Past) -> pd.DataFrame:
    """`age` and `regularity`, as known when the forecast was made."""

    def named(values: Array, ends: dict[str, float]) -> pd.Series:
        group = pd.cut(pd.Series(values), [-np.inf, *ends.values()], right=False, labels=list(ends))
        return group.cat.add_categories("unknown").fillna("unknown")

    return pd.DataFrame(
        {"age": named(past.age, AGES), "regularity": named(past.median_change(), REGULARITY)}
    )


def summarise(
    scores: pd.DataFrame, by: Sequence[str] = (), *, against: str = MODEL, seed: int = 0
) -> pd.DataFrame:
    """A row per group, forecaster and metric, from the rows that `backtest` gives.

    `value, low, high` is the metric with its 95% interval by person. `difference` and its ends
    are this forecaster's less that of `against`, on the same people in every draw.
    """
    if not by:
        return _summary(scores, against, seed)
    parts = {key: _summary(rows, against, seed) for key, rows in scores.groupby(list(by))}
    return pd.concat(parts, names=list(by)).reset_index(list(by)).reset_index(drop=True)


def _summary(scores: pd.DataFrame, against: str, seed: int) -> pd.DataFrame:
    names = list(scores["forecaster"].unique())
    cells = pd.MultiIndex.from_product([list(METRICS.values()), names])
    by_person = scores.groupby(["user_id", "forecaster"])
    sums = by_person[list(METRICS.values())].sum().unstack()[cells].to_numpy()
    counts = by_person.size().unstack()[names[0]].to_numpy()
    rooted = np.array([metric == "rmse" for metric in METRICS])[:, None]

    def metrics(people: Array) -> Array:
        means = (sums[people].sum(0) / counts[people].sum()).reshape(len(METRICS), -1)
        values = np.where(rooted, np.sqrt(means), means)
        reference = values[:, [names.index(against)]] if against in names else np.nan
        return np.stack([values, values - reference]).reshape(2, -1)

    values, differences = np.stack(bootstrap(metrics, len(counts), draws=1000, seed=seed), 1)
    return pd.DataFrame(
        {
            "forecaster": np.tile(names, len(METRICS)),
            "metric": np.repeat(list(METRICS), len(names)),
            **dict(zip(["value", "low", "high"], values, strict=True)),
            **dict(
                zip(["difference", "difference_low", "difference_high"], differences, strict=True)
            ),
            "people": len(counts),
            "forecasts": counts.sum(),
        }
    )
