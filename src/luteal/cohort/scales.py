"""Graded ratings: `cramps,1` on a scale of 1 to 6 is an answer, but not a cramp."""

import re
from collections.abc import Collection

NONE_WORDS = frozenset({"0", "absent", "false", "no", "none", "not at all", "not_at_all"})
LADDERS = (
    ("mild", "moderate", "severe", "very severe"),
    ("very low", "low", "moderate", "high", "very high"),
)


def ratings(values: Collection[str]) -> dict[str, float] | None:
    """The number that each of a category's values stands for, if they form an ordered scale.

    A lone 1 is a tick, not a scale. Words count from 1 up their ladder, with "none" as 0.
    """
    if all(re.fullmatch(r"-?\d{1,4}(\.\d+)?", value) for value in values):
        numbers = {value: float(value) for value in values}
        return None if set(numbers.values()) <= {0, 1} else numbers
    words = {
        value: value.replace("_", " ").removesuffix("/little")
        for value in values
        if value not in NONE_WORDS
    }
    for ladder in LADDERS:
        # "low" and "high" alone are two symptoms, as for energy.
        if set(words.values()) <= set(ladder) and set(values) - {"low", "high"} and words:
            return {
                value: ladder.index(words[value]) + 1.0 if value in words else 0 for value in values
            }
    return None


def symptoms_among(values: Collection[str]) -> list[str]:
    """A category's values, less those that say she did not have it."""
    scale = ratings(values) or {}
    starts_at_one = "1" in scale and min(scale.values()) == 1
    return [v for v in values if v not in NONE_WORDS and not (starts_at_one and v == "1")]
