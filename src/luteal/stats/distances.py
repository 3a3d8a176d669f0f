"""How far apart two histograms are. Each takes counts, with the bins on the last axis."""

import numpy as np
from scipy.special import rel_entr

from luteal.cohort.schema import Array

LOG_BASE = "e"


def shares(counts: Array) -> Array:
    return counts / counts.sum(axis=-1, keepdims=True)


def kl_divergence(first: Array, second: Array) -> Array:
    """Of `second` from `first`. Half a count in every bin keeps an empty one finite."""
    return rel_entr(shares(first + 0.5), shares(second + 0.5)).sum(axis=-1)


def js_divergence(first: Array, second: Array) -> Array:
    """From 0 to log 2. Its square root is the Jensen-Shannon distance."""
    p, q = shares(first), shares(second)
    return ((rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum(axis=-1) / 2).clip(min=0)


def largest_gap(first: Array, second: Array) -> Array:
    """The most by which one bin's share differs."""
    return np.abs(shares(first) - shares(second)).max(axis=-1)


def superiority(first: Array, second: Array) -> Array:
    """The chance that a draw from `second` exceeds one from `first`, a tie counting half.

    This is Mann and Whitney's U over the number of pairs, and the area under the ROC curve.
    """
    p = shares(first)
    return (shares(second) * (p.cumsum(axis=-1) - p / 2)).sum(axis=-1)
