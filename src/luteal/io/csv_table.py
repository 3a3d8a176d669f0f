"""Delimited text: where its header is, what separates its cells, and which line is wrong."""

import csv
import io
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv

from luteal.errors import LutealError
from luteal.io import formulas, limits
from luteal.io.headers import DATE_PARTS, Headers, header_key, names_periods
from luteal.io.table import BATCH_ROWS, Table, wideness
from luteal.io.written_dates import looks_like_date

SEPARATORS = ",;\t|"
BLOCK_BYTES = 1 << 20
"""Also the limit on a row."""
PADDED_CELLS = 1 << 18


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


class CsvTable(Table):
    path: Path
    separators = SEPARATORS
    _short_rows: int | None = None
    """Known once the layout is checked."""

    def __init__(self, path: Path, known: Headers) -> None:
        self.path = path
        tops = {separator: self._top(separator) for separator in self.separators}
        self._separator, header = max(
            ((separator, record) for separator, top in tops.items() for record in top),
            key=lambda candidate: _header_score(candidate[1], known),
            default=(",", None),
        )
        if header is None:
            raise LutealError(f"{path}: the file is empty; give a table with a header and rows")
        wide = len(known.match(header.cells)) > 1 or {*DATE_PARTS} <= {
            *map(header_key, header.cells)
        }
        # One column holds no separator, whatever commas its dates have.
        for separator, top in sorted(tops.items(), key=lambda pair: -sum(_dated(pair[1]))):
            if not wide and (above := _header_of_list(top, known)):
                self._separator, header = separator, above
                break
        self._header, self._skipped_lines = header, header.last_line
        self.title_rows = tops[self._separator].index(header)
        self.decimal_comma = self._separator != ","
        super().__init__(str(path), header.cells, known)
        if len(header.filled) == 1 and looks_like_date(header.filled[0]):
            self.read_as_list_of("date")

    def read_as_list_of(self, column: str) -> None:
        """Take what seemed to be a header of one cell as the first row of this column."""
        self._skipped_lines = self._header.first_line - 1
        self.headers = [column if cell.strip() else "" for cell in self._header.cells]
        self.columns = {column: self.headers.index(column)}

    def row_number(self, index: int) -> int:
        rows = islice(self._data_rows(), index, None)
        return next((record.first_line for record in rows), index + 1)

    def _data_rows(self) -> Iterator[Record]:
        width = len(self.headers)
        return (record for record in self._body() if len(record.cells) == width or record.filled)

    def _open(self) -> pa.NativeFile:
        return pa.OSFile(str(self.path))

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        held: list[pa.RecordBatch] = []
        for block in self._blocks():
            held.append(block.select(positions))
            if sum(map(len, held)) >= BATCH_ROWS // wideness(positions):
                yield pa.concat_batches(held).columns
                held = []
        if held:
            yield pa.concat_batches(held).columns

    def _clean(self, words: pd.Series) -> pd.Series:
        # A space after the separator hides a cell's quotes from the parser.
        words = words.str.replace(r'^ +"([^"]*)" *$', r"\1", regex=True)
        return formulas.unescape(words.str.strip())

    def _blocks(self) -> Iterator[pa.RecordBatch]:
        if not any(record.filled for record in self._body()):
            return
        names = list(map(str, range(len(self.headers))))
        done = 0
        try:
            with self._open() as stream:
                for block in pacsv.open_csv(
                    stream,
                    pacsv.ReadOptions(
                        use_threads=False,
                        encoding="utf-8-sig",
                        block_size=BLOCK_BYTES,
                        skip_rows=self._skipped_lines,
                        column_names=names,
                    ),
                    pacsv.ParseOptions(
                        delimiter=self._separator,
                        newlines_in_values=True,
                        invalid_row_handler=_skip_if_blank,
                    ),
                    pacsv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
                ):
                    # An unclosed quote swallows the rows after it, and Arrow does not mind.
                    if self._short_rows is None and any(map(_has_line_break, block.columns)):
                        self._check_layout()
                    yield block
                    done += len(block)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if self._short_rows is None:
                self._check_layout()
            if not self._short_rows:
                problem = "a row is too long or damaged; save the table again as CSV"
                raise self.error(problem) from error
            yield from self._padded_blocks(names, done)

    def _padded_blocks(self, names: list[str], done: int) -> Iterator[pa.RecordBatch]:
        """The rest of a file whose rows omit empty cells at their ends, which Arrow refuses."""
        rows = (record.cells for record in islice(self._data_rows(), done, None))
        while some := list(islice(rows, PADDED_CELLS // len(names))):
            columns = islice(zip_longest(names, *some, fillvalue=""), len(names))
            yield pa.record_batch([pa.array(c[1:], pa.large_string()) for c in columns], names)

    def _check_layout(self) -> None:
        """Walk the file slowly, to name the line that Arrow cannot."""
        short, width, record = 0, len(self.headers), self._header
        for record in self._body(strict=True):
            if record.filled and len(record.cells) != width:
                # One cell that is no date is a footer, or has another separator.
                stray = len(record.cells) == 1 and not looks_like_date(record.cells[0])
                if stray or len(record.cells) > width:
                    raise self._misfit(record)
                short += 1
        # A lone short row at the very end is where the file was cut.
        if short == 1 and record.filled and len(record.cells) < width and not self._ends_a_line():
            raise self._misfit(record)
        self._short_rows = short

    def _ends_a_line(self) -> bool:
        with self._open() as stream:
            return stream.read_at(1, stream.size() - 1) in (b"\n", b"\r")

    def _misfit(self, record: Record) -> LutealError:
        return LutealError(
            f"{self.path}, row {record.first_line}: the header has {len(self.headers)} "
            f"cells and this has {len(record.cells)}; check that the file is whole, "
            f"and quote any cell that holds {self._separator!r}"
        )

    def _top(self, separator: str) -> list[Record]:
        """The rows that could be the header."""
        filled = (record for record in self._records(separator) if record.filled)
        top: list[Record] = []
        try:
            top.extend(islice(filled, limits.HEADER_ROW))
        except LutealError:
            if not top:
                raise
        return top

    def _body(self, *, strict: bool = False) -> Iterator[Record]:
        return self._records(self._separator, self._skipped_lines, strict=strict)

    def _records(self, separator: str, skip: int = 0, *, strict: bool = False) -> Iterator[Record]:
        with io.TextIOWrapper(self._open(), encoding="utf-8-sig", newline="") as file:
            lines = islice(iter(lambda: file.readline(BLOCK_BYTES), ""), skip, None)
            reader = csv.reader(lines, delimiter=separator, strict=strict)
            line = skip
            try:
                for cells in reader:
                    yield Record(line + 1, line := skip + reader.line_num, cells)
            except UnicodeError as error:
                raise LutealError(
                    f"{self.path}: this is not UTF-8 text; save it as CSV UTF-8, or as Parquet"
                ) from error
            except csv.Error as error:
                raise LutealError(
                    f"{self.path}, row {line + 1}: a quote is not closed, or a cell is far too "
                    "long; check that the file is a whole CSV table"
                ) from error


def _dated(top: list[Record]) -> list[bool]:
    return [looks_like_date(record.filled[0]) for record in top]


def _header_of_list(top: list[Record], known: Headers) -> Record | None:
    """If the rows are one column of dates: their header, or the first date where there is none."""
    dated = _dated(top)
    if not any(dated) or any(len(record.filled) > 1 for record in top[dated.index(True) :]):
        return None
    above = [record for record in top[: dated.index(True)] if len(record.filled) == 1]
    if dated.index(True) and not above:
        return None

    def rank(record: Record) -> tuple[int, bool]:
        return _header_score(record, known), names_periods(record.filled[0])

    return max(reversed(above), key=rank, default=top[0])


def _header_score(record: Record, known: Headers) -> int:
    """How many of our columns it names. A row with a date is data, even if it says `weight`."""
    named = len(known.match(record.cells))
    return 0 if named and any(map(looks_like_date, record.filled)) else named


def _skip_if_blank(row: pacsv.InvalidRow) -> str:
    return "error" if row.text.strip(f'{SEPARATORS} "\xa0\x1a') else "skip"


def _has_line_break(cells: pa.Array) -> bool:
    text = cells.buffers()[2].to_pybytes()
    return b"\n" in text or b"\r" in text
