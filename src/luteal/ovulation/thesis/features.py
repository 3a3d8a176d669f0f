"""The thesis's features by name, each with the scaler that suits its distribution."""

from collections.abc import Iterable

STANDARD, ROBUST, MIN_MAX = SCALERS = ("standard", "robust", "min-max")

OBSERVABLE = {
    "temperature": ROBUST,
    "rolling_mean": ROBUST,
    "rolling_min": ROBUST,
    "rolling_max": ROBUST,
}
ELAPSED = {"hours_since_start": ROBUST}
CYCLIC = ("hour", "weekday", "month")
FROM_LOG = {
    "age": STANDARD,
    "height": STANDARD,
    "weight": ROBUST,
    "cycle_count": MIN_MAX,
    "length_mean": ROBUST,
    "length_sd": ROBUST,
}
FROM_LABELS = {
    "ovulatory_fraction": MIN_MAX,
    "ovulation_mean": ROBUST,
    "ovulation_sd": ROBUST,
    "follicular_temperature": STANDARD,
    "luteal_temperature": STANDARD,
}
STATIC = FROM_LOG | FROM_LABELS
GROUPS = {"observable": (*OBSERVABLE,), "known": (*ELAPSED, *CYCLIC), "static": (*STATIC,)}
NAMES = tuple(name for group in GROUPS.values() for name in group)

COLUMNS = (*OBSERVABLE, "temperature", *ELAPSED, *(n for n in CYCLIC for _ in range(2)), *STATIC)
"""The feature behind each input. Temperature's second says whether the step has a reading, and
each cyclic feature is a sine and a cosine."""


def columns_of(features: Iterable[str]) -> list[int]:
    """The places in `COLUMNS` of these features or groups."""
    wanted = {name for entry in features for name in GROUPS.get(entry, (entry,))}
    return [place for place, name in enumerate(COLUMNS) if name in wanted]
