"""Who is compared, and on which cycles. Each rule reads real and synthetic logs alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cohort.shard import NO_SPANS
from luteal.cycle import Cycles
from luteal.events.demographics import prompt_words
from luteal.stats.cycle_stats import LONGEST_CYCLE_DAYS, clean_cycles

YOUNGEST, OLDEST = 21, 33


@dataclass(frozen=True)
class Population:
    who: str
    choose: Callable[[Shard, Cycles], tuple[Array, Array]]
    """Marks the people who belong, and the cycles that count."""
    age_strata: dict[str, tuple[float, float]]
    """The youngest and oldest age in each, in whole years."""


def ever_birth_control(shard: Shard) -> Array:
    """By her stated method or her entries. Spans are not read: synthetic people have none."""
    words = prompt_words(replace(shard, spans=NO_SPANS), lifetime=True)
    return (words["ever_birth_control"] == "yes").to_numpy()


def _everyone(shard: Shard, cycles: Cycles) -> tuple[Array, Array]:
    # One lapse of two years would swamp a group's mean, so lapses are compared on their own.
    return shard.has_events, cycles.complete & (cycles.length <= LONGEST_CYCLE_DAYS)


def _comparison_cohort(shard: Shard, cycles: Cycles) -> tuple[Array, Array]:
    counted = clean_cycles(cycles)
    of_age = np.floor(shard.users["age"]).between(YOUNGEST, OLDEST).to_numpy()
    has_cycles = np.bincount(cycles.person[counted], minlength=len(shard)) > 0
    return of_age & has_cycles & ~ever_birth_control(shard), counted


POPULATIONS = {
    "everyone": Population(
        "people with a log",
        _everyone,
        {"under 21": (0, 20), "21-26": (21, 26), "27-33": (27, 33), "34-39": (34, 39)}
        | {"40 and over": (40, np.inf)},
    ),
    "comparison": Population(
        f"people aged {YOUNGEST} to {OLDEST} with no birth control and three usable cycles",
        _comparison_cohort,
        {str(age): (age, age) for age in range(YOUNGEST, OLDEST + 1)},
    ),
}
