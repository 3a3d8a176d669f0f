"""The kinds of day and of person by which errors are broken down."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.evaluation.fertility.yardsticks import Labelled
from luteal.evaluation.people import earlier_cycles
from luteal.ovulation.cleaning import usable

EXTREME_PEOPLE, FEWEST_CYCLES = 100, 5
LAST_DAY, MOST_CYCLES = 45, 12
AGES = {"under 20": 20, "20 to 29": 30, "30 to 39": 40, "40 and over": np.inf}
BMIS = {"under 18.5": 18.5, "18.5 to 25": 25, "25 to 30": 30, "30 and over": np.inf}
GROUPS = {
    "cycle_day": [*map(str, range(1, LAST_DAY + 1)), f"{LAST_DAY + 1}+"],
    "past_cycles": [*map(str, range(MOST_CYCLES)), f"{MOST_CYCLES}+"],
    "regularity": ["most regular", "most irregular"],
    "age": [*AGES, "unknown"],
    "bmi": [*BMIS, "unknown"],
}


class Extremes(NamedTuple):
    group: Array
    """For each person, the index in `GROUPS["regularity"]`, or -1."""
    size: int
    eligible: int


def ovulation_spread(people: Labelled) -> Array:
    """Each person's SD of the labeller's ovulation day; NaN without five dated cycles."""
    days = pd.Series(people.ovulation_day).groupby(people.cycles.person)
    spread = days.std().where(days.count() >= FEWEST_CYCLES)
    return spread.reindex(range(len(people.shard))).to_numpy()


def extremes(spreads: Sequence[Array]) -> Extremes:
    """The 100 people at each end, or half of those who have a spread."""
    spread = np.concatenate(spreads)
    eligible = int(np.isfinite(spread).sum())
    size, order = min(EXTREME_PEOPLE, eligible // 2), np.argsort(spread, kind="stable")
    group = np.full(len(spread), -1)
    group[order[:size]], group[order[eligible - size : eligible]] = 0, 1
    return Extremes(group, size, eligible)


def groups_of_days(people: Labelled, regularity: Extremes) -> dict[str, Array]:
    """Each day's index in each of `GROUPS`, or -1."""
    cycles, days = people.cycles, people.days
    past = earlier_cycles(cycles.person, usable(cycles))
    bmi = people.shard.users["bmi"].to_numpy()[days.person]
    return {
        "cycle_day": people.cycle_day.clip(max=LAST_DAY),
        "past_cycles": past.clip(max=MOST_CYCLES)[days.cycle],
        "regularity": regularity.group[people.first_number + days.person],
        # NaN sorts last, which is "unknown".
        "age": np.searchsorted(list(AGES.values()), people.age, side="right"),
        "bmi": np.searchsorted(list(BMIS.values()), bmi, side="right"),
    }
