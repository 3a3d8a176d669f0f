"""Graded ratings: `cramps,1` on a scale of 1 to 6 is an answer, but not a cramp."""

import re
from collections.abc import Collection

CHECK_MARKS = frozenset({"✓", "✔", "✔\ufe0f", "☑", "✅"})
YES = CHECK_MARKS | {"1", "true", "x", "y", "yes", "ja", "wahr", "oui", "vrai", "sí", "verdadero"}
NO = frozenset(
    {"0", "false", "n", "no", "nein", "falsch", "non", "faux", "falso", "✗", "✘", "❌", "☐"}
)
"""With the words that spreadsheets write in German, French and Spanish."""
NONE_WORDS = NO | {"absent", "none", "not at all", "not_at_all", "keine", "aucun", "ninguno"}
LADDERS = (
    ("mild", "moderate", "severe", "very severe"),
    ("very low", "low", "moderate", "high", "very high"),
)
_MISSING_CODE = re.compile(r"-?(77+|88+|9+[789])|-[789]")
_RATING = re.compile(r"(-[0-6]|[0-9]|1[0-2])([.,][0-9]+)?")


def missing_codes(values: Collection[str]) -> set[str]:
    """Such as -99 or 999 among small ratings, which is how a study writes "no answer"."""
    codes = set(filter(_MISSING_CODE.fullmatch, values))
    numbers = (v for v in values if v not in codes and re.fullmatch("-?[0-9.,]+", v) and v != ".")
    if codes and all(map(_RATING.fullmatch, numbers)):
        # Alone, 88 may be a pulse or a weight.
        return {code for code in codes if code[0] == "-" or any(map(_RATING.fullmatch, values))}
    return set()


def ratings(values: Collection[str]) -> dict[str, float] | None:
    """The number that each of a category's values stands for, if they form an ordered scale.

    A lone 1 is a tick, not a scale. Words count from 1 up their ladder, with "none" as 0.
    """
    values = _answered(values)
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
    absent = NONE_WORDS | {"1"} if starts_at_one else NONE_WORDS
    return [value for value in _answered(values) if value not in absent]


def _answered(values: Collection[str]) -> list[str]:
    codes = missing_codes(values)
    return [value for value in values if value not in codes]
