"""The thesis's filters on readings and cycles, and a count of what each removes."""

from collections import Counter

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import Readings
from luteal.cohort.schema import Array
from luteal.cycle import Cycles, find_cycles

SHORTEST_CYCLE, LONGEST_CYCLE = 10, 150
SETTLING_SECONDS = 45 * 60
"""A sensor that was taken out passes through plausible values as it cools and warms again."""
OUT_OF_RANGE = "readings outside their sensor's range"
NO_PERIODS = "readings of people with no logged period"
UNUSED = {OUT_OF_RANGE: "check the sensor column", NO_PERIODS: "check that the files' ids match"}
"""Each with what to do if they are many."""


def clean(readings: Readings) -> Readings:
    implausible, settling = _faults(readings)
    return readings.keep(~implausible & ~settling) if implausible.any() else readings


def usable(cycles: Cycles) -> Array:
    """The cycles that are trained on and scored. Every cycle gets a label and predictions."""
    return cycles.complete & (cycles.length >= SHORTEST_CYCLE) & (cycles.length <= LONGEST_CYCLE)


def filter_counts(shard: Shard) -> Counter[str]:
    implausible, settling = _faults(shard.readings)
    cycles = find_cycles(shard)
    marks = {
        "readings": np.ones_like(implausible),
        OUT_OF_RANGE: implausible,
        NO_PERIODS: ~np.isin(np.arange(len(shard)), cycles.person)[shard.readings.person],
        "readings while a sensor settled": settling,
        "cycles": np.ones_like(cycles.closed),
        "cycles that are incomplete": ~cycles.closed,
        "cycles that are hidden, unobserved or pregnancies": cycles.closed & cycles.excluded,
        f"cycles under {SHORTEST_CYCLE} days": cycles.complete & (cycles.length < SHORTEST_CYCLE),
        f"cycles over {LONGEST_CYCLE} days": cycles.complete & (cycles.length > LONGEST_CYCLE),
    }
    return Counter({name: int(marked.sum()) for name, marked in marks.items()})


def _faults(readings: Readings) -> tuple[Array, Array]:
    """Readings out of range, and those just after one that was too cold. Neither looks ahead."""
    implausible, cold = readings.out_of_range
    settling = np.zeros_like(cold)
    source = np.flatnonzero(cold & ragged.run_ends(cold))
    row = source + 1
    while len(row):
        source, row = source[row < len(cold)], row[row < len(cold)]
        soon = readings.second[row] - readings.second[source] <= SETTLING_SECONDS
        soon &= readings.person[row] == readings.person[source]
        soon &= readings.series[row] == readings.series[source]
        settling[row[soon]] = True
        source, row = source[soon], row[soon] + 1
    return implausible, settling & ~implausible
