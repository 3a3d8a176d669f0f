"""From what the user named to cohorts, tables, apps' logs and MEDS datasets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from luteal.cohort import COHORT_FORMAT, Cohort
from luteal.errors import LutealError
from luteal.io.apps import finder, meds
from luteal.io.apps.files import ZIP_MAGIC, File
from luteal.io.apps.log import Log
from luteal.io.containers import TABLE_SUFFIXES, is_workbook, open_table
from luteal.io.csv_table import CsvTable
from luteal.io.date_order import DateOrder
from luteal.io.export import is_manifest
from luteal.io.headers import Headers
from luteal.io.table import Table
from luteal.io.tally import Tally
from luteal.io.typed_table import FrameTable

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame | Cohort | Sequence[Source]"
Opened: TypeAlias = Table | Cohort | Log | meds.Dataset

NOT_READ = "files that are neither a table nor an export"
_SUFFIXES = (*TABLE_SUFFIXES, *finder.DOCUMENT_SUFFIXES, ".zip")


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


class Opener:
    def __init__(
        self, known: Headers, date_order: DateOrder | None, tally: Tally, out: Path | None
    ) -> None:
        self._known, self._tally, self._out = known, tally, out
        self._finder = finder.Finder(known, date_order, tally)
        self._loose: list[File] = []

    def open(self, sources: Iterable[Path | pd.DataFrame | Cohort]) -> list[Opened]:
        """Apps' files are read here, and everything else only opened."""
        opened = [part for source in sources for part in self._open(source)]
        # Loose files wait until all are known, since some belong together.
        found = [part for part in opened if isinstance(part, finder.Found)]
        others = [part for part in opened if not isinstance(part, finder.Found)]
        return [*others, *self._finder.read(found, self._loose)]

    def _open(self, source: Path | pd.DataFrame | Cohort) -> Sequence[Opened | finder.Found]:
        if isinstance(source, Cohort):
            return [source]
        if isinstance(source, pd.DataFrame):
            return self._table(FrameTable(source, self._known))
        parts = list(self._folder(source)) if source.is_dir() else self._file(source)
        if parts or finder.is_companion(source):
            return parts
        if (source / "model.safetensors").is_file():
            raise LutealError(
                f"{source}: this is a model, and logs are needed here; give a cohort folder or a "
                "table, and check the order of the arguments"
            )
        if source.is_dir():
            raise LutealError(f"{source}: it holds no table and no app's export; check the path")
        if not source.stat().st_size:
            raise LutealError(f"{source}: the file is empty; download or export it again")
        raise LutealError(
            f"{source}: it holds no export of {finder.APPS}; check that it is the right file and "
            "is whole, and unpack any tables"
        )

    def _folder(self, folder: Path) -> Iterator[Opened | finder.Found]:
        if dataset := meds.dataset_in(folder):
            yield dataset
        elif finder.is_unpacked_export(folder) and (logs := self._finder.in_export_folder(folder)):
            yield from logs
        else:
            for path in sorted(folder.iterdir()):
                yield from self._in_folder(path)

    def _in_folder(self, path: Path) -> Iterator[Opened | finder.Found]:
        # An earlier import into this folder is not one of its own sources.
        if path.name.startswith((".", "~$")) or (
            self._out and path.resolve() == self._out.resolve()
        ):
            return
        if COHORT_FORMAT.holds(path):
            yield Cohort.open(path)
        elif path.is_dir() and not path.is_symlink():
            yield from self._folder(path)
        elif not is_manifest(path):
            parts = self._file(path) if path.suffix.casefold() in _SUFFIXES else []
            self._tally.left_out[NOT_READ] += not (parts or finder.is_companion(path))
            yield from parts

    def _file(self, path: Path) -> Sequence[Opened | finder.Found]:
        """Nothing, for an archive or a document that is no app's."""
        if path.is_file():
            file = File.on_disk(path)
            self._loose.append(file)
            head = file.head(finder.HEAD_BYTES)
            if head.startswith(ZIP_MAGIC) and file.suffix != ".xlsx" and not is_workbook(path):
                return self._finder.in_archive(file)
            if found := finder.recognise(file, thorough=True):
                return [found]
            if finder.is_document(head) or file.suffix in (*finder.DOCUMENT_SUFFIXES, ".zip"):
                return []
        return self._table(open_table(path, self._known))

    def _table(self, table: Table) -> Sequence[Opened]:
        if table.path and table.path.suffix == ".parquet" and {*meds.REQUIRED} <= {*table.headers}:
            return [meds.Dataset(table.name, (table.path,))]
        return self._finder.in_table(table) or [table]


def read_ids(listed: str | PathLike[str] | Iterable[str], known: Headers) -> set[str]:
    """Ids given directly, in a table's `user_id` column, or one to a line."""
    if isinstance(listed, pd.DataFrame):
        table: Table = FrameTable(listed, known)
    elif not isinstance(listed, str | PathLike):
        return {str(id_).strip() for id_ in listed}
    elif Path(listed).is_file() and not Path(listed).stat().st_size:
        return set()
    else:
        table = open_table(Path(listed), known)
    if isinstance(table, CsvTable) and len(table.headers) == 1 and not table.has("user_id"):
        table.read_as_list_of("user_id")
    if not table.has("user_id") or table.title_rows:
        raise table.error("it is not a list of people; give one id a line, or a user_id column")
    return {id_ for rows in table.rows(["user_id"]) for id_ in rows.text("user_id").words if id_}
