"""Excel workbooks. A sheet becomes delimited text in memory, and is read as a CSV file is."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from xml.parsers import expat

import pyarrow as pa

from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.csv_table import CsvTable
from luteal.io.headers import Headers
from luteal.io.written_dates import looks_like_date
from luteal.progress import log

UNPACKED_BYTES = 300_000_000
PARTS = 1_000
CELLS = 20_000_000
ROWS = 1 << 20
PROLOG_BYTES = 1 << 12
AS_CSV = "save the table as CSV UTF-8"
NOT_WHOLE = "this is not a whole Excel workbook; copy, download or save it again"


class Worksheet(CsvTable):
    separators = "\t"

    def __init__(self, path: Path, text: bytes, known: Headers) -> None:
        self._text = text
        super().__init__(path, known)

    def _open(self) -> pa.NativeFile:
        return pa.BufferReader(self._text)


def is_workbook(path: Path) -> bool:
    """Whether a file is an `.xlsx`, as against any other zip."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def open_workbook(path: Path, known: Headers) -> Worksheet:
    """The one visible sheet that holds a table. Notes and code books may stand beside it."""
    try:
        _check_parts(path)
        texts = _visible_sheets(path)
    except LutealError:
        raise
    # A damaged workbook fails in zlib, the XML parser or openpyxl, with any kind of error.
    except Exception as error:
        raise LutealError(f"{path}: {NOT_WHOLE}") from error
    sheets = [Worksheet(path, text, known) for text in texts or [b""]]
    tables = [sheet for sheet in sheets if len(sheet.columns) > 1 or _is_dated(sheet)]
    if len(tables) > 1:
        raise LutealError(
            f"{path}: {len(tables)} of its sheets hold tables; save each as a file of its own, "
            "or hide those not to be read"
        )
    if len(sheets) > 1:
        log.warning("%s: one sheet of %d is read", path, len(sheets))
    return (tables or sheets)[0]


def _is_dated(sheet: Worksheet) -> bool:
    """Rows that open with a date make a table, whatever its headers."""
    if any(map(sheet.has, ("date", "start", "period", "ovulation"))):
        return True
    return sum(map(looks_like_date, sheet.first_words(sheet.add_column(0)).words[:10])) > 2


def _check_parts(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        # zipfile reads no further than a part's stated size.
        if len(parts) > PARTS or sum(part.file_size for part in parts) > UNPACKED_BYTES:
            raise LutealError(
                f"{path}: it unpacks to over {UNPACKED_BYTES // 10**6} MB or {PARTS:,} parts; "
                f"{AS_CSV}"
            )
        for part in parts:
            with archive.open(part) as stream:
                if _may_declare_entities(stream.read(PROLOG_BYTES)):
                    raise LutealError(
                        f"{path}: it may declare XML entities, which are not expanded; {AS_CSV}"
                    )


def _may_declare_entities(head: bytes) -> bool:
    """Whether a part is XML whose root element does not come before any DOCTYPE."""
    seen: list[bool] = []

    def stop(at_root: bool) -> None:
        seen.append(at_root)
        raise expat.ExpatError

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = lambda *_: stop(False)
    parser.StartElementHandler = lambda *_: stop(True)
    with suppress(expat.ExpatError):
        parser.Parse(head)
        return len(head) == PROLOG_BYTES
    return seen == [False]


def _visible_sheets(path: Path) -> list[bytes]:
    from openpyxl import load_workbook

    # Its warnings are about styles and extensions, which are not read.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            texts, room = [], CELLS
            for sheet in visible:
                rows, width = _rows(sheet, path, room)
                room -= len(rows) * width
                texts.append(_delimited(rows, width))
    return [text for text in texts if text.strip()]


def _rows(sheet: Any, path: Path, room: int) -> tuple[list[list[str]], int]:
    # The size that a sheet states for itself may be wrong.
    sheet.reset_dimensions()
    rows, width, cells_seen = [], 0, 0
    for cells in sheet.iter_rows():
        row = list(map(_shown, cells))
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        width, cells_seen = max(width, len(row)), cells_seen + len(cells)
        if len(rows) > ROWS or max(len(rows) * width, cells_seen) > room or width > limits.COLUMNS:
            raise LutealError(
                f"{path}: it has over {CELLS:,} cells or {limits.COLUMNS:,} columns; {AS_CSV}"
            )
    return rows, width


def _delimited(rows: list[list[str]], width: int) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=Worksheet.separators)
    writer.writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode(errors="replace")


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        # So that a line of the text is a row of the sheet.
        return re.sub(r"[\r\n]+", " ", value)
    if isinstance(value, datetime.datetime):
        return (value + datetime.timedelta(seconds=0.5)).isoformat(" ", "seconds")
    if isinstance(value, float):
        return f"{value:.15g}".upper()
    if type(value) is int and re.fullmatch("0{2,20}", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value)
