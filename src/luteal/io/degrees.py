"""Fahrenheit to Celsius, and what no thermometer can have read."""

from typing import Any

import numpy as np

from luteal.cohort.schema import Array

HOTTEST = 60
"""No sensor reads more Celsius, and no body fewer Fahrenheit."""
WIDEST_DEVIATION = 30
IMPOSSIBLE = "impossible temperatures"


def from_fahrenheit(degrees: Any, is_deviation: Array | bool = False) -> Any:
    return (degrees - np.where(is_deviation, 0, 32)) / 1.8


def celsius_by_level(degrees: Array) -> Array:
    """For body temperatures in either unit."""
    return np.where(degrees > HOTTEST, from_fahrenheit(degrees), degrees)


def is_possible(celsius: Array, is_deviation: Array | bool) -> Array:
    level = (celsius > 0) & (celsius <= HOTTEST)
    return np.where(is_deviation, np.abs(celsius) <= WIDEST_DEVIATION, level)
