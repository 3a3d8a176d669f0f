"""Which kind of table a file holds."""

from pathlib import Path

from luteal.errors import LutealError
from luteal.io.csv_table import CsvTable
from luteal.io.headers import Headers
from luteal.io.table import Table
from luteal.io.typed_table import ParquetTable
from luteal.io.xlsx_table import NOT_WHOLE, is_workbook, open_workbook

__all__ = ["TABLE_SUFFIXES", "is_workbook", "open_table"]

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
_PICTURES = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")


def open_table(path: Path, known: Headers) -> Table:
    if not path.is_file():
        cause = "this is not a regular file" if path.exists() else "there is no such file or folder"
        raise LutealError(f"{path}: {cause}; check the path")
    with path.open("rb") as file:
        head = file.read(1024)
    if head.startswith(b"PAR1"):
        return ParquetTable(path, known)
    if head.startswith(b"PK") and is_workbook(path):
        return open_workbook(path, known)
    if head.startswith(b"PK\x03\x04"):
        raise LutealError(f"{path}: {NOT_WHOLE}")
    if head.startswith(_PICTURES):
        raise LutealError(
            f"{path}: this is a PDF or a picture, which Luteal cannot read; export the data itself "
            "from the app, or type the dates into a table"
        )
    if b"\0" in head:
        raise LutealError(
            f"{path}: this is not UTF-8 text, Parquet or a whole .xlsx workbook without a "
            "password; save it as CSV UTF-8"
        )
    return CsvTable(path, known)
