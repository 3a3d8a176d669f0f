"""Age, height, weight, BMI and birth control: as a table, or as columns of another."""

from collections.abc import Mapping

import numpy as np

from luteal.cohort.schema import Array
from luteal.io.hormones import METHODS
from luteal.io.intake import Format, Intake
from luteal.io.owners import REMEDY
from luteal.io.people import FACTS, FLAGS, PLAUSIBLE, UNDATED
from luteal.io.table import MISSING, Column, Rows, Table

COLUMNS = FACTS + FLAGS
_BAND = "[<>≤≥]=? ?[0-9.]+|[0-9.]+ ?(- ?[0-9.]+|[+])"
_UNITS = {"age": "years", "height": "cm", "weight": "kg", "bmi": "kg/m2"}


def read_columns(
    intake: Intake,
    rows: Rows,
    person: Array,
    day: Array | int = UNDATED,
    to_metric: Mapping[str, float] | None = None,
) -> None:
    people = intake.builder.people
    for name in filter(rows.cells.__contains__, PLAUSIBLE):
        cells = rows.text(name)
        banded = cells.per_row(cells.words.str.fullmatch(_BAND))
        intake.leave_out(f"values of {name} that are ranges", banded)
        values = np.full(len(rows), np.nan)
        values[~banded] = rows.keep(~banded).numbers(name) * (to_metric or {}).get(name, 1)
        low, high = PLAUSIBLE[name]
        wrong = (values < low) | (values > high)
        # A few are slips, and 0 means not given; most of a column is another unit.
        if 2 * (wrong & (values > 0)).sum() > (values > 0).sum():
            problem = f"is not from {low} to {high}; give it in {_UNITS[name]}"
            rows.refuse(wrong & (values > 0), name, problem)
        intake.leave_out(f"implausible values of {name}", wrong)
        people.add_fact(name, person, np.where(wrong, np.nan, values), day)
    if "birth_control" in rows.cells:
        methods = methods_in(rows)
        people.add_fact("birth_control", person, methods.per_row(methods.words), day)
    for flag in filter(rows.cells.__contains__, FLAGS):
        people.clear_flag(flag, person[~rows.flags(flag, default=True)])


def methods_in(rows: Rows) -> Column:
    """Each row's birth control by our name for it; NaN where it is not given."""
    column = rows.text("birth_control").folded()
    words = column.words.str.replace(r"\b[ -]\b", "_", regex=True).replace(METHODS)
    return Column(words.mask(words.isin(MISSING | {"unknown"})), column.codes)


def read_beside_dates(intake: Intake, rows: Rows, person: Array) -> None:
    if intake.dates.numbered:
        intake.builder.people.clear_flag("dates_known", person)
    if any(name in rows.cells for name in COLUMNS):
        read_columns(intake, rows, person, intake.dates.days(rows, "date", required=True))


def read(intake: Intake) -> None:
    for rows, person in intake.batches():
        if not rows.table.has("user_id") and len(rows) > 1:
            raise rows.table.error(f"it describes several people and has no user_id; {REMEDY}")
        read_columns(intake, rows, person)


def _recognises(table: Table) -> bool:
    # With any of these it is a log that lacks a column, and must not pass as a list of people.
    logged = any(map(table.has, ("date", "category", "value", "end", "cycle_end", "cycle_number")))
    return any(map(table.has, COLUMNS)) and not logged


FORMAT = Format("demographics", _recognises, COLUMNS, read)
