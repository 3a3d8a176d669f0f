"""The form in which each part of the simulator hands over what was logged."""

from typing import NamedTuple

from luteal.cohort.schema import Array, Item


class Entries(NamedTuple):
    items: tuple[Item, ...]
    cycle: Array
    """The row in `TrueCycles`."""
    day: Array
    item: Array
    """The index in `items`."""
