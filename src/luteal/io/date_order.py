"""Whether a table's dates have the day or the month first. It is never guessed."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from luteal.cohort.schema import OPEN_END, Array
from luteal.io.table import Column, Rows, Table
from luteal.io.written_dates import FRACTION, NO_DATE, TIME, day_of

DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_COLUMNS = ("date", "start", "end", "cycle_end", "ovulation")

FEW_DATES, DATES_IN_TURN = 3, 5


def infer_order(table: Table) -> DateOrder | None:
    """The order that the table's own dates allow, looking as far ahead as it takes."""
    for rows in table.rows(DATE_COLUMNS):
        words = [word for name in rows.cells for word in without_times(rows.text(name)).words]
        dmy, mdy, ymd = (days_in(words, order) for order in ("dmy", "mdy", "ymd"))
        day_first, month_first = (
            (dmy < mdy) & (mdy == NO_DATE),
            (mdy < dmy) & (dmy == NO_DATE),
        )
        if day_first.any() or month_first.any():
            chosen = dmy if day_first.sum() >= month_first.sum() else mdy
            # 24/01/05 is a valid day-first date too, but read so, a log scatters over decades.
            dated = chosen < OPEN_END
            if (ymd != NO_DATE).all() and np.ptp(ymd[dated]) < np.ptp(chosen[dated]):
                raise table.error(
                    "its dates could have the year first or last; write four-digit years, "
                    "or give --date-order ymd, dmy or mdy"
                )
            order: DateOrder = "dmy" if chosen is dmy else "mdy"
            if (day_first | month_first).sum() == 1:
                _refuse_lone_witness(rows, order)
            return order
    return None


def scatters(days: Array, year_first: Array) -> bool:
    """Whether dates that lie close together with the year first are spread over years."""
    dated = days < OPEN_END
    if dated.sum() < FEW_DATES or (year_first == NO_DATE).any():
        return False
    return bool(np.ptp(days[dated]) > max(10 * np.ptp(year_first[dated]), 5 * 365))


def _refuse_lone_witness(rows: Rows, order: DateOrder) -> None:
    """The one date that shows the order may be the slip, if the others then fall out of turn."""
    other = "mdy" if order == "dmy" else "dmy"
    for name in rows.cells:
        column = without_times(rows.text(name))
        ours, theirs = (
            column.per_row(days_in(column.words.tolist(), each)) for each in (order, other)
        )
        witness, dated = (theirs == NO_DATE) & (ours < OPEN_END), ours < OPEN_END
        theirs = np.where(witness, ours, theirs)
        if not witness.any():
            continue
        ours, theirs = ours[dated], theirs[dated]
        # Four dates in no order are in turn too often by chance, unless they also draw together.
        if len(set(ours)) + (np.ptp(theirs) < np.ptp(ours)) < DATES_IN_TURN:
            continue
        if _breaks_of_order(ours) and not _breaks_of_order(theirs):
            problem = (
                f"fits only the order {order}, and the other dates run in turn only as {other}; "
                f"correct it, or give --date-order {order}"
            )
            rows.refuse(witness, name, problem)


def refuse_half_swapped(rows: Rows, name: str, days: Array) -> None:
    """A spreadsheet of the other order turns 06/01 into the wrong date, and leaves 30/04 text."""
    column = rows.text(name)
    typed = column.words.str.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2} [:0-9]{8}")
    if typed.all() or not typed.any():
        return
    text = column.words[column.words.str.match("[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}")]
    if text.empty:
        return
    other = np.full(len(typed), NO_DATE)
    other[typed] = [day_of(f"{w[:4]}-{w[8:10]}-{w[5:7]}", "ymd") for w in column.words[typed]]
    left_alone = text.str.match("([0-9]+[-/.])?(1[3-9]|[23][0-9])[-/.]")
    if (other[typed] != NO_DATE).all() and left_alone.all():
        swapped, dated = (
            np.where(column.per_row(typed), column.per_row(other), days),
            days < OPEN_END,
        )
        # Rows are mostly in order, so the right dates break it less often.
        if _breaks_of_order(swapped[dated]) <= _breaks_of_order(days[dated]):
            problem = (
                "has dates as text beside date cells whose day and month the spreadsheet has "
                "probably swapped; correct those cells, or write every date as YYYY-MM-DD text"
            )
            rows.refuse(swapped != days, name, problem)


def _breaks_of_order(days: Array) -> int:
    steps = np.diff(days)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


def without_times(column: Column) -> Column:
    """A timestamp keeps the date as written, whatever its zone."""
    dates = column.words.str.replace(TIME, "", regex=True)
    codes, words = pd.factorize(dates.str.replace(FRACTION, r"\1", regex=True))
    return Column(pd.Series(words), codes[column.codes])


def days_in(words: Sequence[str], order: str) -> Array:
    return np.array([day_of(word, order) for word in words])
