"""The cycle rule, written once.

Bleeding heavier than spotting, 10 days or fewer after the last such day, is the same period.
Any later, it starts a new period and a new cycle.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import (
    HIDDEN,
    OPEN_END,
    PREGNANCY,
    UNOBSERVED,
    UNSPECIFIED_FLOW,
    Array,
    to_dates,
)

SAME_PERIOD_DAYS = 10
EXCLUDING_SPANS = (HIDDEN, PREGNANCY, UNOBSERVED)
PHASES = ("menstrual", "follicular", "luteal")
LUTEAL_DAYS = 14
"""The calendar convention behind `phase`; no ovulation is observed."""


@dataclass(frozen=True)
class Cycles:
    """A shard's cycles as parallel arrays, sorted by person and start."""

    person: Array
    start: Array
    last_bleed: Array
    end: Array
    """The day before the next start, or an open cycle's last logged day."""
    closed: Array
    """Whether a later period is logged."""
    excluded: Array
    """Inside a hidden, pregnancy or unobserved span: listed, but no statistic and no target."""
    length: Array
    """Days; NaN while open, or where unobserved days may hide a period."""
    period_length: Array
    """Consecutive days of bleeding from the start; NaN where she gave the first day only."""

    @property
    def complete(self) -> Array:
        """The cycles that count: closed and not excluded."""
        return self.closed & ~self.excluded

    def ends_by(self, last: Array) -> Array:
        """Each cycle's last day, if an open one runs to its person's `last`."""
        return np.where(self.closed, self.end, last[self.person])

    def containing(self, person: Array, day: Array) -> Array:
        """The index of the cycle in which each day falls, or -1 before a first period."""
        starts = ragged.person_day(self.person, self.start)
        index = np.searchsorted(starts, ragged.person_day(person, day), side="right") - 1
        return np.where(np.append(self.person, -1)[index] == person, index, -1)

    def starts_on(self, person: Array, day: Array) -> Array:
        """Whether each day is the first of a cycle."""
        return np.append(self.start, OPEN_END)[self.containing(person, day)] == day

    def excludes(self, person: Array, day: Array) -> Array:
        """Whether each day falls in an excluded cycle."""
        return np.append(self.excluded, False)[self.containing(person, day)]

    def phase(self, cycle: Array, day: Array) -> Array:
        """Each day's index in `PHASES`; -1 after the period of a cycle that is not complete."""
        menstrual = day - self.start[cycle] < np.nan_to_num(self.period_length, nan=1)[cycle]
        luteal = self.end[cycle] - day < LUTEAL_DAYS
        return np.select([menstrual, ~self.complete[cycle], luteal], [0, -1, 2], default=1)


def find_cycles(shard: Shard) -> Cycles:
    bleeds = np.flatnonzero(shard.bleeding)
    person, day = shard.person[bleeds], shard.day[bleeds]
    since_bleed = np.diff(ragged.person_day(person, day), prepend=-(1 << 40))
    opens = since_bleed > SAME_PERIOD_DAYS
    breaks = since_bleed > 1
    first_run_end = day[np.roll(breaks, -1)][opens[breaks]]
    last_bleed = day[np.roll(opens, -1)]

    person, start = person[opens], day[opens]
    closed = ~ragged.run_ends(person)
    end = np.where(closed, np.roll(start, -1) - 1, shard.last_day[person])
    known = closed & ~shard.in_span([UNOBSERVED], person, start, end)
    # A table of cycles implies one last period, of which it gives the first day and no more.
    unspecified = np.array([item == UNSPECIFIED_FLOW for item in shard.items], dtype=bool)
    flow_unknown = unspecified[shard.item[bleeds[opens]]]
    implied = flow_unknown & (end == start)
    has_period_length = shard.users["period_length_known"].to_numpy()[person] & ~implied
    # Another of her sources may give whole periods. Two lists of first days may differ by one, so
    # without a flow, two days in a row are not yet a period logged day by day.
    has_period_length |= first_run_end - start >= np.where(flow_unknown, 2, 1)
    return Cycles(
        person=person,
        start=start,
        last_bleed=last_bleed,
        end=end,
        closed=closed,
        excluded=shard.in_span(EXCLUDING_SPANS, person, start, end),
        length=np.where(known, end - start + 1, np.nan),
        period_length=np.where(has_period_length, first_run_end - start + 1, np.nan),
    )


def cycle_table(shard: Shard) -> pd.DataFrame:
    """`user_id, start, length, period_length, excluded`."""
    cycles = find_cycles(shard)
    return pd.DataFrame(
        {
            "user_id": shard.ids(cycles.person),
            "start": to_dates(cycles.start),
            "length": pd.array(cycles.length, dtype="Int64"),
            "period_length": pd.array(cycles.period_length, dtype="Int64"),
            "excluded": cycles.excluded,
        }
    )


def daily_table(shard: Shard) -> pd.DataFrame:
    """`user_id, date, cycle_day, phase, excluded`, from a first period to the last entry."""
    cycles = find_cycles(shard)
    cycle, offset = ragged.expand(cycles.end - cycles.start + 1)
    person, day = cycles.person[cycle], cycles.start[cycle] + offset
    # From the first unobserved day on, a period may have begun unseen.
    unseen = shard.in_span([UNOBSERVED], person, cycles.start[cycle], day)
    return pd.DataFrame(
        {
            "user_id": shard.ids(person),
            "date": to_dates(day),
            "cycle_day": pd.arrays.IntegerArray(offset + 1, unseen),
            "phase": pd.array(PHASES, dtype="str").take(cycles.phase(cycle, day), allow_fill=True),
            "excluded": cycles.excluded[cycle],
        }
    )
