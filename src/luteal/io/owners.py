"""Whose rows are these? Files without ids are one person's only while nothing contradicts it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa

from luteal.cohort import ragged
from luteal.cohort.readings import Series
from luteal.cohort.schema import Array, is_free_text
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.folders import holder_of
from luteal.io.headers import header_key
from luteal.io.people import People
from luteal.io.table import Column, Rows, Table

UserFrom = Literal["folder", "filename"]
ME = "me"
TOTALS = ("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "Average", "Mean")
MANY_IDS = 10_000
FIRST_FEW = 100
NEAR_DAYS = 1
"""How far two logs of one person may differ on when a period began."""
NEAR_CELSIUS = 0.05
REMEDY = "name the owners with import --user-from filename or folder, or --columns user_id=HEADER"
_NAMES_A_PERSON = re.compile("id$|name|user|participant|subject|person|patient|client|wom[ae]n")
_NAMES_A_TIME = re.compile("(cycle|period|week|month|year)(id|no|nr|number)?|weekday|dayofweek")
_NOTES_OR_IDS = re.compile("diary|journal|tag")
_NUMBERS = re.compile("|no|nr|number|row|index")


class Unnamed(Protocol):
    """A table or an app's export."""

    name: str

    @property
    def path(self) -> Path | None: ...

    def error(self, problem: str) -> LutealError: ...


class Owners:
    def __init__(
        self, people: People, user_from: UserFrom | None, folders: Mapping[Path, Path]
    ) -> None:
        """`folders` has the folder that names the owner, for each that holds a file."""
        self._folders = folders
        self._people = people
        self._user_from = user_from
        self._unsorted = False
        self._unnamed: list[Unnamed] = []
        self._period_days: dict[object, dict[Unnamed, set[int]]] = defaultdict(dict)
        self._readings: dict[object, list[tuple[Unnamed, Array, Array]]] = defaultdict(list)

    def is_unnamed(self, table: Table) -> bool:
        return not table.has("user_id") and self._user_from is None

    def admit(self, table: Table, unread: Iterable[str]) -> None:
        """Take note of a table before it is read."""
        if not self.is_unnamed(table):
            return
        for header in unread:
            key, is_first = header_key(header), header == table.headers[0].strip()
            if _NAMES_A_TIME.fullmatch(key) or (is_first and _opens_with_row_numbers(table)):
                continue
            is_notes = is_free_text(key) and not _NOTES_OR_IDS.search(key)
            if (is_first and not is_notes) or _NAMES_A_PERSON.search(key):
                raise table.error(
                    f"it has no user_id, but {header!r} may name people; remove that column if "
                    f"the table is one person's, or {REMEDY}"
                )
        self._admit_unnamed(table)

    def of_export(self, export: Unnamed, period_days: Array, *, counts: bool) -> int:
        """Its owner's person number. Of the several parts of one export, only one `counts`."""
        if self._user_from is None and counts:
            self._admit_unnamed(export)
        if len(period_days):
            self._period_days[self._owner(export)][export] = set(period_days.tolist())
        return int(self._people.number([self._owner(export)])[0])

    def saw_readings(
        self,
        export: Unnamed,
        app: str,
        series: Series,
        second: Sequence[int],
        celsius: Sequence[float],
    ) -> None:
        """Readings of one kind agree wherever one person's exports overlap."""
        # Her own folder may hold two loggers that she wore at once.
        kind = (self._owner(export), app, series if self._user_from == "folder" else series.sensor)
        self._readings[kind].append((export, np.array(second), np.array(celsius)))

    def known_in(self, rows: Rows) -> Array:
        """Person numbers that need no cleaning of the id, else -1.

        In an unsorted table, each batch names most people again, and cleaning is the larger cost.
        """
        cells = rows.cells.get("user_id")
        if self._unsorted and cells is not None and cells.type in (pa.string(), pa.large_string()):
            return self._people.find(cells)
        return np.full(len(rows), -1, dtype=np.int32)

    def saw_order(self, person: Array) -> None:
        changes = ragged.run_starts(person).sum()
        self._unsorted = changes > max(MANY_IDS, len(self._people.numbers) / 8)

    def of(self, rows: Rows) -> Array:
        """Each row's person number."""
        if not rows.table.has("user_id"):
            return self._people.number([self._owner(rows.table)]).repeat(len(rows))
        ids = ids_in(rows)
        return ids.per_row(self._people.number(ids.words.tolist()))

    def saw_periods(self, table: Table, days: Array) -> None:
        if not table.has("user_id") and len(days):
            hers = self._period_days[self._owner(table)]
            hers.setdefault(table, set()).update(np.unique(days).tolist())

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
        for logs in self._period_days.values():
            for (one, days), (other, other_days) in combinations(logs.items(), 2):
                typed = isinstance(one, Table) and isinstance(other, Table)
                if _disagree(days, other_days, strictly=typed and not self._user_from):
                    raise self._two_people(one, other, "periods")
        for theirs in self._readings.values():
            for (one, *first), (other, *second) in combinations(theirs, 2):
                if _differ(first, second) and _differ(second, first):
                    raise self._two_people(one, other, "temperatures")

    def _two_people(self, one: Unnamed, other: Unnamed, what: str) -> LutealError:
        cause, remedy = "have no user_id", REMEDY
        if self._user_from:
            cause = f"have one owner by --user-from {self._user_from}"
            remedy = "give each person a folder of her own, unpacked, and use --user-from folder"
        return LutealError(
            f"{one.name} and {other.name} {cause}, and different {what} over the same dates; "
            f"{remedy}"
        )

    def _admit_unnamed(self, source: Unnamed) -> None:
        self._unnamed.append(source)
        if len(self._unnamed) > limits.UNNAMED_TABLES:
            raise source.error(
                f"over {limits.UNNAMED_TABLES} files without a user_id are hardly one person's; "
                f"{REMEDY}"
            )

    def _owner(self, table: Unnamed) -> str:
        if self._user_from is None:
            return ME
        if table.path is None:
            raise table.error("it has no file name for --user-from; add a user_id column")
        by_name = self._user_from == "filename"
        name = table.path.stem if by_name else self._folders[holder_of(table.path)].name
        return name.strip() or ME


