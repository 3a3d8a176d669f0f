"""A command's result as CSV, Parquet or JSON, written a part at a time."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TextIO, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from luteal.errors import LutealError
from luteal.io import formulas
from luteal.io.headers import Headers
from luteal.output import check_target, staged

Tables: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]

SUFFIXES = (".csv", ".parquet", ".json")
LEADING_COLUMNS = 3
CELLS_AT_ONCE = 2_000_000


def write_table(tables: Tables, path: str | PathLike[str], *, private: bool, force: bool) -> None:
    """Write one table, or its parts, in the format that the extension names."""
    target = Path(path)
    check_table_target(target, force=force)
    parts = _parts(tables)
    first = next(parts, pd.DataFrame())
    columns, parts = list(map(str, first.columns)), chain([first], parts)
    check_table_target(target, force=force, columns=columns)
    suffix = target.suffix.casefold()
    with staged(target, private=private) as draft:
        if suffix == ".parquet":
            _write_parquet(parts, draft)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                (write_csv if suffix == ".csv" else _write_json)(parts, file)
        check_table_target(target, force=force, columns=columns)


def check_table_target(
    path: str | PathLike[str], *, force: bool, columns: Sequence[str] | None = None
) -> None:
    """Refuse a path that `write_table` would refuse; with the result's `columns`, exactly so."""
    target = Path(path)
    if target.suffix.casefold() not in SUFFIXES:
        raise LutealError(f"{target}: cannot tell the format; end it in {', '.join(SUFFIXES)}")
    check_target(target, "result of this kind", lambda _: _is_result(target, columns), force=force)


def write_csv(tables: Tables, stream: TextIO) -> None:
    for index, part in enumerate(_parts(tables)):
        if index == 0:
            stream.write(_csv_lines(pd.DataFrame([part.columns], dtype="str")))
        at_once = CELLS_AT_ONCE // max(part.shape[1], 1)
        for first in range(0, len(part), at_once):
            stream.write(_csv_lines(part.iloc[first : first + at_once]))


def _csv_lines(table: pd.DataFrame) -> str:
    """Each distinct cell is spelled once, which is many times faster than `to_csv`."""
    columns = []
    for place, (_, column) in enumerate(table.items(), 1):
        column = column.astype("str") if column.dtype == object else column
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        cells = _csv_cells(pd.Series(distinct)) + ("," if place < table.shape[1] else "\n")
        columns.append(pa.array(cells, pa.string()).take(codes))
    return "".join(pc.binary_join_element_wise(*columns, "").to_pylist()) if columns else "\n"


def _csv_cells(values: pd.Series) -> pd.Series:
    if pd.api.types.is_datetime64_dtype(values):
        return _iso_dates(values).fillna("")
    if pd.api.types.is_float_dtype(values):
        cells = pd.Series(pa.array(values).cast(pa.string()), dtype="str").fillna("")
        return cells.str.replace(r"^(-?[0-9]+)$", r"\1.0", regex=True)
    cells = values.astype("str").fillna("")
    if pd.api.types.is_numeric_dtype(values):
        return cells
    cells = formulas.escape(cells)
    return cells.mask(cells.str.contains('[",\n]'), '"' + cells.str.replace('"', '""') + '"')


def _write_json(parts: Iterable[pd.DataFrame], stream: TextIO) -> None:
    stream.write("[")
    separator = "\n"
    for part in parts:
        if len(part):
            records = _with_iso_dates(part).to_json(
                orient="records", lines=True, force_ascii=False, double_precision=15
            )
            stream.write(separator + records.rstrip("\n").replace("\n", ",\n"))
            separator = ",\n"
    stream.write("\n]\n")


def _write_parquet(parts: Iterator[pd.DataFrame], path: Path) -> None:
    # An empty part may not know its columns' types.
    first = next(parts)
    if first.empty:
        first = next((part for part in parts if len(part)), first)
    schema = pa.schema(
        field.with_type(pa.date32()) if pa.types.is_timestamp(field.type) else field
        for field in pa.Schema.from_pandas(first, preserve_index=False)
    )
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for part in filter(len, chain([first], parts)):
            writer.write_table(pa.Table.from_pandas(part, preserve_index=False).cast(schema))


def _parts(tables: Tables) -> Iterator[pd.DataFrame]:
    return iter([tables] if isinstance(tables, pd.DataFrame) else tables)


def _with_iso_dates(part: pd.DataFrame) -> pd.DataFrame:
    part = part.copy(deep=False)
    for name in part.select_dtypes("datetime"):
        part[name] = _iso_dates(part[name]).array
    return part


def _iso_dates(dates: pd.Series) -> pd.Series:
    return pd.Series(pa.array(dates).cast(pa.date32()).cast(pa.string()), dtype="str")


def _is_result(path: Path, columns: Sequence[str] | None) -> bool:
    try:
        existing = _columns_of(path)
    except (OSError, ValueError, csv.Error):
        return False
    if existing is None:
        return True
    if columns is None:
        return not {"category", "value"} <= Headers().match(existing).keys()
    # An input table can start as a result does, so then only the very same columns will do.
    leading = list(columns[:LEADING_COLUMNS])
    like_input = len(Headers().match(leading)) == len(leading)
    return existing == list(columns) if like_input else existing[:LEADING_COLUMNS] == leading


def _columns_of(path: Path) -> list[str] | None:
    """The columns of a file laid out as ours are; None for JSON without rows."""
    suffix = path.suffix.casefold()
    with path.open("rb") as file:
        if suffix == ".parquet":
            return list(pq.read_schema(file).names)
        first, second = (file.readline(1 << 20).decode() for _ in range(2))
    if suffix == ".csv":
        return next(csv.reader([first]), [])
    if first != "[\n" or not second.startswith(("{", "]")):
        raise ValueError("not a list of records")
    return None if second == "]\n" else list(json.loads(second.rstrip(",\n")))
