"""The one interface behind which the model and every baseline forecast the next period."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles, find_cycles
from luteal.evaluation.past import Past
from luteal.events.model import EventModel
from luteal.forecasting.outlook import outlooks
from luteal.forecasting.renewal import quantile

DAYS_AHEAD = 180
LAST_DAY = 89
"""The last day of a cycle on which to forecast. Later, `forecast` may call a log stale."""


@dataclass(frozen=True)
class Question:
    """People's logs as of the end of their `today`. Each has logged a period."""

    shard: Shard
    today: Array

    @cached_property
    def cycles(self) -> Cycles:
        return find_cycles(self.shard)

    @cached_property
    def cycle_day(self) -> Array:
        """0 on the first day of a period."""
        return self.today - self.cycles.start[~self.cycles.closed]

    @cached_property
    def past(self) -> Past:
        """Her earlier cycle lengths, and who she was when this cycle began."""
        return Past.of(self.shard, self.today - self.cycle_day, self.cycles, self.cycles.length)


class Forecast(NamedTuple):
    chances: Array
    """[people, DAYS_AHEAD + 1]: column k is a start k days from today; the last, any later."""
    point: Array
    """Days from today."""


Forecaster = Callable[[Question], Forecast]


def ahead(chances: Array) -> Array:
    """Chances by day, with all from `DAYS_AHEAD` on in one column, and summing to 1."""
    kept = np.column_stack([chances[:, :DAYS_AHEAD], chances[:, DAYS_AHEAD:].sum(1)])
    return kept / kept.sum(1, keepdims=True)


def model_forecaster(model: EventModel) -> Forecaster:
    """What `forecast` says the next morning, before anything more is logged."""

    def forecast(question: Question) -> Forecast:
        parts = outlooks(model, question.shard, question.today + 1)
        from_tomorrow = np.concatenate([part.next_period.chances for part in parts])
        chances = ahead(np.pad(from_tomorrow, [(0, 0), (1, 0)]))
        return Forecast(chances, quantile(chances, 0.5))

    return forecast
