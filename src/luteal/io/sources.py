"""From what the user named to cohorts and tables."""

import os
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from luteal.cohort import COHORT_FORMAT, Cohort
from luteal.errors import LutealError
from luteal.io.containers import TABLE_SUFFIXES, open_table
from luteal.io.csv_table import CsvTable
from luteal.io.export import EXPORT_FORMAT
from luteal.io.headers import Headers
from luteal.io.table import Table
from luteal.io.tally import Tally
from luteal.io.typed_table import FrameTable

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame | Cohort | Sequence[Source]"


def flatten(sources: Iterable[Source]) -> Iterator[Path | pd.DataFrame | Cohort]:
    for source in sources:
        if isinstance(source, pd.DataFrame | Cohort):
            yield source
        elif isinstance(source, str | PathLike) and os.fspath(source):
            path = Path(source)
            yield Cohort.open(path) if COHORT_FORMAT.holds(path) else path
        elif isinstance(source, list | tuple):
            yield from flatten(source)
        else:
            raise LutealError(
                f"cannot read this {type(source).__name__}; give a path, a DataFrame or a Cohort"
            )


def open_source(
    source: Path | pd.DataFrame | Cohort, known: Headers, tally: Tally, out: Path | None
) -> list[Table | Cohort]:
    if isinstance(source, Cohort):
        return [source]
    if isinstance(source, pd.DataFrame):
        return [FrameTable(source, known)]
    if not source.is_dir():
        return [open_table(source, known)]
    found = list(_open_folder(source, known, tally, out))
    if not found:
        if (source / "model.safetensors").is_file():
            raise LutealError(
                f"{source}: this is a model, and logs are needed here; give a cohort folder or a "
                "table, and check the order of the arguments"
            )
        raise LutealError(f"{source}: it holds no CSV, TSV or Parquet file; check the path")
    return found


def read_ids(listed: str | PathLike[str] | Iterable[str], known: Headers) -> set[str]:
    """Ids given directly, in a table's `user_id` column, or one to a line."""
    if not isinstance(listed, str | PathLike):
        return {str(id_).strip() for id_ in listed}
    path = Path(listed)
    if path.is_file() and not path.stat().st_size:
        return set()
    table = open_table(path, known)
    if isinstance(table, CsvTable) and len(table.headers) == 1 and not table.has("user_id"):
        table.read_as_list_of("user_id")
    if not table.has("user_id") or table.title_rows:
        raise table.error("it is not a list of people; give one id a line, or a user_id column")
    return {id_ for rows in table.rows(["user_id"]) for id_ in rows.text("user_id").words if id_}


def _open_folder(
    folder: Path, known: Headers, tally: Tally, out: Path | None
) -> Iterator[Table | Cohort]:
    for path in sorted(folder.iterdir()):
        # An earlier import into this folder is not one of its own sources.
        if path.name.startswith(".") or (out and path.resolve() == out.resolve()):
            continue
        if COHORT_FORMAT.holds(path):
            yield Cohort.open(path)
        elif path.is_dir() and not path.is_symlink():
            yield from _open_folder(path, known, tally, out)
        elif path.suffix.casefold() in TABLE_SUFFIXES:
            yield open_table(path, known)
        elif path.name != EXPORT_FORMAT.manifest:
            tally.left_out["files that are not CSV, TSV or Parquet"] += 1
