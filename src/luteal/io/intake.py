"""What a format works with: a table's rows and their owners, and where to put what it reads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from luteal.cohort.schema import Array
from luteal.io.builder import Builder
from luteal.io.dates import DateReader
from luteal.io.owners import Owners
from luteal.io.predictions import PREDICTED, predicted
from luteal.io.table import Rows, Table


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
            blank = rows.blank_in(self.columns)
            self.leave_out("empty rows", blank)
            rows = rows.keep(~blank)
            if len(rows):
                self.builder.tally.rows[self.format.kind] += len(rows)
                yield rows, self.owners.of(rows)
                self.on_rows()

    @property
    def columns(self) -> Iterable[str]:
        return ("user_id", *self.format.columns)

    def predicted(self, rows: Rows, among: Array | bool = True) -> Array:
        """The rows to leave out as predictions."""
        which = predicted(rows, self.format.marking) & among
        self.leave_out(PREDICTED, which)
        return which

    def leave_out(self, reason: str, which: Array) -> None:
        self.builder.tally.left_out[reason] += int(which.sum())
