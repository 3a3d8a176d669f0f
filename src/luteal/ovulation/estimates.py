"""From a distribution over this cycle's ovulation day to everything that follows from it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.ovulation.curves import Estimates, given_ovulation

UNTIL_OVULATION = np.append(np.arange(-20, 40), np.inf)
"""What each class stands for. The two ends include days beyond them; infinity is no ovulation."""
PERIOD_CLASSES = 46
"""Today, tomorrow and so on; the last includes any later day."""
DAYS_AT_ONCE = 32_768


class Chances(NamedTuple):
    """The default network's answer for each day."""

    ovulation: Array
    period: Array
    unlogged: Array
    """That a period has come since the last logged one."""

    def estimates(self, curve: str) -> Estimates:
        return Estimates(*(self.ovulation @ of for of in given_ovulation(UNTIL_OVULATION, curve)))


def run_by_person(
    network: Callable[[Array], tuple[Array, ...]], features: Array, person: Array
) -> Chances:
    """Run a network that takes [people, days, features] over each person's rows, in one pass."""
    first = np.flatnonzero(ragged.run_starts(person))
    lengths = np.diff(first, append=len(person))
    shapes = ((len(UNTIL_OVULATION),), (PERIOD_CLASSES,), ())
    chances = Chances(*(np.zeros((len(person), *shape), np.float32) for shape in shapes))
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        longest = lengths[waiting[0]]
        batch, waiting = np.split(waiting, [max(DAYS_AT_ONCE // longest, 1)])
        place, day = ragged.expand(lengths[batch])
        rows = first[batch][place] + day
        padded = np.zeros((len(batch), longest, features.shape[1]), np.float32)
        padded[place, day] = features[rows]
        for whole, part in zip(chances, network(padded), strict=True):
            whole[rows] = part[place, day]
    return chances
