"""A row per cycle or per period."""

import datetime
from collections.abc import Mapping

import numpy as np
import pandas as pd

from luteal.cohort.schema import OPEN_END, Array, to_day
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.io import limits
from luteal.io.cycle_rows import pack_flows
from luteal.io.formats import demographics
from luteal.io.headers import FLOW_COLUMNS
from luteal.io.intake import Format, Intake
from luteal.io.owners import TOTALS
from luteal.io.people import UNDATED
from luteal.io.slips import refuse_year_out_of_turn
from luteal.io.table import Rows, Table

COLUMNS = (
    *("start", "end", "cycle_end", "length", "period_length", "cycle_number"),
    *("conception", "excluded", "bleeding_excluded", *FLOW_COLUMNS, *demographics.COLUMNS),
)
USUAL_PERIOD_LIMIT = 15
"""Days. A column of periods that are mostly longer holds cycles."""


def read(intake: Intake, to_metric: Mapping[str, float] | None = None) -> None:
    parts = []
    for rows, person in intake.batches():
        if "start" in rows.cells:
            summary = rows.text("start").is_in(TOTALS)
            intake.leave_out("summary rows", summary)
            rows, person = rows.keep(~summary), person[~summary]
        start = _starts(intake, rows, person)
        number = rows.counts("cycle_number", 0, 100_000)
        if "cycle_number" in rows.cells:
            unplaced = np.isnan(start) & np.isnan(number)
            rows.refuse(unplaced, "cycle_number", "is empty; number every cycle")
        period_length = _period_lengths(intake, rows, start)
        _refuse_overlaps(rows, person, start, period_length)
        length = _lengths(intake, rows, start, period_length)
        part = {
            "person": person,
            "start": start,
            "number": number,
            "length": length,
            "period_length": period_length,
            "flows": pack_flows(rows.counts(name, 0, 3) for name in FLOW_COLUMNS),
            "conception": rows.flags("conception", default=False),
            "excluded": rows.flags("excluded", default=False)
            | rows.flags("bleeding_excluded", default=False),
            "predicted": intake.predicted(rows),
        }
        parts.append(pd.DataFrame(part))
        day = np.nan_to_num(start, nan=UNDATED).astype(np.int32)
        order = np.where(day == UNDATED, np.nan_to_num(number, nan=UNDATED), day)
        demographics.read_columns(intake, rows, person, order, to_metric)
    if parts:
        cycles = _without_predictions(pd.concat(parts, ignore_index=True))
        if cycles["start"].isna().all():
            cycles["number"] = cycles["number"].fillna(cycles.groupby("person").cumcount())
        if not intake.table.has("user_id"):
            _drop_running_length(intake, cycles)
        _check_lengths_meet(intake.table, cycles)
        starts = cycles["start"].fillna(cycles["length"].cumsum()).dropna()
        intake.owners.saw_periods(intake.table, starts.to_numpy(np.int64))
        intake.cycle_rows.append(cycles)


def _without_predictions(cycles: pd.DataFrame) -> pd.DataFrame:
    """A length that leads to a predicted period is a prediction too."""
    predicted = cycles.pop("predicted")
    if not predicted.any():
        return cycles
    ends = pd.MultiIndex.from_arrays([cycles["person"], cycles["start"] + cycles["length"]])
    foreseen = ends.isin(pd.MultiIndex.from_frame(cycles[predicted][["person", "start"]].dropna()))
    return cycles.assign(length=cycles["length"].mask(foreseen))[~predicted]


def _drop_running_length(intake: Intake, cycles: pd.DataFrame) -> None:
    """In her own table, the length of a cycle that has yet to end is a guess or a count so far."""
    start, today = cycles["start"], to_day(datetime.date.today())
    running = (start == start.max()) & (start <= today) & (start + cycles["length"] >= today)
    intake.leave_out("lengths of cycles that have not ended", running.to_numpy())
    cycles.loc[running, "length"] = np.nan


