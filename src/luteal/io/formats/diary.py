"""A row per day, with a column for the flow and for each symptom."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from luteal.cohort import ragged
from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import HORMONAL_METHODS, NO_BIRTH_CONTROL, PERIOD, UNOBSERVED, Array, Item
from luteal.io.formats import demographics, diary_flows, events, temperatures
from luteal.io.formats.diary_columns import (
    FLOW,
    LOG,
    RATING,
    SIGN,
    SYMPTOM,
    entries,
    flows_in,
    is_bookkeeping,
    key_of,
    kind_of,
    names_flow,
    parts_of,
)
from luteal.io.headers import header_key
from luteal.io.hormones import days_covered
from luteal.io.intake import Format, Intake
from luteal.io.period_marks import NAMED_MARKS
from luteal.io.slips import refuse_year_out_of_turn
from luteal.io.table import MISSING, Column, Rows, Table

COLUMNS = (
    *("date", "period", "study_interval", "bleeding_excluded"),
    *(*temperatures.COLUMNS, *demographics.COLUMNS),
)
_LONG_FORM = "it has a row per entry, not per day; use --columns category=HEADER,value=HEADER"


def format_for(table: Table) -> Format | None:
    """Which columns are answers depends on the table, and is judged from its first rows."""
    for name in ("start", "end"):
        if table.has("date", name) and _holds_ticks(table, name):
            del table.columns[name]
    others = ("category", "value", "end", "cycle_end", "period_length")
    if not table.has("date") or any(map(table.has, others)):
        return None
    taken = {table.columns.get(name) for name in ("user_id", *COLUMNS)}
    if not table.has("user_id") and not SYMPTOM.search(header_key(table.headers[0])):
        taken.add(0)
    candidates = [
        table.add_column(position)
        for position, header in enumerate(table.headers)
        if position not in taken and header_key(header) and not is_bookkeeping(header)
    ]
    rows = next(table.rows(["user_id", *candidates]), None) if candidates else None
    kinds = {name: kind for name in candidates if rows and (kind := kind_of(rows, name))}
    of_cycles = table.has("start") or table.has("length")
    if table.has("period"):
        kinds = {"period": FLOW} | kinds
    elif of_cycles:
        return None
    elif FLOW not in kinds.values():
        # What cannot be read as a flow is then an error, as it is under a plainer header.
        kinds |= {name: FLOW for name in candidates if names_flow(table, name)}
    rated = [*kinds.values()].count(RATING) * (not temperatures.has_any(table))
    named = any(SYMPTOM.search(key_of(table, name)) for name in candidates)
    if not (named or rated > 1 or {FLOW, LOG, SIGN} & {*kinds.values()}):
        return None
    return Format("diary", lambda other: other is table, (*COLUMNS, *kinds), partial(read, kinds))


def _holds_ticks(table: Table, name: str) -> bool:
    """As `Period start` may, in place of dates."""
    words = set(table.first_words(name).folded().words)
    return bool(words & YES) and words <= YES | NO | MISSING


def read(kinds: dict[str, str], intake: Intake) -> None:
    table, thermometers, intervals = intake.table, temperatures.in_columns(intake), []
    for rows, person in intake.batches():
        day = intake.dates.days(rows, "date", required=True)
        _check_one_row_a_day(intake, rows, person, day, kinds)
        if not intake.dates.numbered:
            refuse_year_out_of_turn(rows, "date", person, day)
        flows = {name: flows_in(rows, name) for name, kind in kinds.items() if kind == FLOW}
        for name in [name for name in kinds if name not in flows]:
            category, value = entries(rows, name)
            if category == PERIOD:
                flows[name] = replace(value, words=value.words.mask(value.words.isin(MISSING), ""))
                continue
            if kinds[name] == LOG:
                marks = value.words.isin(NAMED_MARKS)
                flows[name] = replace(value, words=value.words.where(marks, ""))
                value = replace(value, words=value.words.mask(marks, ""))
            named = Column.of(category, len(rows))
            for part in parts_of(value):
                events.add(intake, rows, name, person, day, named, part, ~part.is_in(MISSING))
        measured = np.zeros(len(rows), dtype=bool)
        for thermometer in thermometers:
            thermometer.read(rows, person)
            if table.has("excluded"):
                measured |= ~np.isnan(thermometer.values(rows))
        diary_flows.add(intake, rows, person, day, flows, measured)
        if table.has("birth_control"):
            rows = _with_days_off(rows, person, day)
            _add_doses(intake, rows, person, day)
        demographics.read_beside_dates(intake, rows, person)
        if table.has("study_interval"):
            label = rows.text("study_interval")
            days = pd.DataFrame({"person": person, "in": label.per_row(label.words), "day": day})
            intervals.append(days.groupby(["person", "in"])["day"].agg(["min", "max"]))
    if intervals:
        _add_breaks(intake, pd.concat(intervals))


def _with_days_off(rows: Rows, person: Array, day: Array) -> Rows:
    """Where she fills in her method day by day, an empty cell means that she used none."""
    methods = rows.text("birth_control")
    blank = methods.is_in([""])
    filled = ragged.person_day(person, day)[~blank]
    off = blank & np.isin(person, person[~blank][np.isin(filled + 1, filled)])
    cells = np.where(off, NO_BIRTH_CONTROL, methods.per_row(methods.words))
    return Rows(rows.table, rows.cells | {"birth_control": pa.array(cells)}, rows.index)


def _add_doses(intake: Intake, rows: Rows, person: Array, day: Array) -> None:
    """A method that never changes is a fact about her. One that does, and a dose, are entries."""
    name, methods = "birth_control", demographics.methods_in(rows)
    which = pd.Series(methods.per_row(pd.Categorical(methods.words).codes)).replace(-1, np.nan)
    changes = which.groupby(person).transform("nunique").to_numpy() > 1
    methods = replace(methods, words=methods.words.fillna(""))
    doses = methods.per_row([days_covered(Item(name, word)) > 0 for word in methods.words])
    chosen = doses & (changes | ~methods.is_in(HORMONAL_METHODS))
    events.add(intake, rows, name, person, day, Column.of(name, len(rows)), methods, chosen)


def _check_one_row_a_day(
    intake: Intake, rows: Rows, person: Array, day: Array, kinds: dict[str, str]
) -> None:
    table = rows.table
    if FLOW not in kinds.values():
        for name in kinds:
            rows.refuse(rows.text(name).folded().is_in([PERIOD]), name, f"shows that {_LONG_FORM}")
    if table.has("time"):
        return
    cells = {name: rows.text(name).codes for name in kinds}
    days = pd.DataFrame(cells).assign(person=person, day=day)
    # A day number that comes again counts the days of a cycle, even if the days are alike.
    if not intake.dates.numbered:
        days = days.drop_duplicates()
    if 3 * (repeats := days.duplicated(["person", "day"]).sum()) > len(days) and repeats > 1:
        raise table.error(
            "many days have several rows; give each day its own date, or use --columns "
            "user_id=HEADER for several people, or category=HEADER,value=HEADER for single entries"
        )


def _add_breaks(intake: Intake, intervals: pd.DataFrame) -> None:
    """Nobody kept the diary between two intervals of a study."""
    whole = intervals.groupby(level=[0, 1]).agg({"min": "min", "max": "max"}).reset_index()
    whole = whole.sort_values(["person", "min"])
    whole["resumed"] = whole.groupby("person")["min"].shift(-1)
    breaks = whole[whole["resumed"] > whole["max"] + 1]
    person, last, resumed = breaks[["person", "max", "resumed"]].to_numpy(np.int32).T
    intake.builder.add_spans(person, last + 1, resumed - 1, UNOBSERVED)
