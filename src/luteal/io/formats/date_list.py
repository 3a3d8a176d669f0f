"""A plain list of period dates: first days, or every day of bleeding."""

import re

import numpy as np
import pandas as pd

from luteal.cohort.schema import OPEN_END, is_free_text
from luteal.io.formats import cycles
from luteal.io.headers import header_key, names_periods
from luteal.io.intake import Format, Intake
from luteal.io.table import Table
from luteal.io.written_dates import looks_like_date

SKIPPED_DAYS, SHORTEST_BREAK = 2, 18
"""From one date of a list to the next: within a period, and between two."""
_SAYS_PERIOD = re.compile("(period|menses|menstruation|bleeding)( start(ed)?)?[.!]?")


def read(intake: Intake) -> None:
    if not names_periods(intake.table.header("date")):
        _check_notes_are_remarks(intake)
    cycles.read(intake)


def _check_notes_are_remarks(intake: Intake) -> None:
    """A journal has the same columns as a list with notes, but not the rhythm of periods."""
    table = intake.table
    for rows in table.rows([*intake.columns, *intake.format.marking]):
        noted = np.zeros(len(rows), dtype=bool)
        for name in intake.format.marking:
            notes = rows.text(name).folded()
            if is_free_text(table.header(name)):
                noted |= notes.per_row(
                    (notes.words != "") & ~notes.words.str.fullmatch(_SAYS_PERIOD)
                )
        if not noted.any():
            continue
        days = pd.DataFrame(
            {
                "who": rows.text("user_id").codes,
                "day": intake.dates.days(rows, "date", required=False),
            }
        )
        days = days[days["day"] != OPEN_END].sort_values(["who", "day"])
        gap = days.groupby("who")["day"].diff()
        period = (~(gap <= SKIPPED_DAYS)).cumsum()
        odd = gap.between(SKIPPED_DAYS, SHORTEST_BREAK, "neither") | (period.max() < 2)
        odd |= (
            days["day"] - days["day"].groupby(period).transform("min") >= cycles.USUAL_PERIOD_LIMIT
        )
        rows.refuse(
            odd.reindex(range(len(rows)), fill_value=False).to_numpy(),
            "date",
            "may date a note and not a period; if every row is a period, call the column "
            "'period dates', or else add a column 'flow' that marks the periods",
        )


def _recognises(table: Table) -> bool:
    # Beside any other column, a date could be the date of anything.
    others = table.other_headers(["user_id", "date"])
    others = [header for header in others if not is_free_text(header)]
    if table.has("date"):
        # A column of times is what is left of a logger's table.
        return not others and header_key(table.header("date")) != "time"
    if len(others) != 1 or not names_periods(others[0]):
        return False
    position = [header.strip() for header in table.headers].index(others[0])
    if any(map(looks_like_date, table.first_words(table.add_column(position)).words[:3])):
        table.columns["date"] = position
    return table.has("date")


FORMAT = Format("period dates", _recognises, ("date",), read)
