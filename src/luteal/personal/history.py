"""Her cycles beside the usual ranges, which are FIGO's of 2018."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import HIDDEN, PREGNANCY, UNOBSERVED, Array
from luteal.personal import words
from luteal.personal.person import Person

USUAL_CYCLE_DAYS, USUAL_PERIOD_DAYS = (24, 38), 8
STEADIEST_AGES, USUAL_SPREAD_DAYS = (26, 42), (7, 9)
"""The smaller spread is usual from the first age up to the second."""
RECENT = 12
FEWEST_OTHERS = 3
STEADY_SHARE = 0.12
"""Where cycles stray by more than this share of their length, a long one says nothing."""
GAP_DAYS = 120
"""A longer gap may as well be a pregnancy or a pause as a run of unlogged periods."""
OPEN, UNLOGGED, GAP, COUNTED = "open", "unlogged", "gap", "counted"


class Cycle(NamedTuple):
    start: int
    days: int
    """So far, if it is open."""
    period_days: int | None
    kind: str
    """`OPEN`, `UNLOGGED`, `GAP`, `COUNTED`, or the kind of span that excludes it."""
    on_hormones: bool


class Measure(NamedTuple):
    name: str
    hers: str
    usual: str
    standing: str


@dataclass(frozen=True)
class History:
    cycles: list[Cycle]
    """Newest first."""
    counted: list[Cycle]
    """Those that the figures describe."""
    measures: list[Measure]
    typical_cycle: int | None
    typical_period: int | None


def history(person: Person) -> History:
    cycles = _cycles(person)[::-1]
    counted = [cycle for cycle in cycles if cycle.kind == COUNTED]
    # Natural cycles and those on hormones are never pooled; the latest kind is described.
    counted = [cycle for cycle in counted if cycle.on_hormones == counted[0].on_hormones][:RECENT]
    lengths = [cycle.days for cycle in counted]
    periods = [cycle.period_days for cycle in counted if cycle.period_days]
    measures = list(
        filter(None, [_length(lengths), _spread(lengths, person.age), _period(periods)])
    )
    return History(cycles, counted, measures, _typical(lengths), _typical(periods))


def probably_unlogged(lengths: Array) -> Array:
    """Which cycles are close to a multiple of the steady ones around them, or far longer."""
    marked = np.zeros(len(lengths), bool)
    for index, length in enumerate(lengths if len(lengths) > FEWEST_OTHERS else []):
        others = lengths[np.argsort(np.abs(np.arange(len(lengths)) - index))[1 : RECENT + 1]]
        typical = np.quantile(others, 0.5, method="lower")
        stray = np.median(np.abs(others - typical))
        multiple = round(length / typical)
        near = abs(length - multiple * typical) <= (2 * max(stray, 1) + 2) * np.sqrt(multiple)
        steady = stray <= STEADY_SHARE * typical
        marked[index] = steady and multiple >= 2 and (near or length > GAP_DAYS)
    return marked


def _cycles(person: Person) -> list[Cycle]:
    shard, cycles = person.shard, person.cycles
    end = cycles.ends_by(person.outlook.today)
    days = end - cycles.start + 1
    hormonal = shard.on_hormones_between(cycles.person, cycles.start, end)
    kind = np.where(cycles.closed, COUNTED, OPEN).astype(object)
    natural = np.flatnonzero(cycles.complete & ~hormonal)  # on hormones, bleeds are often skipped
    kind[natural[probably_unlogged(days[natural])]] = UNLOGGED
    kind[(kind == UNLOGGED) & (days > GAP_DAYS)] = GAP
    for span in (UNOBSERVED, HIDDEN, PREGNANCY):
        touched = shard.in_span([span], cycles.person, cycles.start, end)
        kind[touched & (cycles.closed | (span == PREGNANCY))] = span
    # Someone who only ever ticks a first day has not said how long she bleeds.
    known = np.isfinite(cycles.period_length) & (cycles.period_length > 1).any()
    periods = [int(n) if ok else None for n, ok in zip(cycles.period_length, known, strict=True)]
    columns = (cycles.start.tolist(), days.tolist(), periods, kind, hormonal.tolist())
    return [Cycle(*row) for row in zip(*columns, strict=True)]


def _typical(days: list[int]) -> int | None:
    return int(np.median(days) + 0.5) if days else None


def _summary(days: list[int]) -> str:
    ends = f" ({min(days)}\N{EN DASH}{max(days)})" if min(days) < max(days) else ""
    return words.count(_typical(days) or 0, "day") + ends


def _tally(days: list[int], low: int, high: int) -> str:
    outside = {"shorter": sum(n < low for n in days), "longer": sum(n > high for n in days)}
    counts = [f"{n} of {len(days)} {word} than usual" for word, n in outside.items() if n]
    return ", ".join(counts) or "within the usual"


def _length(lengths: list[int]) -> Measure | None:
    if not lengths:
        return None
    low, high = USUAL_CYCLE_DAYS
    standing = _tally(lengths, low, high)
    return Measure("Cycle length", _summary(lengths), f"{low} to {high} days", standing)


def _period(periods: list[int]) -> Measure | None:
    if not periods:
        return None
    standing = _tally(periods, 1, USUAL_PERIOD_DAYS)
    return Measure("Period length", _summary(periods), f"up to {USUAL_PERIOD_DAYS} days", standing)


def _spread(lengths: list[int], age: float) -> Measure | None:
    if len(lengths) < FEWEST_OTHERS:
        return None
    spread, (tight, loose) = max(lengths) - min(lengths), USUAL_SPREAD_DAYS
    if not np.isnan(age):
        tight = loose = tight if STEADIEST_AGES[0] <= age < STEADIEST_AGES[1] else loose
    usual = f"up to {tight} days" if tight == loose else f"up to {tight} or {loose} days, by age"
    standing = "wider than usual" if spread > loose else "usual at some ages"
    standing = "within the usual" if spread <= tight else standing
    return Measure("Shortest to longest", words.count(spread, "day"), usual, standing)
