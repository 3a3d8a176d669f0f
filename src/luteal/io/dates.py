"""A table's columns of dates and times, as people write them."""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import OPEN_END, PLACEHOLDER_DAY, Array, to_days
from luteal.io.clock import clock_seconds
from luteal.io.date_order import (
    DateOrder,
    days_in,
    infer_order,
    refuse_half_swapped,
    scatters,
    without_times,
)
from luteal.io.headers import header_key
from luteal.io.limits import FIRST_YEAR, LAST_YEAR
from luteal.io.slips import could_hold_a_slip, refuse_slips
from luteal.io.table import Rows, Table, cast_if_plain
from luteal.io.written_dates import FRACTION, NO_DATE, TIME, day_of, looks_like_date

_FIRST_DAY, _LAST_DAY = to_days([f"{FIRST_YEAR}-01-01", f"{LAST_YEAR}-12-31"]).tolist()
_ISO_AND_MORE = "^[-0-9]{10}[ T][:0-9]{8}([.][0-9]+|([.][0-9]+)?(Z|[+-][0-9]{2}:?[0-9]{2}))$"
"""With a fraction of a second or a zone, neither of which is kept."""
STUDY_DAYS = 9_999


class DateReader:
    """Reads one table's date columns."""

    def __init__(self, table: Table, order: DateOrder | None) -> None:
        self._table = table
        self._given_order = order
        self._first_day, self._last_day = OPEN_END, -OPEN_END
        self._free_of_slips: set[str] = set()

    def days(self, rows: Rows, name: str, *, required: bool) -> Array:
        """Days since 1970, and `OPEN_END` where a date is missing."""
        if name == "date" and self.numbered:
            number = rows.counts(name, -STUDY_DAYS, STUDY_DAYS)
            days = np.nan_to_num(number + PLACEHOLDER_DAY - 1, nan=OPEN_END)
        else:
            days = self._calendar_days(rows, name)
            self._check_years(name, days)
        if required:
            rows.refuse(days == OPEN_END, name, "is empty; give a date, or remove the row")
        return days.astype(np.int32)

    def seconds(self, rows: Rows) -> Array:
        """Each row's time on her own clock, from `date` and any `time` beside it."""
        if "time" not in rows.cells:
            return self._moments(rows, "date")
        clocks = rows.text("time").words
        if any(map(looks_like_date, clocks[clocks != ""][:1])) and (clocks != "").all():
            stamps = self._moments(rows, "time")
            days = self.days(rows, "date", required=True)
            # A night's readings may be filed under one date. Further off, only the clock is meant.
            near = np.abs(stamps // DAY_SECONDS - days) <= 1
            return np.where(near, stamps, days * np.int64(DAY_SECONDS) + stamps % DAY_SECONDS)
        clocks = clocks.str.replace("^[-/.0-9]{6,10}[ T]([0-9]{1,2}:)", r"\1", regex=True)
        midnight = self.days(rows, "date", required=True) * np.int64(DAY_SECONDS)
        return midnight + clock_seconds(rows, "time", clocks)

    @cached_property
    def numbered(self) -> bool:
        """Whether `date` holds the days of a study, which are laid out from a placeholder."""
        table = self._table
        if table.has("study_day") and table.columns["study_day"] == table.columns.get("date"):
            return True
        keys = list(map(header_key, table.headers))
        # Beside these, a day is a day of the cycle or of the month.
        if not table.has("date") or any(re.search("cycle|month|week$|year", key) for key in keys):
            return False
        if keys[table.columns["date"]] != "day":
            return False
        words = next((rows.text("date").words for rows in table.rows(["date"])), None)
        return words is not None and bool(words.str.fullmatch("-?[0-9]{0,4}").all())

    def _moments(self, rows: Rows, name: str) -> Array:
        numbered = name == "date" and self.numbered
        if not numbered and (seconds := _plain_seconds(rows, name)) is not None:
            self._check_years(name, seconds // DAY_SECONDS)
            return seconds
        midnight = self.days(rows, name, required=True) * np.int64(DAY_SECONDS)
        words = rows.text(name).words
        timed = words.str.contains(TIME.replace("(", "(?:"))
        clocks = words.str.replace("^.*?[ Tt]([0-9]{1,2}:|[0-9]{6})", r"\1", regex=True)
        fractions = words.str.replace(FRACTION, r"\2", regex=True)
        clocks = clocks.where(timed, fractions.where(fractions != words, ""))
        return midnight + clock_seconds(rows, name, clocks)

    def _check_years(self, name: str, days: Array) -> None:
        # An end far ahead may stand for "not yet".
        if name in ("end", "cycle_end") or name in self._free_of_slips:
            return
        dated = days != OPEN_END
        if dated.any():
            self._first_day = days.min(initial=self._first_day, where=dated)
            self._last_day = days.max(initial=self._last_day, where=dated)
            if could_hold_a_slip(self._first_day, self._last_day):
                refuse_slips(self._table, name, self._calendar_days)
                self._free_of_slips.add(name)

    def _calendar_days(self, rows: Rows, name: str) -> Array:
        if (seconds := _plain_seconds(rows, name)) is not None:
            return seconds // DAY_SECONDS
        column = without_times(rows.text(name))
        words = column.words.tolist()
        order = self._given_order
        if order is None:
            depends = np.array([day_of(word, "dmy") != day_of(word, "mdy") for word in words])
            order = self._inferred_order if depends.any() else "dmy"
            if order is None:
                problem = (
                    "could be day first or month first; say which with --date-order dmy or mdy"
                )
                if (days_in(words, "ymd") != NO_DATE).all():
                    problem += ", or ymd if the year is first"
                rows.refuse(column.per_row(depends), name, problem)
        elif order != "ymd" and scatters(days_in(words, order), days_in(words, "ymd")):
            raise self._table.error(
                f"read as {order}, its dates scatter over many years, so the year seems to be "
                "first; give --date-order ymd, or write four-digit years"
            )
        days = column.per_row([day_of(word, order) for word in words])
        if (days == NO_DATE).any():
            swapped = column.per_row(list(map(looks_like_date, words)))
            rows.refuse(
                (days == NO_DATE) & swapped,
                name,
                f"does not fit the order {order}; check --date-order, or write dates as YYYY-MM-DD",
            )
            problem = f"is not a date from {FIRST_YEAR} to {LAST_YEAR}; write it as YYYY-MM-DD"
            if name == "date" and column.words.str.fullmatch("-?[0-9]{0,4}").all():
                problem += ", or if it counts the days of a study, use --columns study_day=HEADER"
            rows.refuse(days == NO_DATE, name, problem)
        refuse_half_swapped(rows, name, days)
        return days

    @cached_property
    def _inferred_order(self) -> DateOrder | None:
        return infer_order(self._table)


def _plain_seconds(rows: Rows, name: str) -> Array | None:
    """A column that is wholly typed times, or ISO text, needs no parsing here."""
    cells = rows.cells.get(name)
    if cells is None or cells.null_count or not len(cells):
        return None
    if pa.types.is_timestamp(cells.type):
        cells = pc.floor_temporal(pc.local_timestamp(cells), unit="second")
    elif cells.type in (pa.string(), pa.large_string()):
        if all(_all_match(some, _ISO_AND_MORE) for some in (cells[:1], cells)):
            cells = pc.utf8_slice_codeunits(cells, 0, len("YYYY-MM-DD HH:MM:SS"))
    elif not pa.types.is_date(cells.type):
        return None
    if (times := cast_if_plain(cells, pa.timestamp("s"))) is None:
        return None
    seconds = times.to_numpy().view(np.int64)
    first, last = seconds.min() // DAY_SECONDS, seconds.max() // DAY_SECONDS
    return seconds if first >= _FIRST_DAY and last <= _LAST_DAY else None


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())
