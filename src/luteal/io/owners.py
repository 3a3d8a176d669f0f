"""Whose rows are these? Tables without ids are one person's only while nothing contradicts it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Literal

import numpy as np

from luteal.cohort.schema import Array
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.headers import header_key
from luteal.io.people import People
from luteal.io.table import Rows, Table

UserFrom = Literal["folder", "filename"]
ME = "me"
TOTALS = ("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "Average", "Mean")
NEAR_DAYS = 1
"""How far two logs of one person may differ on when a period began."""
REMEDY = "name the owners with --user-from filename or folder, or --columns user_id=HEADER"
_NAMES_A_PERSON = re.compile("id$|name|user|participant|subject|person|patient|client|wom[ae]n")


class Owners:
    def __init__(self, people: People, user_from: UserFrom | None) -> None:
        self._people = people
        self._user_from = user_from
        self._unnamed: list[Table] = []
        self._period_days: dict[Table, set[int]] = defaultdict(set)

    def is_unnamed(self, table: Table) -> bool:
        return not table.has("user_id") and self._user_from is None

    def admit(self, table: Table, unread: Iterable[str]) -> None:
        """Take note of a table before it is read."""
        if not self.is_unnamed(table):
            return
        for header in unread:
            if header == table.headers[0].strip() or _NAMES_A_PERSON.search(header_key(header)):
                raise table.error(f"it has no user_id, but {header!r} may name people; {REMEDY}")
        self._unnamed.append(table)
        if len(self._unnamed) > limits.UNNAMED_TABLES:
            raise table.error(
                f"over {limits.UNNAMED_TABLES} tables without a user_id are hardly one person's; "
                f"{REMEDY}"
            )

    def of(self, rows: Rows) -> Array:
        """Each row's person number."""
        if not rows.table.has("user_id"):
            return self._people.number([self._owner(rows.table)]).repeat(len(rows))
        ids = rows.text("user_id")
        rows.refuse(ids.is_in([""]), "user_id", "is empty; give every row its person's id")
        rows.refuse(
            ids.per_row(ids.words.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$|[\r\n]")),
            "user_id",
            "has a line break, or was rounded by a spreadsheet; save the ids as plain text",
        )
        totals = ids.is_in(TOTALS)
        rows.refuse(totals, "user_id", "marks a summary of other rows; remove this row")
        return ids.per_row(self._people.number(ids.words.tolist()))

    def saw_periods(self, table: Table, days: Array) -> None:
        if self.is_unnamed(table) and len(days):
            self._period_days[table].update(np.unique(days).tolist())

    def check(self) -> None:
        """Once everything is read, refuse ids that would split one person or blend several."""
        ids = self._people.numbers.keys()
        if any(id_.endswith(".0") and id_[:-2].isdigit() and id_[:-2] in ids for id_ in ids):
            raise LutealError(
                "one id is written both as a whole number and with .0 after it; "
                "save the user_id column as text in every table"
            )
        if self._unnamed and ids - {ME}:
            raise self._unnamed[0].error(f"it has no user_id, and other sources do; {REMEDY}")
        for (one, days), (other, other_days) in combinations(self._period_days.items(), 2):
            if _disagree(days, other_days):
                raise LutealError(
                    f"{one.name} and {other.name} have no user_id, and different periods over "
                    f"the same dates; {REMEDY}"
                )

    def _owner(self, table: Table) -> str:
        if self._user_from is None:
            return ME
        if table.path is None:
            raise table.error("it has no file name for --user-from; add a user_id column")
        name = (
            table.path.stem
            if self._user_from == "filename"
            else table.path.absolute().parent.resolve().name
        )
        return name.strip() or ME


def _disagree(days: set[int], other: set[int]) -> bool:
    """Whether, over the dates that both logs cover, one has a period that the other lacks."""
    first, last = max(min(days), min(other)), min(max(days), max(other))
    return any(
        first <= day <= last and theirs.isdisjoint(range(day - NEAR_DAYS, day + NEAR_DAYS + 1))
        for ours, theirs in ((days, other), (other, days))
        for day in ours
        if day - 1 not in ours
    )
