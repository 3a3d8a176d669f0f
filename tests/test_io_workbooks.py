"""Excel workbooks."""

import datetime
import zipfile

import openpyxl
import pytest

from luteal.errors import LutealError
from luteal.io import read, xlsx_table
from luteal.io.containers import is_workbook

DAY = datetime.date(2024, 1, 5)
LOG = [["user_id", "date", "category", "value"], ["a", DAY, "period", "heavy"]]


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


@pytest.fixture
def saved(tmp_path):
    def save(book, change=lambda xml: xml):
        book.save(tmp_path / "whole.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "whole.xlsx") as whole,
            zipfile.ZipFile(tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as changed,
        ):
            for name in whole.namelist():
                part = whole.read(name)
                changed.writestr(name, change(part) if name.endswith("sheet1.xml") else part)
        return tmp_path / "log.xlsx"

    return save


@pytest.mark.parametrize("epoch", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
def test_cells_are_read_as_they_are_shown(saved, epoch):
    book = workbook(
        [["Read me first"]],
        [
            ["My study"],
            [],
            [None, "ID", "Date", "Time", "Temp", "Period", "Cramps"],
            [None, 7, DAY, datetime.time(6, 30), 36.55, True],
            [],
            [None, "007", "6 Jan 2024", None, None, False, 2.0],
        ],
    )
    book.epoch = epoch
    book.worksheets[1]["B4"].number_format = "000"
    cohort = read(saved(book))
    assert cohort.events.astype(str).to_numpy().tolist() == [
        ["007", "2024-01-05", "period", "unspecified"],
        ["007", "2024-01-06", "cramps", "2"],
    ]
    (reading,) = next(iter(cohort.shards())).temperatures().itertuples()
    assert (str(reading.time), reading.celsius) == ("2024-01-05 06:30:00", 36.55)


def test_an_error_names_the_sheets_own_row(saved):
    rows = [["Two\nlines"], [], *LOG, [], ["a", "soon", "pain", "cramps"]]
    with pytest.raises(LutealError, match="row 6: column 'date'"):
        read(saved(workbook(rows)))


def test_a_second_table_is_never_dropped_unseen(saved):
    book = workbook(LOG, LOG)
    with pytest.raises(LutealError, match="2 of its sheets"):
        read(saved(book))
    book.worksheets[1].sheet_state = "hidden"
    assert read(saved(book)).event_count == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda xml: b'<!DOCTYPE w [<!ENTITY e "heavy">]>' + xml, "entities"),
        (
            lambda xml: ('<!DOCTYPE w [<!ENTITY e "x">]>' + xml.decode()).encode("utf-16"),
            "entities",
        ),
        (lambda xml: b" " * 5_000 + b"<!DOCTYPE w []>" + xml, "entities"),
        (lambda xml: xml + b" " * 200_000, "unpacks to over"),
        (lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'), "cells"),
        (lambda xml: xml[:-60], "not a whole"),
    ],
)
def test_damaged_and_oversized_workbooks_are_refused(saved, monkeypatch, change, message):
    monkeypatch.setattr(xlsx_table, "UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(xlsx_table, "CELLS", 1_000)
    with pytest.raises(LutealError, match=message):
        read(saved(workbook(LOG), change))


def test_a_workbook_is_told_from_other_zips(saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("log.csv", "date\n")
    assert is_workbook(saved(workbook(LOG))) and not is_workbook(tmp_path / "other.xlsx")