def _starts(intake: Intake, rows: Rows, person: Array) -> Array:
    if intake.dates.numbered:
        intake.builder.people.clear_flag("dates_known", person)
    for name in ("start", "date"):
        if name in rows.cells:
            start = intake.dates.days(rows, name, required=True)
            refuse_year_out_of_turn(rows, name, person, start)
            return start.astype(float)
    return np.full(len(rows), np.nan)


def _lengths(intake: Intake, rows: Rows, start: Array, period_length: Array) -> Array:
    given = rows.counts("length", 1, limits.CYCLE_DAYS)
    # Beside a period's last day, a plain "length" may count its days, or its nights.
    repeats = np.isin(period_length - given, (0, 1))
    if "end" in rows.cells and 2 * repeats.sum() > np.isfinite(period_length - given).sum():
        given = np.full(len(rows), np.nan)
    _refuse_if_usual(
        rows,
        given <= SAME_PERIOD_DAYS,
        given,
        "length",
        "is too short for a cycle; for days of bleeding, use --columns period_length=HEADER",
    )
    dated = _days_until(intake, rows, "cycle_end", start, limits.CYCLE_DAYS)
    # Some studies end a cycle on the day that the next begins.
    disagree = (dated < given) | (dated > given + 1)
    rows.refuse(disagree, "length", "does not match the cycle's dates; correct one of them")
    return np.where(np.isnan(given), dated, given)


def _period_lengths(intake: Intake, rows: Rows, start: Array) -> Array:
    given = rows.counts("period_length", 0, limits.PERIOD_DAYS)
    dated = _days_until(intake, rows, "end", start, limits.PERIOD_DAYS)
    _refuse_if_usual(
        rows,
        dated > USUAL_PERIOD_LIMIT,
        dated,
        "end",
        "is too late for a period's last day; if it ends the cycle, use --columns cycle_end=HEADER",
    )
    return np.where(np.isnan(dated), np.where(given > 0, given, np.nan), dated)


def _refuse_overlaps(rows: Rows, person: Array, start: Array, period_length: Array) -> None:
    """A mistyped end would join two periods, and a cycle would be lost."""
    if "end" in rows.cells:
        cycle = -pd.Series(start).sort_values().groupby(pd.Series(person)).diff(-1).sort_index()
        overlaps = (cycle > SAME_PERIOD_DAYS) & (period_length > cycle)
        rows.refuse(overlaps.to_numpy(), "end", "is after her next start; correct one of them")


def _days_until(intake: Intake, rows: Rows, name: str, start: Array, limit: int) -> Array:
    """Days from the start to the date in a column, both counted."""
    end = intake.dates.days(rows, name, required=False)
    days = np.where(end == OPEN_END, np.nan, end - start + 1)
    rows.refuse(days < 1, name, "is before the start; correct one of them")
    rows.refuse(days > limit, name, f"is over {limit:,} days after the start; correct one of them")
    return days


def _refuse_if_usual(rows: Rows, odd: Array, values: Array, column: str, problem: str) -> None:
    """A few odd values are data. When most are odd, the column means something else."""
    if 2 * odd.sum() > np.isfinite(values).sum():
        rows.refuse(odd, column, problem)


def _check_lengths_meet(table: Table, cycles: pd.DataFrame) -> None:
    """Lengths that belong to the row before, or are all a day out, would invent periods."""
    cycles = cycles.drop_duplicates(["person", "start"], keep="last").sort_values("start")
    gap = (
        cycles.groupby("person")["start"].shift(-1) - cycles["start"] - cycles["length"]
    ).dropna()
    missed = ((gap != 0) & (gap <= SAME_PERIOD_DAYS)).sum()
    if missed > 1 and 2 * missed > len(gap):
        raise table.error(
            "most cycles do not end on the day before the next row starts; correct their lengths "
            "or ends, or remove that column to use the start dates alone"
        )


def _is_cycle_table(table: Table) -> bool:
    logged = table.has("category") or table.has("value")
    return not logged and (table.has("start") or (table.has("length") and not table.has("date")))


FORMAT = Format("cycles", _is_cycle_table, COLUMNS, read)
