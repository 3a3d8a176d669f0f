"""Her latest cycles' temperatures, with estimated ovulation and the cautious fertile window."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.readings import BASAL, CORE, DEVIATION, SKIN, Series
from luteal.cohort.schema import Array
from luteal.ovulation.labeller import Labels, label
from luteal.ovulation.nights import find_nights
from luteal.ovulation.verdicts import BIPHASIC, MONOPHASIC
from luteal.personal import words
from luteal.personal.person import Person
from luteal.personal.window import NO_WINDOW, Window, fertile_window

MOST_STRETCHES, LONGEST_STRETCH = 3, 60
DRAWN_AHEAD = 10
SENSOR_NAMES = {
    CORE: "Core temperature",
    BASAL: "Waking temperature",
    SKIN: "Skin temperature",
    DEVIATION: "Change from your baseline",
}


class Trace(NamedTuple):
    """One device's resting temperature, a value a night."""

    series: Series
    day: Array
    celsius: Array


class Stretch(NamedTuple):
    """A cycle, or the last weeks of a long one."""

    title: str
    first: int
    last: int
    traces: list[Trace]
    bled: Array
    fertile: Array
    """The days at or over the cautious threshold."""
    less_likely: Array
    """The days under it."""
    ovulation: tuple[int, int, int] | None
    """The day, and the ends of its 90% interval."""
    finding: str

    @property
    def unestimated(self) -> Array:
        days = np.arange(self.first, self.last + 1)
        return np.setdiff1d(days, np.append(self.fertile, self.less_likely))


@dataclass(frozen=True)
class Temperatures:
    lines: list[str]
    """Where she stands today, or why no window is given."""
    stretches: list[Stretch]
    """Newest first."""

    @property
    def has_windows(self) -> bool:
        return any(len(each.fertile) or len(each.less_likely) for each in self.stretches)


def series_name(series: Series) -> str:
    return SENSOR_NAMES[series.sensor] + (f" ({series.device})" if series.device else "")


def temperatures(person: Person) -> Temperatures:
    shard, cycles = person.shard, person.cycles
    traces = _traces(shard, person.today)
    if not traces:
        explained = person.status in ("hormonal", "pregnant")
        return Temperatures([NO_WINDOW[person.status]] if explained else [], [])
    nights = np.concatenate([trace.day for trace in traces])
    window = fertile_window(person, int(nights.max()))
    labels, cycle_of = label(shard, cycles), cycles.containing(np.zeros_like(nights), nights)
    stretches = [
        _stretch(person, cycle, nights[cycle_of == cycle], traces, window, labels)
        for cycle in np.unique(cycle_of)[::-1][:MOST_STRETCHES].tolist()
    ]
    return Temperatures(window.lines, stretches)


def _stretch(
    person: Person, cycle: int, nights: Array, traces: list[Trace], window: Window, labels: Labels
) -> Stretch:
    """`cycle` is -1 for the nights before her first period."""
    shard, cycles = person.shard, person.cycles
    current = cycle == len(cycles.start) - 1
    first, last = int(nights.min()), int(nights.max())
    if cycle >= 0:
        ahead = person.today + DRAWN_AHEAD if window.reaches_today else last
        end = ahead if current else int(cycles.end[cycle])
        first, last = int(cycles.start[cycle]), end if end - last <= LONGEST_STRETCH / 2 else last
    first = max(first, last + 1 - LONGEST_STRETCH)

    def within(days: Array) -> Array:
        return (days >= first) & (days <= last)

    drawn = [Trace(t.series, t.day[within(t.day)], t.celsius[within(t.day)]) for t in traces]
    bled, fertile, less_likely = (
        days[within(days)]
        for days in (np.unique(shard.day[shard.bleeding]), window.fertile, window.less_likely)
    )
    estimated = len(fertile) or len(less_likely)
    return Stretch(
        f"Cycle from {words.spoken(cycles.start[cycle])}"
        if cycle >= 0
        else words.stretch(first, last),
        first,
        last,
        [trace for trace in drawn if len(trace.day)],
        bled,
        fertile,
        less_likely,
        *(_finding(labels, cycle, current=current) if estimated else (None, "")),
    )


def _traces(shard: Shard, today: int) -> list[Trace]:
    readings, traces = shard.readings, []
    for index in pd.unique(readings.series):
        nights = find_nights(replace(shard, readings=readings.keep(readings.series == index)))
        over = nights.day <= today  # this evening's readings belong to tomorrow's night
        if over.any():
            traces.append(Trace(readings.all_series[index], nights.day[over], nights.celsius[over]))
    return traces


def _finding(
    labels: Labels, cycle: int, *, current: bool
) -> tuple[tuple[int, int, int] | None, str]:
    if labels.status[cycle] == BIPHASIC:
        day, low, high = (int(days[cycle]) for days in (labels.ovulation, labels.low, labels.high))
        between = f" (90% range: {words.stretch(low, high, day)})" if low < high else ""
        return (day, low, high), f"Ovulation is estimated on {words.spoken(day, day)}{between}."
    if labels.status[cycle] == MONOPHASIC:
        return None, "The readings show no lasting rise, which happens in some cycles."
    if current:
        return None, "No rise is confirmed in this cycle so far."
    return None, "The readings are too few or too uneven to date ovulation."
