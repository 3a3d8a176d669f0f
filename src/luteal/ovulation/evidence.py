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
RISE, FEVER, DRIFT = (0.33, 0.13), (0.8, 0.4), (0.0, 0.07)
"""Each size's mean and SD, in degrees."""
LARGEST_RISE = 0.7
FEVER_CHANCE, DRIFT_CHANCE = 0.12, 0.2
FEVERS = np.array(
    [(first <= DAYS) & (first + days > DAYS) for days in range(2, 6) for first in DAYS]
)
CORRELATION = np.array([{CORE: 1.3, BASAL: 1.3, SKIN: 1.5, DEVIATION: 1.5}[s] for s in SENSORS])
"""Neighbouring nights err alike, so this many count as one."""


class Stretches(NamedTuple):
    celsius: Array
    """[stretch, day]."""
    weight: Array
    """One over each night's variance; 0 without a usable reading."""
    device: Array


class Expected(NamedTuple):
    """What her earlier cycles lead one to expect, as [stretch, 1]."""

    rise: Array | float = RISE[0]
    rise_sd: Array | float = RISE[1]
    level: Array | float = 0.0
    """Before the rise."""
    level_weight: Array | float = 0.0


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

    device = np.full(len(person), -1)
    device[stretch] = nights.device[row]

    celsius[celsius > median(celsius)[:, None] + LARGEST_RISE + 2 * noise] = np.nan
    padded = np.pad(celsius, [(0, 0), (2, 2)], constant_values=np.nan)
    near = median(np.lib.stride_tricks.sliding_window_view(padded, 5, axis=1))
    celsius = celsius.clip(near - 2 * noise, near + 2 * noise)
    weight = np.isfinite(celsius) / (correlation * noise**2)
    return Stretches(np.nan_to_num(celsius), weight, device)


def plateaus(rises: Array, falls: Array) -> Array:
    """[speed, shape, day]: up around each rise and down around its fall."""
    up = [(0.5 + (DAYS - rises[:, None]) / days).clip(0, 1) for days in RAMP_DAYS]
    return np.array(up) * (0.5 - (DAYS - falls[:, None]) / 4.5).clip(0, 1)


def weigh(stretches: Stretches, shapes: Array, log_prior: Array, expected: Expected) -> Fit:
    """Each shape's odds against every explanation without a rise. A fever may come with either."""

    def rises(of: Stretches) -> Fit:
        fits = [_fit(of, expected, speed, expected.rise, expected.rise_sd) for speed in shapes]
        _, size, information = np.mean(fits, axis=0)
        return Fit(log_mean(np.array([fit.log_odds for fit in fits]), 0), size, information)

    def fevers(of: Stretches) -> Array:
        return _fit(of, expected, FEVERS, *FEVER).log_odds + np.log(FEVER_CHANCE / len(FEVERS))

    rows = np.arange(len(log_prior))
    plain, fever = rises(stretches), fevers(stretches)
    best = (plain.log_odds + log_prior).argmax(1)
    rest = stretches.celsius - plain.size[rows, best, None].clip(0, 1) * shapes[0, best]
    fits = [plain]
    # The likeliest fever by itself, and the likeliest on top of the best rise.
    for days in (fever.argmax(1), fevers(stretches._replace(celsius=rest)).argmax(1)):
        fit = rises(stretches._replace(weight=stretches.weight * ~FEVERS[days]))
        fits.append(fit._replace(log_odds=fit.log_odds + fever[rows, days, None]))
    log_odds, size, information = np.moveaxis(np.array(fits), 1, 0)
    likeliest = log_sum(log_odds + log_prior, 2).argmax(0)

    drift = _fit(stretches, expected, DAYS[None] / 28, *DRIFT).log_odds + np.log(DRIFT_CHANCE)
    level = np.full_like(drift, np.log(1 - DRIFT_CHANCE))
    without = log_sum(np.hstack([level, drift, fever]), 1)[:, None]
    return Fit(log_sum(log_odds, 0) - without, size[likeliest, rows], information[likeliest, rows])


def log_sum(values: Array, axis: int) -> Array:
    top = values.max(axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis)


def log_mean(values: Array, axis: int) -> Array:
    return log_sum(values, axis) - np.log(values.shape[axis])


def _fit(
    stretches: Stretches, expected: Expected, shapes: Array, mean: Array | float, sd: Array | float
) -> Fit:
    weight, shapes = stretches.weight, shapes.T.astype(float)
    total = weight.sum(1, keepdims=True) + expected.level_weight + 1e-9
    level = (weight * stretches.celsius).sum(1, keepdims=True)
    level = (level + expected.level * expected.level_weight) / total
    information = (weight @ shapes**2 - (weight @ shapes) ** 2 / total).clip(0)
    score = (weight * (stretches.celsius - level)) @ shapes
    precision = information + sd**-2
    log_odds = (
        (score + mean / sd**2) ** 2 / precision - (mean / sd) ** 2 - np.log(precision * sd**2)
    )
    return Fit(log_odds / 2, score / (information + 1e-9), information)
