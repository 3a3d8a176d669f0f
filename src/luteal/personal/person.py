"""One person, as known on one day."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import OPEN_END, to_date, to_day
from luteal.cycle import Cycles
from luteal.errors import require
from luteal.forecasting.outlook import Outlook, outlooks
from luteal.forecasting.tables import Today, each_today, parse_today

if TYPE_CHECKING:
    from luteal.events.model import EventModel

YEARS = range(1000, 9000)
"""Those with room on both sides for a calendar."""


@dataclass(frozen=True)
class Person:
    """Days, here and throughout this layer, count from 1970."""

    outlook: Outlook
    model: "EventModel"
    """Or an ONNX export in its place."""

    @classmethod
    def of(cls, cohort: Cohort, model: "EventModel", today: Today) -> "Person":
        """The cohort's only person."""
        (shard,) = filter(len, cohort.shards())
        day = each_today(shard, parse_today(today), given=today is not None)
        # With no entry, she has no last day to stand on.
        day = np.where(day == OPEN_END, to_day(datetime.date.today()), day)
        require(to_date(day[0]).year in YEARS, "today is out of range; check its year")
        (outlook,) = outlooks(model, shard, day)
        return cls(outlook, model)

    @property
    def shard(self) -> Shard:
        """Her log, with nothing later than today."""
        return self.outlook.shard

    @property
    def today(self) -> int:
        return int(self.outlook.today[0])

    @property
    def status(self) -> str:
        return str(self.outlook.status[0])

    @property
    def has_estimate(self) -> bool:
        return len(self.outlook.person) > 0

    @property
    def cycles(self) -> Cycles:
        return self.outlook.cycles

    @property
    def age(self) -> float:
        """NaN if unknown."""
        return float(self.shard.age_on(np.maximum(self.outlook.today, self.shard.first_day))[0])
