"""Mistyped years, told from a shifted or simulated calendar by each person's other dates."""

import datetime
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from luteal.cohort.schema import OPEN_END, Array, to_dates
from luteal.io.table import Rows, Table

LIFETIME_YEARS = 60
"""No one's log has a break this long."""
LEAP_YEARS = 5
"""A break this long that ends in the future is a slip, unless the table's calendar runs there."""
OUT_OF_TURN_SHARE, NEXT_ROW_DAYS = 0.01, 60


def could_hold_a_slip(first_day: int, last_day: int) -> bool:
    first, last = _years(np.array([first_day, last_day]))
    return last - first >= LIFETIME_YEARS or last > datetime.date.today().year + 1


def refuse_slips(table: Table, name: str, days_of: Callable[[Rows, str], Array]) -> None:
    def batches() -> Iterator[tuple[Rows, pd.DataFrame]]:
        for rows in table.rows(["user_id", name]):
            days, ids = days_of(rows, name), rows.text("user_id")
            years = np.where(days == OPEN_END, 0, _years(days))
            who = pd.Categorical(ids.words).take(ids.codes)
            yield rows, pd.DataFrame({"who": who, "year": years})

    counts = pd.concat(part.groupby(["who", "year"]).size() for _, part in batches())
    seen = counts.groupby(level=[0, 1]).sum().rename("rows").reset_index()
    slips = pd.MultiIndex.from_frame(_slips(seen[seen["year"] > 0])[["who", "year"]])
    if len(slips):
        for rows, part in batches():
            problem = "is years away from this person's other dates; check its year"
            rows.refuse(pd.MultiIndex.from_frame(part).isin(slips), name, problem)


def refuse_year_out_of_turn(rows: Rows, name: str, person: Array, day: Array) -> None:
    """In a log kept in order, a date that would follow its neighbour but for the year."""
    log = pd.DataFrame({"who": person, "day": day})
    if np.sign(log.groupby("who")["day"].diff()).sum() < 0:
        log = log[::-1]
    who, step = log["who"], log.groupby("who")["day"].diff()
    if not 0 < (step < 0).sum() <= max(1, OUT_OF_TURN_SHARE * len(step)) or (step > 0).sum() < 2:
        return
    years = np.ceil(-step / 365.25)
    back = (step < 0) & (step + 365.25 * years <= NEXT_ROW_DAYS)
    there_and_back = back & (step.groupby(who).shift() >= 365 * years)
    wrong = there_and_back.groupby(who).shift(-1, fill_value=False)
    wrong |= back & (step.groupby(who).shift(-1) >= 365 * years)
    if who.nunique() == 1 and not wrong.any():
        # With no later row in turn it may be a late entry, but hardly in January or far from all.
        january = pd.DatetimeIndex(to_dates(log["day"].to_numpy())).month == 1
        alone = (log["day"] + NEXT_ROW_DAYS < log["day"].iloc[:-1].min()) & (
            log.index == log.index[-1]
        )
        wrong = back & (years == 1) & (january | alone) & ~log.duplicated()
        if wrong.iloc[1]:  # one row against all the others
            wrong = wrong.shift(-1, fill_value=False)
    problem = "would be in turn with another year; check its year, or sort the rows by date"
    rows.refuse(wrong.sort_index().to_numpy(), name, problem)


def _slips(seen: pd.DataFrame) -> pd.DataFrame:
    """Of each person's years, in order and with their numbers of rows, those that are wrong."""
    who, year = seen["who"], seen["year"]
    gap = year.groupby(who).diff()
    this_year = datetime.date.today().year
    leapt = ((gap >= LEAP_YEARS) & (year > this_year + 1)).groupby(who).cummax()
    if leapt.any() and not ((year > this_year) & ~leapt).any():
        return seen[leapt]
    era = (gap >= LIFETIME_YEARS).cumsum()
    # Of two eras with as many rows, the later is taken to be right.
    size = (
        seen["rows"].groupby([who, era]).transform("sum")
        + year.groupby([who, era]).transform("max") / 10_000
    )
    return seen[size < size.groupby(who).transform("max")]


def _years(days: Array) -> Array:
    return days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970
