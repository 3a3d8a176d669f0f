"""What a format works with: a table's rows and their owners, and where to put what it reads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from luteal.cohort.schema import Array
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.io.builder import Builder
from luteal.io.dates import DateReader
from luteal.io.headers import header_key
from luteal.io.owners import Owners, counts_rows
from luteal.io.predictions import PREDICTED, predicted
from luteal.io.table import Rows, Table

FEWEST_STEPS = 3


@dataclass(frozen=True)
class Format:
    kind: str
    recognises: Callable[[Table], bool]
    columns: tuple[str, ...]
    """All that it reads, apart from `user_id`."""
    read: Callable[["Intake"], None]
    marking: tuple[str, ...] = ()
    """Further columns, which may say that a row is a prediction."""


@dataclass(frozen=True)
class Intake:
    table: Table
    format: Format
    dates: DateReader
    owners: Owners
    builder: Builder
    cycle_rows: list[pd.DataFrame]
    """Rows of cycle tables, which become events once every table is read."""
    on_rows: Callable[[], None]
    period_marks: list[pd.DataFrame] = field(default_factory=list)
    """The table's "period start" and "period end" entries, which are paired once it is read."""

    def batches(self) -> Iterator[tuple[Rows, Array]]:
        """Rows that are not blank, and the person number of each."""
        for rows in self.table.rows([*self.columns, *self.format.marking]):
            person = self.owners.known_in(rows)
            unknown = np.flatnonzero(person < 0)
            strangers = rows.keep(person < 0)
            blank = strangers.blank_in(self.columns)
            self.leave_out("empty rows", blank)
            if not blank.all():
                person[unknown[~blank]] = self.owners.of(strangers.keep(~blank))
            rows, person = rows.keep(person >= 0), person[person >= 0]
            if len(rows):
                self.builder.tally.rows[self.format.kind] += len(rows)
                self._check_ids_name_people(rows)
                self.owners.saw_order(person)
                yield rows, person
                self.on_rows()

    @property
    def columns(self) -> Iterable[str]:
        return ("user_id", *self.format.columns)

    def predicted(self, rows: Rows, among: Array | bool = True) -> Array:
        """The rows to leave out as predictions."""
        which = predicted(rows, self.format.marking) & among
        self.leave_out(PREDICTED, which)
        return which

    def _check_ids_name_people(self, rows: Rows) -> None:
        """An `id` that counts up while the dates go on numbers the rows."""
        table, dated = self.table, [name for name in ("start", "date") if name in rows.cells]
        if not (dated and table.has("user_id")) or table.has("kind") or "user_id" in table.mapped:
            return
        if header_key(table.header("user_id")) == "id" and counts_rows(rows, "user_id"):
            steps = np.diff(self.dates.days(rows, dated[0], required=False))
            # Participants numbered as they enrol may start days apart, and her periods do not.
            onward = np.sign(steps) * (np.abs(steps) > SAME_PERIOD_DAYS * (dated[0] == "start"))
            if abs(onward.sum()) >= max(FEWEST_STEPS, 0.75 * np.count_nonzero(steps)):
                raise table.error(
                    f"column {table.header('user_id')} seems to number the rows; remove it, or say "
                    "which column names people with --columns user_id=HEADER"
                )

    def leave_out(self, reason: str, which: Array) -> None:
        self.builder.tally.left_out[reason] += int(which.sum())
