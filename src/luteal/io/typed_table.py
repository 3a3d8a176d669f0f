"""Parquet files and DataFrames."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from luteal.errors import LutealError
from luteal.io.headers import Headers
from luteal.io.table import BATCH_ROWS, Table, wideness

_ARROW_READS = (pd.StringDtype, pd.CategoricalDtype, pd.ArrowDtype)


class ParquetTable(Table):
    path: Path

    def __init__(self, path: Path, known: Headers) -> None:
        self.path = path
        with self._open() as file:
            super().__init__(str(path), file.schema_arrow.names, known)

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        names = [self.headers[position] for position in positions]
        with self._open() as file:
            size = BATCH_ROWS // wideness(positions)
            for batch in file.iter_batches(size, columns=list(dict.fromkeys(names))):
                yield [batch[name] for name in names]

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
        if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
            dated = known.match(list(map(str, frame.columns))).keys() & {"date", "start"}
            frame = frame if dated else frame.rename_axis("time")
        levels = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(levels) if levels else frame
        super().__init__("the DataFrame", list(map(str, self._frame.columns)), known)

    def _batches(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        size = BATCH_ROWS // wideness(positions)
        for first in range(0, len(self._frame), size):
            batch = self._frame.iloc[first : first + size]
            yield [_to_arrow(batch.iloc[:, at]) for at in positions]


def _to_arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == object:
        column = column.astype(object)
    if column.dtype.kind in "Oc" and not isinstance(column.dtype, _ARROW_READS):
        column = column.astype("str")
    cells = pa.array(column, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
