"""Where each person stands on her `today`, and when her next period is likely.

Nothing here needs PyTorch, so that an ONNX export can stand in for the model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import HIDDEN, OPEN_END, PREGNANCY, UNOBSERVED, Array
from luteal.cycle import SAME_PERIOD_DAYS, Cycles, find_cycles
from luteal.events.codec import encode
from luteal.events.machine import SPREAD, TYPICAL
from luteal.forecasting.renewal import HORIZON, NextPeriod, next_period
from luteal.forecasting.rise import sharpen
from luteal.io.pregnancy import with_pregnancies

if TYPE_CHECKING:
    from luteal.events.model import EventModel

STALE_DAYS, STALE_CYCLES = 90, 3
"""A log is stale once it has been silent for longer than both."""
PEOPLE_AT_ONCE = 1_000


@dataclass(frozen=True)
class Outlook:
    shard: Shard
    cycles: Cycles
    today: Array
    status: Array
    person: Array
    """The people to whom an estimate applies; what follows has a row for each."""
    cycle_day: Array
    """0 on the first day of her last logged period."""
    length: Array
    """Column d: the chance that a cycle of hers lasts d days."""
    next_period: NextPeriod
    rise_confirmed: Array
    """Whether her temperatures have sharpened `next_period`."""


def outlooks(model: "EventModel", shard: Shard, today: Array) -> Iterator[Outlook]:
    """The outlook of everyone in the shard, some people at a time."""
    group = np.arange(len(shard)) // PEOPLE_AT_ONCE
    for index in range(group.max(initial=0) + 1):
        theirs = today[group == index]
        yield _outlook(model, shard.keep_people(group == index).as_of(theirs), theirs)


def _outlook(model: "EventModel", shard: Shard, today: Array) -> Outlook:
    shard = with_pregnancies(shard)  # a generated cohort, or one of format 1, has the test alone
    cycles = find_cycles(shard)
    current = ~cycles.closed
    person, start = cycles.person[current], cycles.start[current]
    cycle_day = today[person] - start
    forecaster = model.period_forecaster
    length = forecaster.cycle_lengths(
        encode(shard, forecaster.vocabulary).without_end().take(person)
    )
    typical, spread = length.clock[:, TYPICAL], length.clock[:, SPREAD]

    silence = today[person] - shard.last_entry[person]
    stale = (silence > np.maximum(STALE_DAYS, STALE_CYCLES * typical)) | (cycle_day >= HORIZON)
    # No period since a pregnancy ended: her old cycles do not say when the first will come.
    stale |= shard.in_span([PREGNANCY], person, start, today[person])
    status = np.full(len(shard), "no_periods", dtype=object)
    status[person] = np.where(cycle_day > typical + 2 * spread + 1, "overdue", "ok")
    status[person[shard.on_hormones(today)[person]]] = "hormonal"
    status[person[stale]] = "stale"
    dated = today != OPEN_END
    status[dated & shard.in_span([PREGNANCY], np.arange(len(shard)), today, today)] = "pregnant"

    rows = np.flatnonzero(~stale)
    length = length.take(rows)
    earliest = (cycles.last_bleed[current] - start + SAME_PERIOD_DAYS + 1)[rows]
    person, start, cycle_day = person[rows], start[rows], cycle_day[rows]

    missed = np.repeat(length.p_missed, cycle_day.max(initial=0), 1)
    row, day = ragged.expand(cycle_day)
    date = start[row] + day
    unseen = shard.in_span([HIDDEN, UNOBSERVED], person[row], date, date)
    missed[row[unseen], day[unseen]] = 1
    chances = length.daily_chances(HORIZON + int(cycle_day.max(initial=0)))
    estimate = next_period(chances, cycle_day, earliest, missed, length.pause_odds)
    risen = np.zeros(len(person), bool)
    if len(shard.readings):
        estimate, risen = sharpen(model, shard, cycles, today, person, estimate)
    return Outlook(shard, cycles, today, status, person, cycle_day, chances, estimate, risen)
