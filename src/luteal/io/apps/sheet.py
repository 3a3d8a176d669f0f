"""An app's CSV, read from a stream, with the app's own headers and faults."""

import csv
import io
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, islice

import pyarrow as pa

from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.apps.app import Layout, mark_of
from luteal.io.apps.files import AGAIN, File
from luteal.io.csv_table import SEPARATORS
from luteal.io.headers import Headers, header_key
from luteal.io.table import Table

_END = "\ue000"
"""A line added after the last. An unclosed quote swallows it."""


def find_header(head: bytes, layout: Layout) -> tuple[int, str] | None:
    """The line on which the text has this layout's header, and its separator."""
    text = head.decode("utf-8-sig", "ignore")
    letters = mark_of(text)
    if not all(any(one in letters for one in mark.split("|")) for mark in layout.marks):
        return None
    for line, cells in enumerate(islice(io.StringIO(text, newline=""), 2 * limits.HEADER_ROW)):
        for separator in SEPARATORS:
            if layout.fits(cells.split(separator)):
                return line, separator
    return None


class Sheet(Table):
    """One file, or several with the same header as one table."""

    def __init__(self, files: Sequence[File], layout: Layout, line: int, separator: str) -> None:
        self._mend, self._skip, self._separator = layout.mend, line, separator
        self._lines: list[int] = []
        self._rows: list[list[str]] = []
        self.above = ""
        """The lines above the header."""
        self.decimal_comma = separator != ","
        headers, *others = map(self._read, files)
        super().__init__(files[0].name, headers, Headers())
        if any(other != headers for other in others):
            raise self.error("other files of its kind have other columns; give them one by one")

    def row_number(self, index: int) -> int:
        return self._lines[index]

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        yield [pa.array([row[at] for row in self._rows], pa.large_string()) for at in positions]

    def _read(self, file: File) -> list[str]:
        try:
            text = io.StringIO(file.whole().decode("utf-8-sig"), newline="")
        except UnicodeError as error:
            raise file.error("this is not UTF-8 text; save it as CSV UTF-8") from error
        self.above = "".join(islice(text, self._skip))
        reader = csv.reader(chain(text, [_END]), delimiter=self._separator, skipinitialspace=True)
        line = self._skip + 1
        try:
            headers = next(reader)
            while headers and not headers[-1].strip():
                headers.pop()
            line, width = self._skip + reader.line_num + 1, len(headers)
            for cells in reader:
                if cells and cells[-1].endswith(_END):
                    if cells == [_END]:
                        return headers
                    break
                row = self._mend(cells) if self._mend else cells
                if len(row) == width or (len(row) > width and not "".join(row[width:]).strip()):
                    self._rows.append(row)
                    self._lines.append(line)
                elif "".join(row).strip():
                    raise LutealError(
                        f"{file.name}, row {line}: the header has {width} cells and this has "
                        f"{len(row)}; check that the file is whole, or {AGAIN}"
                    )
                line = self._skip + reader.line_num + 1
        except csv.Error:
            pass
        raise LutealError(
            f"{file.name}, row {line}: a quote is not closed; check that the file is whole"
        )


def with_columns_of(layout: Layout, table: Table, known: Headers) -> Table:
    """The table with a column for each header, and `user_id` if one names people."""
    table = copy(table)
    keys = list(map(header_key, table.headers))
    roles = {header_key(header): role for role, header in layout.roles.items()}
    table.columns = {roles.get(key, key): at for at, key in enumerate(keys) if key}
    for at in table.columns.values():
        if keys.count(keys[at]) > 1:
            raise table.error(f"two columns are called {table.headers[at]!r}; rename one")
    candidates = ["" if key == "id" and layout.has_row_ids else key for key in keys]
    if (at := known.match(candidates).get("user_id", -1)) >= 0:
        table.columns = {name: place for name, place in table.columns.items() if place != at}
        table.columns["user_id"] = at
    return table
