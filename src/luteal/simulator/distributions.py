"""The shapes in which a setting varies between people or cycles."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from luteal.cohort.schema import Array


class Normal(NamedTuple):
    mean: float
    sd: float

    def draw(self, rng: Generator, size: int) -> Array:
        return rng.normal(self.mean, self.sd, size)


class LogNormal(NamedTuple):
    median: float
    log_sd: float

    def draw(self, rng: Generator, size: int) -> Array:
        return self.median * rng.lognormal(0, self.log_sd, size)


class Gamma(NamedTuple):
    mean: float
    shape: float
    """Under 1, most values are near zero and a few are large."""

    def draw(self, rng: Generator, size: int) -> Array:
        return rng.gamma(self.shape, self.mean / self.shape, size)


class Chance(NamedTuple):
    """A probability that differs between people: a beta distribution."""

    mean: float
    concentration: float = 5.0

    def draw(self, rng: Generator, size: int) -> Array:
        if self.mean in (0, 1):
            return np.full(size, float(self.mean))
        return rng.beta(self.mean * self.concentration, (1 - self.mean) * self.concentration, size)


class Curve(NamedTuple):
    """Straight lines through points, level beyond the ends."""

    x: tuple[float, ...]
    y: tuple[float, ...]

    def at(self, x: Array) -> Array:
        return np.interp(x, self.x, self.y)


def happens(rng: Generator, chance: Array | float, size: int | None = None) -> Array:
    """A coin for each chance, or `size` coins of one chance."""
    return rng.random(np.shape(chance) if size is None else size) < chance


def whole(days: Array) -> Array:
    return np.rint(days).astype(np.int64)
