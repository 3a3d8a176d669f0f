"""How past forecasts did for her, each made again from only what was known at the time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from luteal.cohort.readings import NO_READINGS
from luteal.evaluation.people import snapshots
from luteal.forecasting.outlook import outlooks
from luteal.personal.headline import likely_days
from luteal.personal.history import COUNTED, GAP, RECENT, UNLOGGED, History
from luteal.personal.person import Person


class PastForecast(NamedTuple):
    made: int
    """The first day of the period before."""
    expected: int
    low: int
    high: int
    came: int
    unlogged: bool
    """A period probably came in between, or a long gap followed. It is scored all the same."""

    @property
    def error(self) -> int:
        return self.came - self.expected

    @property
    def within(self) -> bool:
        return self.low <= self.came <= self.high


@dataclass(frozen=True)
class Record:
    forecasts: list[PastForecast]
    """Newest first."""

    @property
    def within(self) -> int:
        return sum(forecast.within for forecast in self.forecasts)

    @property
    def reach(self) -> int:
        """Days either side of the middle estimate that hold every range, with room for misses."""
        halves = (max(f.high - f.expected, f.expected - f.low) for f in self.forecasts)
        return max(halves, default=0) + 4

    @property
    def half_within_days(self) -> int:
        errors = [abs(forecast.error) for forecast in self.forecasts]
        return int(np.quantile(errors, 0.5, method="inverted_cdf"))


def record(person: Person, history: History) -> Record:
    cycles = [c for c in history.cycles if c.kind in (COUNTED, UNLOGGED, GAP)][:RECENT][::-1]
    if not cycles:
        return Record([])
    made = np.array([cycle.start for cycle in cycles], np.int32)
    # Temperatures move a forecast only after a rise, and on a cycle's first day there is none.
    log = replace(person.shard, readings=NO_READINGS)
    (outlook,) = outlooks(person.model, snapshots(log, np.zeros_like(made), made), made)
    days = likely_days(outlook.next_period.chances, made[outlook.person]).tolist()
    forecasts = [
        PastForecast(c.start, middle, low, high, c.start + c.days, c.kind != COUNTED)
        for c, (middle, low, high) in zip((cycles[i] for i in outlook.person), days, strict=True)
    ]
    return Record(forecasts[::-1])
