"""Randomness for differential privacy, read from the system: no seed can reproduce it.

PyTorch's CPU generator keeps 32 bits of its seed, few enough to try them all.
"""

import os

import numpy as np
from scipy.special import ndtri

from luteal.cohort.schema import Array


def uniform(size: int) -> Array:
    """Strictly between 0 and 1."""
    return ((np.frombuffer(os.urandom(8 * size), np.uint64) >> 12) + 0.5) / 2.0**52


def normal(size: int) -> Array:
    return ndtri(uniform(size))


def choose(size: int, most: int) -> Array:
    """At most `most` of the numbers below `size`."""
    return np.argsort(uniform(size))[:most]
