"""The days that get an estimate, and those on which none applies."""

from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import HORMONAL, PREGNANCY, Array
from luteal.cycle import Cycles

OK, ON_HORMONES, PREGNANT, STALE = range(4)
STATUSES = ("ok", "hormonal", "pregnant", "stale")


class Days(NamedTuple):
    """Parallel arrays: every day of each person, from her first period to her last entry."""

    person: Array
    day: Array
    cycle: Array
    """The index of the logged cycle."""
    status: Array


def find_days(shard: Shard, cycles: Cycles, last: Array | None = None) -> Days:
    """`last` gives each person another last day, for looking ahead."""
    last = shard.last_entry if last is None else last
    end = cycles.ends_by(last)
    cycle, offset = ragged.expand(end - cycles.start + 1)
    person, start = cycles.person[cycle], cycles.start[cycle]
    day = start + offset
    status = np.select(
        [
            shard.in_span([PREGNANCY], person, day, day),
            shard.on_hormones(day, person),
            # She may ovulate at any time before the first period after either.
            shard.in_span([PREGNANCY, HORMONAL], person, start, day),
        ],
        [PREGNANT, ON_HORMONES, STALE],
        OK,
    )
    return Days(person, day, cycle, status)
