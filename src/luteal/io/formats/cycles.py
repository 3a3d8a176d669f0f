"""A row per cycle or per period, and plain lists of period dates."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from luteal.cohort.schema import OPEN_END, Array, is_free_text
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.io import limits
from luteal.io.cycle_rows import pack_flows
from luteal.io.formats import demographics
from luteal.io.headers import FLOW_COLUMNS, header_key, names_periods
from luteal.io.intake import Format, Intake
from luteal.io.people import UNDATED
from luteal.io.table import Rows, Table
from luteal.io.written_dates import looks_like_date

COLUMNS = (
    *("start", "end", "cycle_end", "length", "period_length", "cycle_number"),
    *("conception", "excluded", "bleeding_excluded", *FLOW_COLUMNS, *demographics.COLUMNS),
)
USUAL_PERIOD_LIMIT = 15
"""Days. A column of periods that are mostly longer holds cycles."""


def read(intake: Intake, to_metric: Mapping[str, float] | None = None) -> None:
    parts = []
    for rows, person in intake.batches():
        start = _starts(intake, rows, person)
        number = rows.counts("cycle_number", 0, 100_000)
        if "cycle_number" in rows.cells:
            unplaced = np.isnan(start) & np.isnan(number)
            rows.refuse(unplaced, "cycle_number", "is empty; number every cycle")
        period_length = _period_lengths(intake, rows, start)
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


def _starts(intake: Intake, rows: Rows, person: Array) -> Array:
    if intake.dates.numbered:
        intake.builder.people.clear_flag("dates_known", person)
    for name in ("start", "date"):
        if name in rows.cells:
            return intake.dates.days(rows, name, required=True).astype(float)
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


def _is_date_list(table: Table) -> bool:
    # Beside any other column, a date could be the date of anything.
    others = table.other_headers(["user_id", "date"])
    others = [header for header in others if not is_free_text(header)]
    if table.has("date"):
        # A column of times is what is left of a logger's table.
        return not others and header_key(table.header("date")) != "time"
    if len(others) != 1 or not names_periods(others[0]):
        return False
    position = [header.strip() for header in table.headers].index(others[0])
    name = table.add_column(position)
    first = next(table.rows([name]), None)
    if first and any(map(looks_like_date, first.text(name).words[:3])):
        table.columns["date"] = position
    return table.has("date")


def _is_cycle_table(table: Table) -> bool:
    logged = table.has("category") or table.has("value")
    return not logged and (table.has("start") or (table.has("length") and not table.has("date")))


FORMAT = Format("cycles", _is_cycle_table, COLUMNS, read)
DATE_LIST = Format("period dates", _is_date_list, ("date",), read)
