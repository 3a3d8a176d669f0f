"""Entries that say "period start" and "period end" become rows of a table of periods."""

import numpy as np
import pandas as pd

from luteal.errors import LutealError
from luteal.io.table import Table

START, END = "start", "end"
_WORDS = {
    START: ("start", "started", "starts", "begin", "began", "begins", "first day"),
    END: ("end", "ended", "ends", "stop", "stopped", "finished", "last day"),
}
NAMED_MARKS = {
    phrase: mark
    for mark, words in _WORDS.items()
    for word in words
    for phrase in (f"period {word}", f"{word} of period")
}
"""Those that mean a period under any header."""
MARKS = NAMED_MARKS | {word: mark for mark, words in _WORDS.items() for word in words}
LONGEST_PERIOD = 20
"""Days. An end further than this from a start belongs to a period whose start is missing."""


def periods_between(marks: pd.DataFrame, table: Table) -> pd.DataFrame:
    """From `person, day, ends, row`, rows as `add_cycles` takes them."""
    marks = marks.drop_duplicates(["person", "day", "ends"]).sort_values(["person", "day", "ends"])
    before = marks.groupby("person")[["day", "ends"]].shift()
    days = (marks["day"] - before["day"] + 1).where(marks["ends"] & before["ends"].eq(False))
    # Her log may have begun in the middle of a period.
    lone = marks["ends"] & before["day"].notna() & ~(days <= LONGEST_PERIOD)
    if lone.any():
        raise LutealError(
            f"{table.name}, row {table.row_number(int(marks['row'][lone].min()))}: a period ends, "
            f"and none starts in the {LONGEST_PERIOD} days before; add its start, or remove the row"
        )
    periods = marks.assign(start=marks["day"].astype(float), period_length=days.shift(-1))
    return periods.loc[~marks["ends"], ["person", "start", "period_length"]].assign(
        number=np.nan, length=np.nan, flows=0, conception=False, excluded=False
    )