def ids_in(rows: Rows) -> Column:
    ids = rows.text("user_id")
    rows.refuse(ids.is_in([""]), "user_id", "is empty; give every row its person's id")
    rows.refuse(
        ids.per_row(ids.words.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$|[\r\n]")),
        "user_id",
        "has a line break, or was rounded by a spreadsheet; save the ids as plain text",
    )
    rows.refuse(ids.is_in(TOTALS), "user_id", "marks a summary of other rows; remove this row")
    return ids


def counts_rows(rows: Rows, name: str) -> bool:
    """Whether a column of whole numbers only goes up, or only down."""
    # The first few rows nearly always settle it, without cleaning a large batch's ids.
    if len(rows) > FIRST_FEW and not counts_rows(rows.keep(np.arange(len(rows)) < FIRST_FEW), name):
        return False
    column = rows.text(name)
    if len(column.words) < len(rows) or not column.words.str.fullmatch("[0-9]{1,9}").all():
        return False
    return len(set(np.sign(np.diff(column.per_row(column.words.astype(int)))))) <= 1


def _opens_with_row_numbers(table: Table) -> bool:
    if not _NUMBERS.fullmatch(header_key(table.headers[0])):
        return False
    name = table.add_column(0)
    return all(counts_rows(rows.keep(~rows.blank), name) for rows in table.rows([name]))


def _disagree(days: set[int], other: set[int], *, strictly: bool) -> bool:
    """Whether, over the dates that both logs cover, one has a period that the other lacks.

    People correct their periods, and keep one app better than another. So unless it is to be
    taken `strictly`, each log must lack most of the other's.
    """
    first, last = max(min(days), min(other)), min(max(days), max(other))
    lacking = [
        [
            theirs.isdisjoint(range(day - NEAR_DAYS, day + NEAR_DAYS + 1))
            for day in ours
            if first <= day <= last and day - 1 not in ours
        ]
        for ours, theirs in ((days, other), (other, days))
    ]
    if strictly:
        return any(map(any, lacking))
    return all(2 * sum(periods) > len(periods) for periods in lacking)


def _differ(ours: Sequence[Array], theirs: Sequence[Array]) -> bool:
    """Whether most of our readings in the time that theirs span are not among theirs."""
    (second, celsius), (their_second, their_celsius) = ours, theirs
    inside = (their_second.min() <= second) & (second <= their_second.max())
    _, here, there = np.intersect1d(second, their_second, return_indices=True)
    same = np.abs(celsius[here] - their_celsius[there]) <= NEAR_CELSIUS
    return bool(2 * same.sum() < len(np.unique(second[inside])))
