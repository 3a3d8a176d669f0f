"""The skip-aware Poisson (Li et al. 2022) and generalized Poisson (Urteaga et al. 2021).

A person has a rate λ ~ Gamma, a chance π ~ Beta of leaving a period unlogged, and in the
generalized model a dispersion ξ, with (ξ + 1) / 2 ~ Beta. A logged cycle that hides s periods
has rate (s + 1) λ. People's parameters are integrated over a grid, not over random draws, so
the likelihoods are computed once and fitting only reweights them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, special

from luteal.cohort.schema import Array

MOST_SKIPS = 10
RATE_EDGES = np.geomspace(10, 130, 105)
SKIP_EDGES = np.array([0, 0.004, 0.016, 0.04, 0.08, 0.14, 0.24, 0.45, 1])
DISPERSION_EDGES = np.linspace(-1, 0.5, 16)
PUBLISHED_START = (180.0, 6.0, 2.0, 20.0)
LEAST_CHANCE = 1e-9
"""Of any length, so that one impossible cycle does not void a history."""
PEOPLE_AT_ONCE = 1_000


@dataclass(frozen=True)
class SkipModel:
    parameters: Array
    """λ's shape and rate, π's two shapes, and in the generalized model ξ's two."""
    prior: Array
    """The weight of each cell of the grid that has any to speak of."""
    chances: Array
    """[cells, lengths]."""

    @classmethod
    def fit(cls, histories: Array, longest: int, *, generalized: bool) -> "SkipModel":
        """Maximise the marginal likelihood of cycle lengths, a NaN-padded row per person."""
        chances = _length_chances(longest, generalized)
        likelihood = _likelihood(histories[:PEOPLE_AT_ONCE], np.log(chances))

        def loss(logs: Array) -> tuple[float, Array]:
            marginal = likelihood @ _prior(np.exp(logs))
            pull = (1 / marginal) @ likelihood / len(marginal)
            slope = optimize.approx_fprime(logs, lambda at: pull @ _prior(np.exp(at)), 1e-6)
            return -np.log(marginal).mean(), -slope

        start = np.log([*PUBLISHED_START, 8, 8] if generalized else PUBLISHED_START)
        found = optimize.minimize(loss, start, jac=True, bounds=[(-4, 8)] * len(start), tol=1e-6)
        prior = _prior(np.exp(found.x))
        matters = prior > 1e-13 * prior.max()
        return cls(np.exp(found.x), prior[matters], chances[matters])

    def next_length(self, histories: Array) -> Array:
        """[people, lengths]: the posterior chance of each length of her next logged cycle."""
        parts, log_chances = [], np.log(self.chances)
        for some in np.array_split(histories, len(histories) // PEOPLE_AT_ONCE + 1):
            posterior = _likelihood(some, log_chances) * self.prior
            parts.append(posterior / posterior.sum(1, keepdims=True) @ self.chances)
        return np.concatenate(parts)


def generalized_poisson(rate: Array, dispersion: Array, longest: int) -> Array:
    """The chances of 0 to `longest` days, along a new last axis; the last takes all beyond."""
    days, rate, dispersion = np.arange(longest + 1), rate[..., None], dispersion[..., None]
    reach = (rate + dispersion * days).clip(min=1e-300)
    chances = np.exp(np.log(rate) + (days - 1) * np.log(reach) - reach - special.gammaln(days + 1))
    chances[..., -1] += (1 - chances.sum(-1)).clip(min=0)
    return chances / chances.sum(-1, keepdims=True)


@cache
def _length_chances(longest: int, generalized: bool) -> Array:
    """[cells, lengths], the cells running over λ, then π, then ξ."""
    periods = np.arange(MOST_SKIPS + 1)
    skips = _middles(SKIP_EDGES)[:, None] ** periods
    rates = np.outer(_middles(RATE_EDGES), periods + 1)[:, None]
    dispersions = _middles(DISPERSION_EDGES) if generalized else np.zeros(1)
    by_skips = generalized_poisson(rates, dispersions[:, None], longest)
    mixed = (skips / skips.sum(1, keepdims=True) @ by_skips).swapaxes(1, 2)
    return mixed.reshape(-1, longest + 1) + LEAST_CHANCE


def _prior(parameters: Array) -> Array:
    shape, rate, *betas = parameters
    below: list[Array | list[float]] = [
        special.gammainc(shape, rate * RATE_EDGES[1:-1]),
        special.betainc(*betas[:2], SKIP_EDGES[1:-1]),
        special.betainc(*betas[2:], (DISPERSION_EDGES[1:-1] + 1) / 2) if betas[2:] else [],
    ]
    rates, skips, dispersions = (np.diff(part, prepend=0, append=1) + 1e-12 for part in below)
    return np.outer(np.outer(rates, skips), dispersions).ravel()


def _likelihood(histories: Array, log_chances: Array) -> Array:
    """[people, cells], each row scaled to a largest value of 1."""
    person, cycle = np.nonzero(~np.isnan(histories))
    lengths = np.minimum(histories[person, cycle], log_chances.shape[1] - 1).astype(np.int64)
    seen, column = np.unique(lengths, return_inverse=True)
    counts = np.zeros((len(histories), len(seen)))
    np.add.at(counts, (person, column), 1)
    logs = counts @ log_chances[:, seen].T
    return np.exp((logs - logs.max(1, keepdims=True)).clip(min=-200))


def _middles(edges: Array) -> Array:
    return (edges[:-1] + edges[1:]) / 2
