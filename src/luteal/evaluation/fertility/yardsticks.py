"""People with their labels, and the ovulation days that estimates are scored against."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import Array
from luteal.cohort.split import split_of
from luteal.cycle import Cycles, find_cycles
from luteal.ovulation.cleaning import usable
from luteal.ovulation.days import Days, find_days
from luteal.ovulation.groups import in_groups
from luteal.ovulation.labeller import Calibration, Labels, label
from luteal.ovulation.nights import Nights, find_nights
from luteal.ovulation.targets import Ovulations, from_labels, from_reference, from_truth, targets_of
from luteal.ovulation.verdicts import BIPHASIC

TRUTH, REFERENCE, LABELLER = "truth", "reference", "labeller"


@dataclass(frozen=True)
class Labelled:
    shard: Shard
    first_number: int
    """How many people came before these."""
    cycles: Cycles
    nights: Nights
    labels: Labels
    reference: pd.DataFrame | None

    @cached_property
    def ovulations(self) -> dict[str, Ovulations]:
        """By each yardstick that these people have, the most trustworthy first."""
        found = {TRUTH: from_truth(self.shard)} if "truth" in self.shard.tables else {}
        if self.reference is not None:
            found[REFERENCE] = from_reference(self.shard, self.cycles, self.reference)
        return found | {LABELLER: from_labels(self.cycles, self.labels)}

    @cached_property
    def days(self) -> Days:
        return find_days(self.shard, self.cycles)

    @cached_property
    def cycle_day(self) -> Array:
        """0 on a logged period's first day."""
        return self.days.day - self.cycles.start[self.days.cycle]

    @cached_property
    def age(self) -> Array:
        """On each day."""
        return self.shard.age_on(self.days.day, self.days.person)

    @cached_property
    def ovulation_day(self) -> Array:
        """The labeller's, in days from each usable cycle's start; otherwise NaN."""
        dated = usable(self.cycles) & (self.labels.status == BIPHASIC)
        return np.where(dated, self.labels.ovulation - self.cycles.start, np.nan)

    def until_ovulation(self, against: str) -> Array:
        """For each day: infinite if its cycle has no ovulation, and NaN if it is not scored."""
        until = targets_of(self.days, self.cycles, self.ovulations[against]).until_ovulation
        return np.where(usable(self.cycles)[self.days.cycle], until, np.nan)


def labelled(
    people: Cohort, reference: pd.DataFrame | None, calibration: Calibration
) -> Iterator[Labelled]:
    done = 0
    for shard in in_groups(people.shards()):
        cycles, nights = find_cycles(shard), find_nights(shard)
        labels = label(shard, cycles, nights, calibration)
        yield Labelled(shard, done, cycles, nights, labels, reference)
        done += len(shard)


def ids_in(cohort: Cohort, part: str, fold: int) -> list[str]:
    ids = cohort.users["user_id"]
    return ids[split_of(ids.tolist(), fold) == part].tolist()
