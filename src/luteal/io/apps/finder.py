"""Which files are an app's, and the logs that they hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath
from typing import NamedTuple

from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.apps import apple_health, clue, drip, fitbit, flo, ibutton, natural_cycles, oura
from luteal.io.apps.app import Document, Layout
from luteal.io.apps.files import ZIP_MAGIC, File, check_unpacked_size, members_of
from luteal.io.apps.log import Log
from luteal.io.apps.sheet import Sheet, find_header, with_columns_of
from luteal.io.date_order import DateOrder
from luteal.io.dates import DateReader
from luteal.io.headers import Headers
from luteal.io.owners import ids_in
from luteal.io.table import Rows, Table
from luteal.io.tally import Tally

_ALL: list[Document | Layout] = [
    layout
    for module in (apple_health, flo, oura, clue, drip, natural_cycles, fitbit, ibutton)
    for layout in module.LAYOUTS
]
DOCUMENTS = [layout for layout in _ALL if isinstance(layout, Document)]
LAYOUTS = [layout for layout in _ALL if isinstance(layout, Layout)]
APPS = ", ".join(sorted({layout.app for layout in _ALL}, key=str.casefold))
DOCUMENT_SUFFIXES = (".json", ".cluedata", ".xml")
SUFFIXES = (*DOCUMENT_SUFFIXES, ".csv", ".tsv", ".txt")
HEAD_BYTES, LONG_HEAD_BYTES, LONG_HEADS = 1 << 13, 1 << 24, 20
INSTALMENT_BYTES = 1 << 23
OTHER_FILES = "other files in an export"
_EXPORT_FOLDER = re.compile(r"Takeout|MyFitbitData|apple_health_export|App Data|ClueDataDownload.*")
_EXPORT_PARTS = ("Menstrual Health", "Global Export Data", "electrocardiograms")


class Found(NamedTuple):
    file: File
    layout: Document | Layout
    header: tuple[int, str] = (0, ",")
    """A table's header line and separator."""


def recognise(file: File, *, thorough: bool) -> Found | None:
    """By its first bytes; if `thorough`, by far more of a JSON file, whose keys have no order."""
    head = file.head(HEAD_BYTES)
    if is_document(head):
        if thorough and b"<" not in head[:8]:
            head = file.head(LONG_HEAD_BYTES)
        for document in DOCUMENTS:
            if document.mark.search(head):
                return Found(file, document)
    for layout in LAYOUTS:
        if header := find_header(head, layout):
            return Found(file, layout, header)
    return None


