"""One person's exports become one log: the newer of an app wins, and a day has one flow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import (
    BLEEDING,
    HORMONAL,
    OPEN_END,
    PERIOD,
    SPOTTING,
    UNOBSERVED,
    UNSPECIFIED_FLOW,
    Array,
    Item,
)
from luteal.io.apps.log import Log
from luteal.io.builder import Builder
from luteal.io.coverage import Stretch, without
from luteal.io.hormones import days_covered, dose_spans
from luteal.io.owners import Owners
from luteal.io.people import PLAUSIBLE

FLOWS = (SPOTTING, UNSPECIFIED_FLOW, *BLEEDING[:-1])
"""Of several on one day, the later here counts."""
REPLACED = "entries replaced by a newer export"


class Share(NamedTuple):
    """What is left of a log once newer ones have had their say."""

    log: Log
    events: list[tuple[int, Item]]
    overruled: list[Stretch]


def logs_by_person(logs: Sequence[Log], owners: Owners, builder: Builder) -> dict[int, list[Log]]:
    """An export with nothing in it is left out, unless it is all there is."""
    by_person, exports = defaultdict(list), set()
    for export in logs:
        if not export.size:
            builder.tally.left_out["exports without a cycle entry or a temperature"] += 1
            continue
        key = export.app, export.path
        if export.owner is None:
            periods = export.period_days if export.lists_periods else export.period_days[:0]
            person = owners.of_export(export, periods, counts=key not in exports)
            if not len(periods):
                for series, readings in export.readings.items():
                    owners.saw_readings(export, export.app, series, *readings)
        else:
            person = int(builder.people.number([export.owner])[0])
        builder.tally.read[export.app] += key not in exports
        builder.tally.rows[export.app] += export.size
        exports.add(key)
        by_person[person].append(export)
    return by_person


def add_logs(builder: Builder, person: int, logs: Sequence[Log]) -> None:
    """Call it after her tables and cohorts are read, so that it knows what they cover."""
    watched = [log.cover for log in logs if len(log.period_days)]
    shares = list(_shares(logs))
    flows = _flow_of_each_day(shares)
    spans = list(_hormonal_spans(shares))
    builder.observe(person, watched, spans + [span for log in logs for span in log.spans])
    watched += builder.coverage.period_stretches(person)
    for log, events, overruled in shares:
        builder.coverage.source = log.app
        builder.coverage.extend(log.app, (), log.cover)
        builder.tally.merged[REPLACED] += len(log.days) - len(events)
        kept = [
            (day, item) for day, item in events if item.category != PERIOD or flows[day] == item
        ]
        builder.tally.merged["second flows on one day"] += len(events) - len(kept)
        _add_events(builder, person, kept)
        for series, (seconds, celsius) in log.readings.items():
            second = np.array(seconds)
            keep = ~_within(second // DAY_SECONDS, overruled)
            builder.tally.merged[REPLACED] += int((~keep).sum())
            wearer = np.full(keep.sum(), person)
            builder.add_readings(wearer, second[keep], np.array(celsius)[keep], series)
        for first, last, kind in log.spans:
            parts = without((first, last), overruled)
            spans += [(start, end, kind) for start, end in parts if start == first]
    spans += _unobserved_spans(logs, watched)
    if spans:
        starts, ends, kinds = map(np.array, zip(*sorted(set(spans)), strict=True))
        builder.add_spans(np.full(len(starts), person), starts, ends, kinds)
    _add_age(builder, person, logs)


def _shares(logs: Sequence[Log]) -> Iterator[Share]:
    newer: dict[tuple[str, str], list[Stretch]] = defaultdict(list)
    for log in sorted(logs, key=_age)[::-1]:
        overruled = newer[log.app, log.part].copy()
        newer[log.app, log.part].append(log.cover)
        keep = (~_within(np.array(log.days), overruled)).tolist()
        events = zip(log.days, log.items, keep, strict=True)
        yield Share(log, [(day, item) for day, item, kept in events if kept], overruled)


def _age(log: Log) -> tuple[int, int, float]:
    """The export that reaches further is the newer. On one day, clocks decide."""
    return log.cover[1], log.exported or 0, log.written


def _within(days: Array, stretches: Sequence[Stretch]) -> Array:
    inside = np.zeros(len(days), dtype=bool)
    for first, last in stretches:
        inside |= (first <= days) & (days <= last)
    return inside


def _flow_of_each_day(shares: Sequence[Share]) -> dict[int, Item]:
    flows = [event for share in shares for event in share.events if event[1].category == PERIOD]
    return dict(sorted(flows, key=lambda event: FLOWS.index(event[1])))


def _add_events(builder: Builder, person: int, events: Sequence[tuple[int, Item]]) -> None:
    numbers: dict[Item, int] = {}
    item = np.array([numbers.setdefault(entry, len(numbers)) for _, entry in events], dtype=int)
    day = np.array([day for day, _ in events], dtype=np.int32)
    builder.add_events(np.full(len(day), person), day, list(numbers), item)


def _hormonal_spans(shares: Sequence[Share]) -> Iterator[tuple[int, int, str]]:
    """An export knows how far it reaches, which the cohort's entries do not show."""
    doses = sorted(
        (day, days, share.log.cover[1])
        for share in shares
        for day, item in share.events
        if (days := days_covered(item))
    )
    if doses:
        day, lasts, until = np.array(doses).T
        _, starts, ends = dose_spans(np.zeros_like(day), day, lasts, until.max())
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            yield start, end, HORMONAL


def _unobserved_spans(logs: Sequence[Log], watched: list[Stretch]) -> list[tuple[int, int, str]]:
    """After the export of her periods, a period may go unseen.

    An export that does not say when it was made may be today's, so it leaves no such span.
    """
    gaps = [
        gap
        for log in logs
        if log.exported is not None and len(log.period_days)
        for gap in without((log.cover[1] + 1, OPEN_END), watched)
        if gap[0] == log.cover[1] + 1
    ]
    return [(first, last, UNOBSERVED) for first, last in gaps]


def _add_age(builder: Builder, person: int, logs: Sequence[Log]) -> None:
    first = min(log.cover[0] for log in logs)
    for log in logs:
        age = np.nan if log.born is None else (first - log.born) // 365.25
        if PLAUSIBLE["age"][0] <= age <= PLAUSIBLE["age"][1]:
            builder.people.add_fact("age", np.array([person]), np.array([age]), first)
