"""Ovulations dated without temperature: as dates, or by LH tests."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from luteal.arguments import checked
from luteal.cohort import ragged
from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import OPEN_END, Array, is_free_text, to_dates
from luteal.errors import require
from luteal.io.containers import open_table
from luteal.io.date_order import DateOrder
from luteal.io.dates import DateReader
from luteal.io.headers import Headers
from luteal.io.owners import Owners
from luteal.io.people import People
from luteal.io.table import MISSING, Rows, Table
from luteal.io.tally import Tally
from luteal.io.typed_table import FrameTable

SURGE_DAYS = 5
"""A positive test this soon after another belongs to the same surge."""
POSITIVE = YES | {"+", "peak", "pos", "positive", "surge"}
# Monitors show "high" on the days before the surge, which they call "peak".
NEGATIVE = NO | MISSING | {"high", "indeterminate", "invalid", "low", "neg", "negative"}
LAYOUTS = "give the columns user_id,ovulation, or user_id,date,result for LH tests"


@checked
def read_reference(
    source: str | PathLike[str] | pd.DataFrame, *, date_order: DateOrder | None = None
) -> pd.DataFrame:
    """`user_id, ovulation`, sorted. By tests, ovulation is the day after a surge's first positive.

    Args:
        source: A table of ovulation dates, of LH tests, or of events that include `lh_test`.
        date_order: Whether 01/02/2024 is day first or month first, if the dates do not show it.
    """
    require(
        isinstance(source, str | PathLike | pd.DataFrame),
        f"cannot read this {type(source).__name__} as a reference; give a path or a DataFrame",
    )
    known = Headers()
    table = (
        FrameTable(source, known)
        if isinstance(source, pd.DataFrame)
        else open_table(Path(source), known)
    )
    columns, people = _columns(table), People(Tally())
    owners = Owners(people, None, {})
    owners.admit(table, table.other_headers(columns))
    found = list(_marked_days(table, columns, owners, DateReader(table, date_order)))
    if not sum(map(len, found)):
        raise table.error(f"it holds no ovulation date and no positive LH test; {LAYOUTS}")
    marked = pd.concat(found).drop_duplicates().sort_values(["person", "day"])
    person, day = marked["person"].to_numpy(), marked["day"].to_numpy()
    if len(columns) > 1:
        first = ragged.run_starts(person) | (np.diff(day, prepend=0) > SURGE_DAYS)
        person, day = person[first], day[first] + 1
    ids = pd.array(list(people.numbers), dtype="str").take(person)
    reference = pd.DataFrame({"user_id": ids, "ovulation": to_dates(day)})
    return reference.sort_values(["user_id", "ovulation"], ignore_index=True)


def _columns(table: Table) -> list[str]:
    """The column of dates, then any that tell which are positive tests."""
    if table.has("ovulation"):
        return ["ovulation"]
    for columns in (["date", "category", "value"], ["date", "lh_test"], ["date", "value"]):
        if table.has(*columns):
            return columns
    # Beside any other column, a date could be that of a negative test.
    if table.has("date") and all(map(is_free_text, table.other_headers(["user_id", "date"]))):
        return ["date"]
    raise table.error(f"it is not a table of ovulations; {LAYOUTS}")


def _marked_days(
    table: Table, columns: list[str], owners: Owners, dates: DateReader
) -> Iterator[pd.DataFrame]:
    for rows in table.rows(["user_id", *columns]):
        rows = rows.keep(~rows.blank)
        if "category" in columns:
            names, known = rows.text("category"), Headers()
            tests = ["lh_test" in known.match([name]) for name in names.words]
            rows = rows.keep(names.per_row(np.array(tests, dtype=bool)))
        if len(rows):
            tested = len(columns) > 1
            # A cycle without ovulation has an empty date.
            day = dates.days(rows, columns[0], required=tested)
            keep = _positive(rows, columns[-1]) if tested else day != OPEN_END
            yield pd.DataFrame({"person": owners.of(rows)[keep], "day": day[keep]})


def _positive(rows: Rows, name: str) -> Array:
    result = rows.text(name).folded()
    positive = result.is_in(POSITIVE | {"1.0"})
    rows.refuse(
        ~positive & ~result.is_in(NEGATIVE | {"0.0"}),
        name,
        "is not a test result; write positive or negative, by your own threshold if it is a level",
    )
    return positive