def is_document(head: bytes) -> bool:
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*[\[{\]]|\{\s*["}]|<[?!A-Za-z])', head))


def is_companion(path: PurePath) -> bool:
    return any(each.companion and each.companion[0] == path.name for each in DOCUMENTS)


def is_unpacked_export(folder: Path) -> bool:
    """Such a folder also holds tables that are nobody's log."""
    named = _EXPORT_FOLDER.fullmatch(folder.resolve().name)
    return bool(named) or any((folder / part).exists() for part in _EXPORT_PARTS)


class Finder:
    def __init__(self, known: Headers, date_order: DateOrder | None, tally: Tally) -> None:
        self._known, self._date_order, self._tally = known, date_order, tally

    def in_archive(self, archive: File, depth: int = 1) -> list[Log]:
        if depth > limits.ARCHIVE_DEPTH:
            raise archive.error(
                f"archives are nested past the limit of {limits.ARCHIVE_DEPTH}; unpack it first"
            )
        with members_of(archive) as files:
            found = self._among(files)
            inner = [] if found else [file for file in files if _is_zip(file)]
            check_unpacked_size(archive, [each.file for each in found] + inner)
            logs = [log for file in inner for log in self.in_archive(file, depth + 1)]
            return logs + self._read_export(found, files)

    def in_export_folder(self, folder: Path) -> list[Log]:
        paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
        # A folder that she named stands for her, under either choice of --user-from.
        name = folder.resolve().name
        is_apps = _EXPORT_FOLDER.fullmatch(name) or name == "Fitbit"
        source = folder.resolve() if is_apps else folder.resolve() / name
        files = [File.on_disk(path, source) for path in paths]
        return self._read_export(self._among(files), files)

    def in_table(self, table: Table) -> list[Log]:
        """The logs in an app's table that was saved again in another container."""
        layout = next((layout for layout in LAYOUTS if layout.fits(table.headers)), None)
        return self._read_tables(layout, [table], table.path) if layout else []

    def read(self, found: Sequence[Found], beside: Sequence[File]) -> list[Log]:
        """A log for each file, or for each run of instalments in one folder."""
        groups: dict[object, list[Found]] = defaultdict(list)
        for each in found:
            pattern = each.layout.instalment if isinstance(each.layout, Layout) else None
            named = pattern and pattern.fullmatch(each.file.path.name)
            groups[(each.file.path.parent, named[1], *each[1:]) if named else each].append(each)
        logs = []
        for group in groups.values():
            file, layout, _ = group[0]
            if isinstance(layout, Document):
                theirs = [self._read_document(file, layout, beside)]
            else:
                theirs = self._read_sheets(layout, group)
            for log in theirs:
                log.written = file.written
            logs += theirs
        return logs

    def _among(self, files: Sequence[File]) -> list[Found]:
        files = [file for file in files if file.suffix in SUFFIXES and not _is_hidden(file)]
        found = [each for file in files if (each := recognise(file, thorough=False))]
        documents = islice((file for file in files if file.suffix == ".json"), LONG_HEADS)
        return found or [each for file in documents if (each := recognise(file, thorough=True))]

    def _read_export(self, found: Sequence[Found], files: Sequence[File]) -> list[Log]:
        if found:
            companions = sum(is_companion(file.path) for file in files)
            self._tally.left_out[OTHER_FILES] += len(files) - len(found) - companions
        return self.read(found, files)

    def _read_document(self, file: File, document: Document, beside: Sequence[File]) -> Log:
        log = Log(document.app, file.name, file.source, self._tally)
        with log.expecting_its_layout():
            document.read(file, log)
            if document.companion:
                name, read = document.companion
                for other in beside:
                    if other.path == file.path.with_name(name):
                        read(other, log)
        return log

    def _read_sheets(self, layout: Layout, group: Sequence[Found]) -> list[Log]:
        """Thousands of small files are slow one by one, but only so can a message name one."""
        files = [each.file for each in group]
        at_once = max(1, INSTALMENT_BYTES // max(file.size for file in files))

        def sheets(step: int) -> Iterator[Sheet]:
            for first in range(0, len(files), step):
                yield Sheet(files[first : first + step], layout, *group[0].header)

        try:
            return self._read_tables(layout, sheets(at_once), files[0].source)
        except LutealError:
            if len(files) == 1:
                raise
            return self._read_tables(layout, sheets(1), files[0].source)

    def _read_tables(self, layout: Layout, tables: Iterable[Table], path: Path | None) -> list[Log]:
        logs: dict[str | None, Log] = {}
        for table in tables:
            table = with_columns_of(layout, table, self._known)
            dates = DateReader(table, self._date_order)
            for owner, rows in _by_owner(table):
                if owner not in logs:
                    logs[owner] = Log(layout.app, table.name, path, self._tally)
                    logs[owner].owner, logs[owner].part = owner, layout.part
                layout.read(rows, dates, logs[owner])
        return list(logs.values()) or [Log(layout.app, table.name, path, self._tally)]


def _by_owner(table: Table) -> Iterator[tuple[str | None, Rows]]:
    """A study may have stacked several people's exports, with a column of ids."""
    for rows in table.rows(table.columns):
        rows = rows.keep(~rows.blank)
        if table.has("user_id"):
            ids = ids_in(rows)
            yield from ((id_, rows.keep(ids.is_in([id_]))) for id_ in dict.fromkeys(ids.words))
        elif len(rows):
            yield None, rows


def _is_hidden(file: File) -> bool:
    return file.path.name.startswith(".") or "__MACOSX" in file.path.parts


def _is_zip(file: File) -> bool:
    return file.suffix == ".zip" and not _is_hidden(file) and file.head(4) in ZIP_MAGIC
