"""Parquet files and DataFrames. Their cells become text, to be read as a CSV file's are."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from luteal.errors import LutealError
from luteal.io.headers import Headers
from luteal.io.table import BATCH_ROWS, Table


class ParquetTable(Table):
    path: Path

    def __init__(self, path: Path, known: Headers) -> None:
        self.path = path
        with self._open() as file:
            super().__init__(str(path), file.schema_arrow.names, known)

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        names = [self.headers[position] for position in positions]
        with self._open() as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=names):
                yield [_as_text(batch[name], self, name) for name in names]

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.path.open("rb") as stream:
            try:
                yield pq.ParquetFile(stream, pre_buffer=False)
            except (pa.ArrowException, OSError, UnicodeError) as error:
                raise LutealError(
                    f"{self.path}: this is not a whole Parquet file; copy or write it again"
                ) from error


class FrameTable(Table):
    def __init__(self, frame: pd.DataFrame, known: Headers) -> None:
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(levels) if levels else frame
        super().__init__("the DataFrame", list(map(str, self._frame.columns)), known)

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        for first in range(0, len(self._frame), BATCH_ROWS):
            batch = self._frame.iloc[first : first + BATCH_ROWS]
            yield [
                _as_text(_to_arrow(batch.iloc[:, at]), self, self.headers[at]) for at in positions
            ]


def _to_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == object:
        column = column.astype(object)
    if column.dtype == object or isinstance(column.dtype, pd.PeriodDtype):
        column = column.astype("str")
    cells = pa.array(column, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _as_text(cells: pa.Array, table: Table, header: str) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        if pa.types.is_timestamp(cells.type):
            cells = pc.local_timestamp(cells).cast(pa.date32())
        if not pa.types.is_floating(cells.type):
            return cells.cast(pa.large_string())
        # One missing cell makes a column of whole numbers floats; they are still whole numbers.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**53))
        integers = pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string())
        others = pc.if_else(pc.is_nan(cells), None, cells).cast(pa.string())
        return pc.coalesce(integers, others)
    except pa.ArrowException as error:
        raise table.error(
            f"column {header!r} is not text, numbers or dates; give one plain value in each cell"
        ) from error
