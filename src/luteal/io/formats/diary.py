"""A row per day, with a column for the flow and for each symptom."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from luteal.cohort.scales import LADDERS, NONE_WORDS
from luteal.cohort.schema import PERIOD, SPOTTING, UNOBSERVED, Array, is_free_text
from luteal.io.formats import demographics, events, temperatures
from luteal.io.headers import header_key
from luteal.io.intake import Format, Intake
from luteal.io.table import MISSING, NO, YES, Column, Rows, Table

COLUMNS = ("date", "period", "study_interval", *temperatures.COLUMNS, *demographics.COLUMNS)
ANSWERS = 30
"""The most different answers, and the longest, in a column of words that is not free text."""
HIGHEST_RATING = 12
TICKS = frozenset({"x", "y", "✓", "✔", "☑"})
_RATINGS = NONE_WORDS | YES | NO | TICKS | {word for ladder in LADDERS for word in ladder}
_SYMPTOM = re.compile(
    "ache|acne|anxi|bloat|breast|cramp|craving|fatigue|irritab|migraine|mood|mucus|nausea|pain"
    "|spotting|symptom"
)
# Who and when, or what the study worked out later, as against what she entered that day.
_BOOKKEEPING = re.compile(
    "id$|name|user|participant|subject|person|patient|client|wom[ae]n|mail|phone|site|group|^arm$"
    "|gender|cycle|phase|week|month|year|^day|date|stamp|time$|^cd$|index|^row|^no$|predict|fertil"
)
_LONG_FORM = "it has a row per entry, not per day; use --columns category=HEADER,value=HEADER"


def format_for(table: Table) -> Format | None:
    """Which columns are answers depends on the table, and is judged from its first rows."""
    others = ("category", "value", "end", "cycle_end", "period_length")
    if not table.has("date") or any(map(table.has, others)):
        return None
    taken = {table.columns.get(name) for name in ("user_id", *COLUMNS)}
    if not table.has("user_id") and not _SYMPTOM.search(header_key(table.headers[0])):
        taken.add(0)
    candidates = [
        table.add_column(position)
        for position, header in enumerate(table.headers)
        if position not in taken and header_key(header) and not _is_bookkeeping(header)
    ]
    rows = next(table.rows(["user_id", *candidates]), None) if candidates else None
    kinds = {name: _kind(rows, name) for name in candidates} if rows else {}
    rated = sum(kind == "rating" for kind in kinds.values()) * (not temperatures.has_any(table))
    named = any(_SYMPTOM.search(_key(table, name)) for name in candidates)
    of_cycles = table.has("start") or table.has("length")
    if not (table.has("period") or ((named or rated > 1) and not of_cycles)):
        return None
    answers = tuple(name for name, kind in kinds.items() if kind)
    return Format("diary", lambda other: other is table, COLUMNS + answers, partial(read, answers))


def _key(table: Table, name: str) -> str:
    return header_key(table.headers[table.columns[name]])


def _is_bookkeeping(header: str) -> bool:
    key = header_key(header)
    return is_free_text(header) or (
        bool(_BOOKKEEPING.search(key.replace("fluid", ""))) and not _SYMPTOM.search(key)
    )


def _kind(rows: Rows, name: str) -> str:
    """`rating` or `words`; empty for measurements, prose and labels, which are not read."""
    column = rows.text(name).folded()
    words = column.words[~column.words.isin(MISSING)].drop_duplicates()
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce").dropna()
    if _is_lh(rows.table, name):
        return "words" if numbers.isin([0, 1]).all() else ""
    if _SYMPTOM.search(_key(rows.table, name)):
        return "rating"
    if not ((numbers.abs() <= HIGHEST_RATING) & (numbers % 0.5 == 0)).all():
        return ""
    if len(words) and len(numbers) + words.isin(_RATINGS - {"0", "1"}).sum() == len(words):
        return "rating"
    # What never changes describes the person or the file, and is no entry.
    answers = pd.DataFrame({"who": rows.text("user_id").codes, "answer": column.codes})
    changes = answers.drop_duplicates()["who"].duplicated().any()
    few = len(words) <= ANSWERS and (words.str.len() <= ANSWERS).all()
    return "words" if changes and few else ""


def _is_lh(table: Table, name: str) -> bool:
    return table.columns[name] == table.columns.get("lh_test") and "result" not in _key(table, name)


def read(answers: tuple[str, ...], intake: Intake) -> None:
    table, thermometers, intervals = intake.table, temperatures.in_columns(intake), []
    for rows, person in intake.batches():
        day = intake.dates.days(rows, "date", required=True)
        _check_one_row_a_day(intake, rows, person, day, answers)
        for name in filter(table.has, ("period", *answers)):
            category, value = _entries(rows, name)
            filled = ~value.is_in(MISSING)
            category_column = Column(pd.Series([category]), np.zeros(len(rows), dtype=np.int8))
            events.add(intake, rows, name, person, day, category_column, value, filled)
        for thermometer in thermometers:
            thermometer.read(rows, person)
        demographics.read_beside_dates(intake, rows, person)
        if table.has("study_interval"):
            label = rows.text("study_interval")
            days = pd.DataFrame({"person": person, "in": label.per_row(label.words), "day": day})
            intervals.append(days.groupby(["person", "in"])["day"].agg(["min", "max"]))
    if intervals:
        _add_breaks(intake, pd.concat(intervals))


def _entries(rows: Rows, name: str) -> tuple[str, Column]:
    """A column's category, and its values as an events table would spell them."""
    table, value = rows.table, rows.text(name).folded()
    words = value.words.mask(value.words.isin(TICKS), "yes").replace({"n": "no"})
    words = words.str.replace(r"^([0-9]+)[.,]0+$", r"\1", regex=True)
    if name == "period":
        return PERIOD, replace(value, words=words.replace({"1": "yes"}))
    if _key(table, name) == SPOTTING.value:
        spotted = words.where(words.isin(MISSING | NONE_WORDS), SPOTTING.value)
        return PERIOD, replace(value, words=spotted.mask(words.isin(NONE_WORDS), ""))
    if _is_lh(table, name):
        results = dict.fromkeys(YES | {"+"}, "positive") | dict.fromkeys(NO, "negative")
        return "lh_test", replace(value, words=words.replace(results))
    header = Column(pd.Series([table.headers[table.columns[name]]]), np.zeros(1, dtype=int))
    return header.folded().words[0], replace(value, words=words)


def _check_one_row_a_day(
    intake: Intake, rows: Rows, person: Array, day: Array, answers: tuple[str, ...]
) -> None:
    table = rows.table
    for name in answers:
        if not table.has("period"):
            rows.refuse(rows.text(name).folded().is_in([PERIOD]), name, f"shows that {_LONG_FORM}")
    if table.has("time"):
        return
    cells = {name: rows.text(name).codes for name in filter(table.has, ("period", *answers))}
    entries = pd.DataFrame(cells).assign(person=person, day=day)
    # A day number that comes again counts the days of a cycle, even if the entries are alike.
    if not intake.dates.numbered:
        entries = entries.drop_duplicates()
    if 3 * (repeats := entries.duplicated(["person", "day"]).sum()) > len(entries) and repeats > 1:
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
