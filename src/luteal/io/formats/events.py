"""`user_id, date, category, value`, with any vocabulary."""

import re

import numpy as np
import pandas as pd

from luteal.cohort.scales import NONE_WORDS, YES
from luteal.cohort.schema import BLEEDING, PERIOD, SPOTTING, Array, Item
from luteal.io.formats import demographics, temperatures
from luteal.io.intake import Format, Intake
from luteal.io.period_marks import END, MARKS
from luteal.io.table import Column, Rows
from luteal.io.thermometers import BESIDE

REQUIRED = ("date", "category", "value")
FLOWS = tuple(item.value for item in (SPOTTING, *BLEEDING))
NO_FLOW = NONE_WORDS | {"no flow"}
FLOW_SYNONYMS = {
    "spot": "spotting",
    "spotting / very light": "spotting",
    "very light": "light",
    "somewhat light": "light",
    "very low": "light",
    "low": "light",
    "moderate": "medium",
    "normal": "medium",
    "somewhat heavy": "heavy",
    "very heavy": "heavy",
    "high": "heavy",
    "very high": "heavy",
    **dict.fromkeys(YES - {"1", "x", "y"}, "unspecified"),
}
EXCLUDED = "entries marked as excluded"


def read(intake: Intake) -> None:
    readings = temperatures.InRows(intake)
    for rows, person in intake.batches():
        day = intake.dates.days(rows, "date", required=True)
        category, value = rows.text("category").folded(), rows.text("value").folded()
        rows.refuse(category.is_in([""]), "category", "is empty; name it, or remove the row")
        # A diary melted into rows has an empty value on each day that nothing happened.
        empty = value.is_in([""])
        intake.leave_out("rows with an empty value", empty)
        chosen = ~empty & ~readings.read(rows, person)
        if intake.format.marking:
            chosen &= ~intake.predicted(rows, chosen)
        if "excluded" in rows.cells:
            marked = chosen & rows.text("excluded").folded().is_in(YES)
            intake.leave_out(EXCLUDED, marked)
            chosen &= ~marked
        add(intake, rows, "value", person, day, category, value, chosen)
        demographics.read_beside_dates(intake, rows, person)


def add(
    intake: Intake,
    rows: Rows,
    column: str,
    person: Array,
    day: Array,
    category: Column,
    value: Column,
    chosen: Array,
) -> None:
    """Add the chosen rows as events. `column` is where their values came from."""
    values = value.words
    if rows.table.decimal_comma:
        values = values.str.replace(r"^(-?\d+),(\d\d?)$", r"\1.\2", regex=True)
    at = np.flatnonzero(chosen)
    pair = category.codes[at].astype(np.int64) * len(values) + value.codes[at]
    item, pairs = pd.factorize(pair)
    categories = category.words.iloc[pairs // len(values)].tolist()
    items = list(map(_item, categories, values.iloc[pairs % len(values)].tolist()))

    no_flow = np.array([name == PERIOD and word in NO_FLOW for name, word in items], dtype=bool)
    valid = np.array([name != PERIOD or word in FLOWS for name, word in items], dtype=bool)
    marks = np.array([name == PERIOD and word in MARKS for name, word in items], dtype=bool)
    if (wrong := ~(valid | no_flow | marks)[item]).any():
        first = wrong.argmax()
        problem = _not_a_flow(items[item[first]].value)
        rows.refuse(np.arange(len(rows)) == at[first], column, problem)
    intake.leave_out("period rows that say no bleeding", no_flow[item])
    if marks.any():
        ends = np.array([MARKS.get(word) == END for _, word in items])[item]
        found = {"person": person[at], "day": day[at], "ends": ends, "row": rows.index[at]}
        intake.period_marks.append(pd.DataFrame(found)[marks[item]])

    at, item = at[valid[item]], item[valid[item]]
    intake.builder.add_events(person[at], day[at], items, item)
    bleeding = np.array([entry in BLEEDING for entry in items], dtype=bool)
    intake.owners.saw_periods(rows.table, day[at[bleeding[item]]])


def _not_a_flow(value: str) -> str:
    """One short word or number is quoted. Anything longer may be a private note."""
    quoted = f"has {value!r}, which " if re.fullmatch(r"[\w.+-]{1,12}", value) else ""
    return f"{quoted}is not a flow; a period is {', '.join(FLOWS)} or none"


def _item(category: str, value: str) -> Item:
    if category.rstrip("s.:") != PERIOD:
        return Item(category, value)
    return Item(PERIOD, flow_of(value))


def flow_of(value: str) -> str:
    flow = value.replace("_", " ").rstrip(".")
    return FLOW_SYNONYMS.get(flow, flow)


FORMAT = Format(
    "events", lambda table: table.has(*REQUIRED), (*REQUIRED, *BESIDE, *demographics.COLUMNS), read
)
