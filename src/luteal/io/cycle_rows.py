"""Turns rows of cycles into the events and spans from which the cycle rule gives them back."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.schema import (
    BLEEDING,
    HIDDEN,
    PLACEHOLDER_DAY,
    PREGNANCY,
    UNOBSERVED,
    UNSPECIFIED_FLOW,
    Array,
    to_days,
)
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.builder import Builder
from luteal.io.headers import FLOW_COLUMNS

PREGNANCY_DAYS = 280
UNKNOWN_DAYS = 30
"""The room left, and marked unobserved, where an undated history lacks a cycle."""
FLOW_OF_SCORE = (UNSPECIFIED_FLOW, *BLEEDING[:3])
PEOPLE_AT_ONCE = 20_000


def pack_flows(scores: Iterable[Array]) -> Array | int:
    """Each row's scores, 0 to 3 by day of the period, as the digits of one base-4 number."""
    return sum(np.nan_to_num(score).astype(np.int64) << 2 * day for day, score in enumerate(scores))


def add_cycles(rows: pd.DataFrame, builder: Builder) -> None:
    """A row has `person, start, number, length, period_length, flows, conception, excluded`."""
    for _, some in rows.groupby(rows["person"] // PEOPLE_AT_ONCE):
        cycles = _with_dates(_in_order(some, builder), builder)
        _add_periods(cycles, builder)
        _add_ends(cycles, builder)


def _in_order(rows: pd.DataFrame, builder: Builder) -> pd.DataFrame:
    """Each cycle once, with no length that the cycle rule could not give."""
    rows = rows.assign(place=rows["start"].fillna(rows["number"]))
    cycles = rows.drop_duplicates(["person", "place"], keep="last").sort_values(["person", "place"])
    builder.tally.left_out["cycles repeated by a later row"] += len(rows) - len(cycles)
    short = cycles["length"] <= SAME_PERIOD_DAYS
    builder.tally.left_out[f"cycle lengths of {SAME_PERIOD_DAYS} days or fewer"] += short.sum()
    return cycles.assign(
        length=cycles["length"].mask(short | cycles["conception"]),
        short=short,
        skips=_next(cycles, "number") > cycles["number"] + 1,
    )


def _with_dates(cycles: pd.DataFrame, builder: Builder) -> pd.DataFrame:
    """Lay undated cycles end to end, and find where each row's successor starts."""
    undated, length = cycles["start"].isna(), cycles["length"]
    person = cycles["person"]
    if person[undated].isin(person[~undated]).any():
        raise LutealError(
            "one person has cycles both with and without dates; import those tables separately"
        )
    builder.people.clear_flag("dates_known", person[undated].to_numpy())
    unknown = length.isna() | cycles["skips"]
    room = length.fillna(0) + UNKNOWN_DAYS * unknown + PREGNANCY_DAYS * cycles["conception"]
    start = cycles["start"].fillna(PLACEHOLDER_DAY + room.groupby(person).cumsum() - room)
    if (start + length.fillna(0)).max() >= to_days([f"{limits.LAST_YEAR + 1}-01-01"])[0]:
        raise LutealError(
            f"one person's cycles run past the year {limits.LAST_YEAR}; check the user_id column"
        )
    cycles = cycles.assign(start=start)
    return cycles.assign(
        next_start=_next(cycles, "start").fillna(np.inf),
        # Without a length, the next row closes a cycle only if nothing suggests a gap.
        doubtful=length.isna()
        & (undated | cycles[["short", "skips", "conception", "excluded"]].any(axis=1)),
    )


def _add_periods(cycles: pd.DataFrame, builder: Builder) -> None:
    person, start, flows = (
        cycles[name].to_numpy(np.int64) for name in ("person", "start", "flows")
    )
    scored_days = np.searchsorted(4 ** np.arange(len(FLOW_COLUMNS)), flows, side="right")
    stated = cycles["period_length"].to_numpy()
    days = np.fmax(np.fmax(stated, scored_days), 1)
    # Later bleeding would join this period to the next, and both lengths would be lost.
    room = cycles["length"].to_numpy() - SAME_PERIOD_DAYS
    builder.tally.left_out["bleeding days too near the next period"] += int(
        (days - np.fmin(days, room)).sum()
    )
    cycle, offset = ragged.expand(np.fmin(days, room).astype(np.int64))
    score = (flows[cycle] >> 2 * np.minimum(offset, len(FLOW_COLUMNS))) & 3
    builder.add_events(person[cycle], start[cycle] + offset, FLOW_OF_SCORE, score)

    measured = (stated > 0) | (scored_days > 0)
    lists_every_day = (cycles["next_start"] == start + 1).to_numpy()
    builder.people.clear_flag(
        "period_length_known", np.setdiff1d(person, person[measured | lists_every_day])
    )
    assumed = builder.tally.assumed
    assumed["first day only, for periods without a length"] += (
        ~measured & np.isin(person, person[measured])
    ).sum()
    assumed["daily flow, where it outlasts the period's length"] += (scored_days > stated).sum()


def _add_ends(cycles: pd.DataFrame, builder: Builder) -> None:
    """A known end implies the next period; what lies between that and the next row is unseen."""
    person, start, next_start = (cycles[name] for name in ("person", "start", "next_start"))
    implied = start + cycles["length"]
    gap = next_start - implied
    begins = gap > SAME_PERIOD_DAYS
    first_days = implied[begins].to_numpy(np.int64)
    builder.add_events(
        person[begins].to_numpy(), first_days, [UNSPECIFIED_FLOW], np.zeros_like(first_days)
    )
    builder.tally.assumed["a period on the day after a cycle's end"] += begins.sum()
    # An implied period this near the next row would be the same period, and move that row's start.
    lost = (gap != 0) & (gap <= SAME_PERIOD_DAYS)
    builder.tally.left_out["cycle lengths that do not fit the next row's start"] += lost.sum()

    def add_spans(kind: str, which: pd.Series, first: pd.Series, last: pd.Series) -> None:
        which = which & (first <= last) & np.isfinite(last)
        columns = (column[which].to_numpy(np.int64) for column in (person, first, last))
        owner, first_day, last_day = columns
        builder.add_spans(owner, first_day, last_day, kind)

    eve = next_start - 1
    add_spans(UNOBSERVED, begins, implied + 1, eve)
    add_spans(UNOBSERVED, lost, np.minimum(implied, eve), eve)
    add_spans(UNOBSERVED, cycles["doubtful"], start + 1, eve)
    add_spans(PREGNANCY, cycles["conception"], start, np.minimum(start + PREGNANCY_DAYS - 1, eve))
    add_spans(HIDDEN, cycles["excluded"], start, np.minimum((implied - 1).fillna(start), eve))


def _next(cycles: pd.DataFrame, column: str) -> pd.Series:
    return cycles.groupby("person")[column].shift(-1)
