"""Where each person stands on her `today`, and when her next period is likely."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import HIDDEN, OPEN_END, PREGNANCY, UNOBSERVED, Array
from luteal.cycle import SAME_PERIOD_DAYS, find_cycles
from luteal.errors import LutealError
from luteal.events.codec import encode
from luteal.events.cycle_head import CycleLength
from luteal.events.machine import NEVER, SPREAD, TYPICAL
from luteal.events.model import EventModel
from luteal.events.readout import read_out
from luteal.forecasting.renewal import HORIZON, NextPeriod, next_period
from luteal.forecasting.rise import sharpen
from luteal.io.pregnancy import with_pregnancies
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.network import DayNetwork

STALE_DAYS, STALE_CYCLES = 90, 3
"""A log is stale once it has been silent for longer than both."""
PEOPLE_AT_ONCE = 1_000


@dataclass(frozen=True)
class Outlook:
    shard: Shard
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


def outlooks(model: EventModel, shard: Shard, today: Array) -> Iterator[Outlook]:
    """The outlook of everyone in the shard, some people at a time."""
    group = np.arange(len(shard)) // PEOPLE_AT_ONCE
    for index in range(group.max(initial=0) + 1):
        theirs = today[group == index]
        yield _outlook(model, shard.keep_people(group == index).as_of(theirs), theirs)


def _outlook(model: EventModel, shard: Shard, today: Array) -> Outlook:
    shard = with_pregnancies(shard)  # an older cohort holds only the positive test
    cycles = find_cycles(shard)
    current = ~cycles.closed
    person, start = cycles.person[current], cycles.start[current]
    cycle_day = today[person] - start
    length, typical, spread = _cycle_lengths(model.period_forecaster, shard, person)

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
    length = CycleLength(*(part[rows] for part in length))
    earliest = (cycles.last_bleed[current] - start + SAME_PERIOD_DAYS + 1)[rows]
    person, start, cycle_day = person[rows], start[rows], cycle_day[rows]

    missed = np.repeat(length.unlogged_logit.sigmoid().numpy(), cycle_day.max(initial=0), 1)
    row, day = ragged.expand(cycle_day)
    date = start[row] + day
    unseen = shard.in_span([HIDDEN, UNOBSERVED], person[row], date, date)
    missed[row[unseen], day[unseen]] = 1
    chances = _daily_chances(length.without_pause(), HORIZON + int(cycle_day.max(initial=0)))
    pause_odds = (length.log_weight[:, -1] - length.log_weight[:, :-1].logsumexp(1)).exp().numpy()
    estimate = next_period(chances, cycle_day, earliest, missed, pause_odds)
    risen = np.zeros(len(person), bool)
    if len(shard.readings):
        temperature_model = FertilityModel.starter(model.network.device.type).network
        assert isinstance(temperature_model, DayNetwork)
        estimate, risen = sharpen(temperature_model.chances, shard, today, person, estimate)
    return Outlook(shard, today, status, person, cycle_day, chances, estimate, risen)


def _cycle_lengths(
    model: EventModel, shard: Shard, person: Array
) -> tuple[CycleLength, Array, Array]:
    """The head's view of these people's open cycles, and their typical length and spread."""
    if model.network.cycle_head is None:
        raise LutealError(
            "this model has no time-to-event head, as the paper preset has none; "
            "forecast with a tiny or small one"
        )
    timelines = encode(shard, model.vocabulary).without_end().take(person)
    hidden, inputs = read_out(model.network, timelines)
    with torch.no_grad():
        length = model.network.cycle_head(hidden, inputs.clock)
    clock = inputs.clock.cpu().numpy()
    return CycleLength(*(part.cpu() for part in length)), clock[:, TYPICAL], clock[:, SPREAD]


def _daily_chances(length: CycleLength, horizon: int) -> Array:
    """Column d: that a true cycle lasts d days. The last column: any longer."""
    days = torch.arange(SAME_PERIOD_DAYS + 1.0, horizon + 1)[None]
    chances = length.log_chance(days, torch.where(days < horizon, days, NEVER)).double().softmax(1)
    return np.pad(chances.numpy(), [(0, 0), (SAME_PERIOD_DAYS + 1, 0)])
