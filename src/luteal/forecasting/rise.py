"""A confirmed rise in temperature says when the next period is, better than the calendar can."""

from typing import TYPE_CHECKING, cast

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import Array
from luteal.cycle import Cycles, find_cycles
from luteal.forecasting.renewal import NextPeriod
from luteal.ovulation import evidence
from luteal.ovulation.days import OK, find_days
from luteal.ovulation.estimates import PERIOD_CLASSES
from luteal.ovulation.nights import find_nights
from luteal.ovulation.verdicts import BIPHASIC, GOOD_ODDS, unanchored

if TYPE_CHECKING:
    from luteal.events.model import EventModel
    from luteal.ovulation.model import FertilityModel

LOOK_BACK_DAYS, RECENT_DAYS = 28, 18
CALENDAR_SHARE = 0.04
"""Kept for what a rise cannot foretell, such as a pregnancy."""


def fertility_model_of(model: "EventModel") -> "FertilityModel":
    """The fertility starter, of which an export has its own copy."""
    if hasattr(type(model), "cautious_threshold"):
        return cast("FertilityModel", model)
    from luteal.ovulation.model import FertilityModel

    return FertilityModel.starter(model.network.device.type)


def sharpen(
    model: "EventModel",
    shard: Shard,
    cycles: Cycles,
    today: Array,
    person: Array,
    calendar: NextPeriod,
) -> tuple[NextPeriod, Array]:
    """These people's next periods, and for whom a rise has changed the calendar's answer."""
    confirmed = _has_risen(shard, cycles, person, today[person])
    if not confirmed.any():
        return calendar, confirmed
    risen = np.isin(np.arange(len(shard)), person[confirmed])
    shard = shard.keep_people(risen)
    cycles = find_cycles(shard)
    days = find_days(shard, cycles, today[risen])
    found = fertility_model_of(model).chances(shard, cycles, days)
    last = np.flatnonzero(ragged.run_ends(days.person))
    applies = days.status[last] == OK
    last, confirmed[confirmed] = last[applies], applies

    # The model takes today's log as whole, but she may yet bleed today: ask it as of yesterday.
    starts_today = found.period[last - 1, 1] / found.period[last - 1, 1:].sum(1)
    later = found.period[last, 1:-1] / found.period[last, 1:-1].sum(1, keepdims=True)
    chances, p_unlogged = calendar.chances.copy(), calendar.p_unlogged.copy()
    chances[confirmed] *= CALENDAR_SHARE
    chances[confirmed, : PERIOD_CLASSES - 1] += (1 - CALENDAR_SHARE) * np.column_stack(
        [starts_today, (1 - starts_today[:, None].astype(float)) * later]
    )
    chances[confirmed] /= chances[confirmed].sum(1, keepdims=True)
    p_unlogged[confirmed] = found.unlogged[last - 1]
    return NextPeriod(chances, p_unlogged), confirmed


def _has_risen(shard: Shard, cycles: Cycles, person: Array, today: Array) -> Array:
    """Since her last logged period, and lately enough that the high days may still be going on."""
    first = np.maximum(cycles.start[cycles.containing(person, today)], today - LOOK_BACK_DAYS)
    nightly = evidence.cut(find_nights(shard), person, first, first, today)
    verdicts = unanchored(nightly, evidence.Expected(), GOOD_ODDS)
    since = today - first - verdicts.chances @ evidence.DAYS
    return (verdicts.status == BIPHASIC) & (since <= RECENT_DAYS)
