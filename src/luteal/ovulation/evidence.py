"""How strongly a stretch of nights speaks for a rise, against drift, a fever or nothing at all.

Each explanation is a shape times an unknown size, on top of an unknown level. Size and level are
integrated out, so comparing every shape for every stretch takes three matrix products.
"""

from typing import NamedTuple

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.readings import BASAL, CORE, DEVIATION, SENSORS, SKIN
from luteal.cohort.schema import Array
from luteal.ovulation.nights import USUAL_NOISE, Nights
from luteal.ovulation.running import median

WIDTH = 45
DAYS = np.arange(WIDTH)
RAMP_DAYS = (1.5, 4.0)
RISE, FEVER, DRIFT = (0.35, 0.12), (0.8, 0.4), (0.0, 0.15)
"""Each size's mean and SD, in degrees."""
FEVER_CHANCE, DRIFT_CHANCE = 0.12, 0.2
FEVERS = np.array(
    [(first <= DAYS) & (first + days > DAYS) for days in range(2, 6) for first in DAYS]
)
CORRELATION = np.array([{CORE: 1.3, BASAL: 1.3, SKIN: 1.5, DEVIATION: 1.5}[s] for s in SENSORS])
"""Neighbouring nights err alike, so this many count as one."""


class Stretches(NamedTuple):
    """[stretch, day]. A night without a usable reading has no weight."""

    celsius: Array
    weight: Array


class Fit(NamedTuple):
    """[stretch, shape]."""

    log_odds: Array
    """Against a level line."""
    size: Array
    information: Array
    """One over the variance of `size`."""


def cut(nights: Nights, person: Array, origin: Array, first: Array, last: Array) -> Stretches:
    """Her nights from `first` to `last`, with `origin` as column 0, from one device alone."""
    by_day = np.lexsort((nights.day, nights.person))
    keys = ragged.person_day(nights.person, nights.day)[by_day]
    low = np.searchsorted(keys, ragged.person_day(person, np.maximum(first, origin)))
    high = np.searchsorted(
        keys, ragged.person_day(person, np.minimum(last, origin + WIDTH - 1)) + 1
    )
    stretch, place = ragged.expand((high - low).clip(0))
    row = by_day[low[stretch] + place]

    devices = nights.device.max(initial=0) + 1
    pairs, pair = np.unique(stretch * devices + nights.device[row], return_inverse=True)
    worth = np.bincount(pair, 1 / (nights.noise[row] * USUAL_NOISE[nights.sensor[row]]))
    ranked = np.lexsort((worth, pairs // devices))
    chosen = np.isin(pair, ranked[ragged.run_ends(pairs[ranked] // devices)])
    stretch, row = stretch[chosen], row[chosen]

    celsius = np.full((len(person), WIDTH), np.nan)
    celsius[stretch, nights.day[row] - origin[stretch]] = nights.celsius[row]
    noise, correlation = np.ones((2, len(person), 1))
    latest = ragged.run_ends(stretch)
    noise[stretch[latest], 0] = nights.noise[row[latest]]
    correlation[stretch[latest], 0] = CORRELATION[nights.sensor[row[latest]]]

    celsius -= median(celsius)[:, None]
    celsius[celsius > 0.7 + 2 * noise] = np.nan  # no rise is this large
    padded = np.pad(celsius, [(0, 0), (2, 2)], constant_values=np.nan)
    near = median(np.lib.stride_tricks.sliding_window_view(padded, 5, axis=1))
    celsius = celsius.clip(near - 2 * noise, near + 2 * noise)
    return Stretches(np.nan_to_num(celsius), np.isfinite(celsius) / (correlation * noise**2))


def plateaus(rises: Array, falls: Array) -> Array:
    """[speed, shape, day]: up around each rise and down around its fall."""
    up = [(0.5 + (DAYS - rises[:, None]) / days).clip(0, 1) for days in RAMP_DAYS]
    return np.array(up) * (0.5 - (DAYS - falls[:, None]) / 4.5).clip(0, 1)


def weigh(stretches: Stretches, shapes: Array, log_prior: Array) -> tuple[Stretches, Fit]:
    """Each shape's odds against every explanation without a rise, once a clear fever is out."""

    def rises(of: Stretches) -> Fit:
        fits = [_fit(of, speed, *RISE) for speed in shapes]
        _, size, information = np.mean(fits, axis=0)
        return Fit(log_mean(np.array([fit.log_odds for fit in fits]), 0), size, information)

    fever = _fit(stretches, FEVERS, *FEVER).log_odds
    for_fever = log_mean(fever, 1) + np.log(FEVER_CHANCE)
    for_rise = log_sum(rises(stretches).log_odds + log_prior, 1)
    feverish = FEVERS[fever.argmax(1)] & (for_fever > np.maximum(for_rise, 0))[:, None]
    stretches = stretches._replace(weight=stretches.weight * ~feverish)

    others = [
        np.full(len(fever), np.log(1 - FEVER_CHANCE - DRIFT_CHANCE)),
        np.log(FEVER_CHANCE) + log_mean(_fit(stretches, FEVERS, *FEVER).log_odds, 1),
        np.log(DRIFT_CHANCE) + _fit(stretches, DAYS[None] / 28, *DRIFT).log_odds[:, 0],
    ]
    fit = rises(stretches)
    return stretches, fit._replace(log_odds=fit.log_odds - log_sum(np.array(others), 0)[:, None])


def log_sum(values: Array, axis: int) -> Array:
    top = values.max(axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis)


def log_mean(values: Array, axis: int) -> Array:
    return log_sum(values, axis) - np.log(values.shape[axis])


def _fit(stretches: Stretches, shapes: Array, mean: float, sd: float) -> Fit:
    weight, shapes = stretches.weight, shapes.T.astype(float)
    total = weight.sum(1, keepdims=True) + 1e-9
    level = (weight * stretches.celsius).sum(1, keepdims=True) / total
    information = (weight @ shapes**2 - (weight @ shapes) ** 2 / total).clip(0)
    score = (weight * (stretches.celsius - level)) @ shapes
    precision = information + sd**-2
    log_odds = (
        (score + mean / sd**2) ** 2 / precision - (mean / sd) ** 2 - np.log(precision * sd**2)
    )
    return Fit(log_odds / 2, score / (information + 1e-9), information)
