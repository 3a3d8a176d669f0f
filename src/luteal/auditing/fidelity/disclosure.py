"""What keeps the figures from singling anyone out, and how a section says it does not apply."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

SMALLEST_CELL = 10
"""No figure, bin, tail or name rests on fewer real people."""
SIGNIFICANT_DIGITS = 5

Json = dict[str, Any]


class Inapplicable(Exception):
    """These cohorts lack what a section needs. The message says what."""


def needs(condition: object, reason: str) -> None:
    if not condition:
        raise Inapplicable(reason)


def or_skipped(section: Callable[..., Json], *arguments: Any) -> Json:
    """The section's figures, or `{"skipped": reason}`."""
    try:
        # A draw may leave a small group empty; its NaN is passed over.
        with np.errstate(divide="ignore", invalid="ignore"):
            return section(*arguments)
    except Inapplicable as reason:
        return {"skipped": str(reason)}


def is_tiny(people: int) -> bool:
    return 0 < people < SMALLEST_CELL


def plain(value: Any) -> Any:
    """Strict JSON: Python's own types, rounded, with None for what is not a number."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float):
        return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if math.isfinite(value) else None
    return value
