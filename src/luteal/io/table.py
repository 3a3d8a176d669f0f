"""A source table, whatever holds it, as batches of cells that are read as trimmed text."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import Array
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.headers import DATE_PARTS, Headers, header_key

BATCH_ROWS = 1 << 20
MISSING = frozenset({"", "-", ".", "#n/a", "n/a", "na", "nan", "nat", "null"})
"""No number or date. In ids, categories and values these are ordinary text."""


@dataclass(frozen=True)
class Column:
    """Row i holds `words[codes[i]]`, so each distinct cell is cleaned and parsed once."""

    words: pd.Series
    codes: Array

    @classmethod
    def of(cls, word: str, rows: int) -> "Column":
        return cls(pd.Series([word], dtype="str"), np.zeros(rows, dtype=np.int8))

    def per_row(self, per_word: Iterable[object]) -> Array:
        values = np.asarray(per_word)
        return values.repeat(len(self.codes)) if len(values) == 1 else values.take(self.codes)

    def is_in(self, words: Iterable[str]) -> Array:
        return self.per_row(self.words.isin(words))

    def folded(self) -> "Column":
        """Without letter case, and with single spaces."""
        words = self.words.str.normalize("NFKC").str.casefold().str.normalize("NFKC")
        return Column(words.str.replace(r"\s+", " ", regex=True).str.strip(), self.codes)


class Table(ABC):
    path: Path | None = None
    decimal_comma = False
    title_rows = 0

    def __init__(self, name: str, headers: list[str], known: Headers) -> None:
        self.name = name
        self.headers = headers
        if len(headers) > limits.COLUMNS:
            raise self.error(f"it has over {limits.COLUMNS:,} columns; remove those not needed")
        self.columns = known.match(headers)
        """The position of each of our columns."""
        self.mapped = set(known.mapping)
        """Those that the user named."""
        keys = [header_key(header) for header in headers]
        for ours, position in self.columns.items():
            if keys.count(keys[position]) > 1:
                raise self.error(f"two columns are called {self.header(ours)}; rename one")
        self._calendar = [keys.index(key) for key in DATE_PARTS if key in keys]

    def has(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def add_column(self, position: int) -> str:
        """A name under which a column that is not one of ours can be read."""
        self.columns[name := f"column {position}"] = position
        return name

    def header(self, column: str) -> str:
        return repr(self.headers[self.columns[column]].strip())

    def other_headers(self, columns: Collection[str]) -> list[str]:
        """The headers of every named column but these."""
        taken = {self.columns.get(column) for column in columns}
        taken.update(self._year_and_month(columns))
        rest = (header.strip() for at, header in enumerate(self.headers) if at not in taken)
        return [header for header in rest if header]

    def error(self, problem: str) -> LutealError:
        return LutealError(f"{self.name}: {problem}")

    def rows(self, columns: Iterable[str]) -> Iterator["Rows"]:
        """Batches of those of these columns that it has. No other column is looked at."""
        present = [column for column in dict.fromkeys(columns) if column in self.columns]
        first, parts = 0, self._year_and_month(present)
        for batch in self._batches([*(self.columns[column] for column in present), *parts]):
            if size := len(batch[0]):
                cells = dict(zip(present, batch, strict=False))
                if parts:
                    cells["date"] = self._joined([*batch[-2:], cells["date"]])
                yield Rows(self, cells, np.arange(first, first + size))
                first += size

    def first_words(self, column: str) -> Column:
        """The first batch of a column, by which to tell what it holds."""
        rows = next(self.rows([column]), None)
        return rows.text(column) if rows else Column.of("", 0)

    def row_number(self, index: int) -> int:
        """The number by which the user knows a row."""
        return index + 1

    def _year_and_month(self, columns: Collection[str]) -> list[int]:
        """Their positions, where the date that is asked for is in three columns."""
        split = "date" in columns and self._calendar[2:] == [self.columns.get("date")]
        return self._calendar[:2] if split else []

    def _joined(self, parts: list[pa.Array]) -> pa.Array:
        texts = (self.as_text(cells, "date") for cells in parts)
        year, month, day = (text.words.take(text.codes).reset_index(drop=True) for text in texts)
        whole = year.str.fullmatch("[0-9]{4}") & day.str.fullmatch("[0-9]{1,2}")
        return pa.array((year + "-" + month + "-" + day).where(whole, day).tolist(), pa.string())

    @abstractmethod
    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        """These columns, some rows at a time."""

    def _clean(self, words: pd.Series) -> pd.Series:
        return words.str.strip()

    def as_text(self, cells: pa.Array, column: str) -> Column:
        try:
            coded = pa.types.is_dictionary(cells.type)
            encoded = pc.dictionary_encode(cells.indices if coded else cells, "encode")
            distinct = cells.dictionary.take(encoded.dictionary) if coded else encoded.dictionary
            words = pd.Series(_spelled(distinct).fill_null(""), dtype="str")
        except pa.ArrowException as error:
            raise self.error(
                f"column {self.header(column)} is not text, numbers or dates; "
                "give one plain value in each cell"
            ) from error
        return Column(self._clean(words), encoded.indices.to_numpy())


def wideness(positions: list[int]) -> int:
    """By how much a batch of these columns is shorter, to take no more memory than most."""
    return max(1, len(positions) // 5)


def _spelled(cells: pa.Array) -> pa.Array:
    """Typed cells as a CSV file would hold them."""
    if pa.types.is_timestamp(cells.type):
        cells = pc.local_timestamp(cells).cast(pa.timestamp("s"), safe=False)
    if pa.types.is_duration(cells.type):
        seconds = cells.cast(pa.duration("s"), safe=False).cast(pa.int64())
        cells = seconds.cast(pa.int32()).cast(pa.time32("s"))
    if not pa.types.is_floating(cells.type):
        return cells.cast(pa.large_string())
    # One missing cell makes a column of whole numbers floats; they are still whole numbers.
    whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**53))
    integers = pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string())
    others = pc.if_else(pc.is_nan(cells), None, cells).cast(pa.string())
    return pc.coalesce(integers, others)


def cast_if_plain(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    """The cells as another type, if Arrow can read every one as it stands."""
    try:
        # Arrow reads on past a failure, and slowly, so a few cells go first.
        cells[:100].cast(to)
        return cells.cast(to)
    except pa.ArrowException:
        return None


@dataclass(frozen=True)
class Rows:
    """A batch of a table, which can name the row and column of whatever is wrong in it."""

    table: Table
    cells: dict[str, pa.Array]
    index: Array
    _columns: dict[str, Column] = field(default_factory=dict)
    _numbers: dict[str, Array | None] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def blank(self) -> Array:
        return self.blank_in(self.cells)

    def blank_in(self, columns: Iterable[str]) -> Array:
        blank = np.ones(len(self), dtype=bool)
        for name in filter(self.cells.__contains__, columns):
            if blank.any():
                blank &= self.text(name).is_in([""])
        return blank

    def keep(self, keep: Array) -> "Rows":
        if keep.all():
            return self
        cells = {name: column.filter(keep) for name, column in self.cells.items()}
        return Rows(self.table, cells, self.index[keep])

    def refuse(self, wrong: Array, column: str, problem: str) -> None:
        """Stop at the first wrong row. The cell itself may be health data, so it is not shown."""
        if wrong.any():
            row = self.table.row_number(int(self.index[wrong.argmax()]))
            raise LutealError(
                f"{self.table.name}, row {row}: column {self.table.header(column)} {problem}"
            )

    def text(self, name: str) -> Column:
        """A column; all empty if the table lacks it."""
        if name not in self.cells:
            return Column.of("", len(self))
        if name in self._columns:
            return self._columns[name]
        column = self._columns[name] = self.table.as_text(self.cells[name], name)
        self.refuse(
            column.per_row(column.words.str.len() > limits.CELL_CHARACTERS),
            name,
            f"has over {limits.CELL_CHARACTERS:,} characters; shorten it, or close its quote",
        )
        damaged = column.per_row(column.words.str.contains("\0", regex=False))
        self.refuse(damaged, name, "holds bytes that are not text; save the table again")
        return column

    def plain_numbers(self, name: str) -> Array | None:
        """A column of numbers that needs no cleaning, read without the detour through text."""
        if name not in self._numbers and name in self.cells:
            cells, self._numbers[name] = self.cells[name], None
            if pa.types.is_large_string(cells.type):
                cells = cast_if_plain(pc.if_else(pc.equal(cells, ""), None, cells), pa.float64())
            if cells is not None and cells.type == pa.float64():
                numbers = cells.to_numpy(zero_copy_only=False)
                self._numbers[name] = None if np.isinf(numbers).any() else numbers
        return self._numbers.get(name)

    def numbers(self, name: str, *, unit: str = "") -> Array:
        """Floats, NaN where missing. `unit` is a pattern for what may follow one."""
        if (plain := self.plain_numbers(name)) is not None:
            return plain
        column = self.text(name).folded()
        words = column.words.mask(column.words.isin(MISSING)).str.replace(",", ".")
        words = words.str.replace("\u2212", "-")
        if unit:
            words = words.str.replace(f"([0-9]){unit}", r"\1", regex=True)
        wrong = words.notna() & ~words.str.fullmatch(
            r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"
        )
        self.refuse(column.per_row(wrong), name, "is not a number; give one, or leave it empty")
        return column.per_row(words.astype("float64"))

    def counts(self, name: str, low: int, high: int) -> Array:
        """Whole numbers in a range, as floats that are NaN where missing."""
        numbers = self.numbers(name)
        wrong = (numbers < low) | (numbers > high) | (numbers > np.floor(numbers))
        problem = f"is not a whole number from {low} to {high:,}; correct it, or leave it empty"
        self.refuse(wrong, name, problem)
        return numbers

    def flags(self, name: str, *, default: bool) -> Array:
        if name not in self.cells:
            return np.full(len(self), default)
        column = self.text(name).folded()
        known = column.is_in(YES | NO | MISSING | {"missing", "unknown"})
        self.refuse(~known, name, "is neither yes nor no; give one, or leave it empty")
        return ~column.is_in(NO) if default else column.is_in(YES)
