"""Ordinary files that are easy to read wrongly: each gives the right answer, or one line."""

import datetime
import io

import openpyxl
import pandas as pd
import pytest
from exports import clue
from logs import cohort_of, date, periods

import luteal
from luteal import Cohort, LutealError
from luteal.cohort.scales import symptoms_among
from luteal.io import csv_table, read

STARTS = ["2025-01-06", "2025-02-04", "2025-03-04", "2025-04-30"]


@pytest.fixture
def reading(tmp_path):
    def read_file(content, name="log.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name, **options)

    return read_file


@pytest.fixture
def diary(reading):
    """A header without its date, and the cells of some days."""

    def read_diary(header, days):
        rows = "".join(f"{date(day).date()},{cells}\n" for day, cells in days.items())
        return reading(f"date,{header}\n{rows}")

    return read_diary


def entries(cohort):
    return [((day - date(0)).days, f"{c}:{v}") for _, day, c, v in cohort.events.to_numpy()]


def spans(cohort):
    return [
        ((start - date(0)).days, None if pd.isna(end) else (end - date(0)).days, kind)
        for _, start, end, kind in cohort.spans.to_numpy()
    ]


def dates(cohort):
    return cohort.events["date"].dt.strftime("%F").tolist()


def fill(root, folders):
    for number, folder in enumerate(folders.split()):
        (root / folder).mkdir(parents=True, exist_ok=True)
        (root / folder / "log.csv").write_text(f"date,flow\n{date(30 * number).date()},heavy\n")


@pytest.mark.parametrize(
    ("folders", "owners"),
    [
        ("001/clue 002/clue", "001 002"),
        ("001/clue 001/oura", "001"),
        ("001/diary", "001"),
        ("001/Clue_export 001/visit2 002/data/2025-07-01", "001 002"),
        ("001/mappe 002/mappe", "001 002"),
        ("ann ann/spring flo", "ann flo"),
        ("north/001 south/002/oura", "001 002"),
        ("2023/ann 2024/ann 2024/bea", "ann bea"),
        ("2023/ann 2024/ann", "ann"),
        ("diary1 diary2", "diary1 diary2"),
        ("2023-01 2023-02", "2023-01 2023-02"),
    ],
)
def test_the_owner_is_the_folder_that_tells_people_apart(tmp_path, folders, owners):
    fill(tmp_path, folders)
    cohort = read(tmp_path, user_from="folder")
    assert cohort.users["user_id"].tolist() == owners.split()
    assert cohort.event_count == len(folders.split())


def test_one_name_in_two_places_may_be_two_people(tmp_path):
    fill(tmp_path, "north/01 north/02 south/01")
    with pytest.raises(LutealError, match="one person or two"):
        read(tmp_path, user_from="folder")


@pytest.mark.parametrize(
    "contents",
    [
        (clue(), clue((12, 41, 70))),
        ("date\n2024-01-01\n2024-02-01", "date\n2024-01-15\n2024-02-15"),
    ],
)
def test_a_named_owner_is_checked_for_contradictions(tmp_path, contents):
    for number, content in enumerate(contents):
        (tmp_path / f"{number}.csv").write_text(content)
    with pytest.raises(LutealError, match=r"one owner.*different periods"):
        read(tmp_path, user_from="folder")


@pytest.mark.parametrize(
    ("header", "days", "flows"),
    [
        (
            "Period?,Flow",
            ["yes,heavy", "yes,", "no,", "yes,spotting"],
            "heavy unspecified spotting",
        ),
        ("bleeding,Bleeding intensity", ["Y,light", "Y,spotting"], "light spotting"),
        ("bleeding,spotting", ["yes,no", "yes,yes", "no,no"], "unspecified spotting"),
        ("Bleeding (Y/N),Cramps (0-3)", ["Y,", "N,"], "unspecified"),
        ("period,flow", ["no,light", ",heavy"], "heavy"),
        ("flow,excluded", ["heavy,", "light,yes"], "heavy"),
        ("flow,Bleeding excluded (Y/N)", ["heavy,N", "light,Y"], "heavy"),
        ("flow,status", ["heavy,logged", "light,Predicted"], "heavy"),
    ],
)
def test_columns_of_bleeding_are_read_together(diary, header, days, flows):
    events = diary(header, dict(enumerate(days))).events
    assert events["value"][events["category"] == "period"].tolist() == flows.split()


@pytest.mark.parametrize(("header", "bled"), [("discard", [0, 1]), ("temp excluded", [0, 1, 15])])
def test_a_mark_beside_a_temperature_keeps_her_period_whole(diary, header, bled):
    cohort = diary(f"flow,bbt,{header}", {0: "heavy,38.4,x", 1: "heavy,36.5,", 15: "light,38,x"})
    assert [day for day, _ in entries(cohort)] == bled
    assert cohort.temperatures["celsius"].tolist() == [36.5]


@pytest.mark.parametrize(
    "text",
    [
        "start,status\n2025-01-06,actual\n2025-02-03,predicted\n",
        "start,length,Predicted?\n2025-01-06,28,no\n2025-02-03,28,yes\n",
        "date,notes\n2025-01-06,bad\n2025-02-03,Expected\n",
        "date,category,value,type\n2025-01-06,period,yes,\n2025-02-03,period,yes,forecast\n",
        "date,category,value,excluded\n2025-01-06,period,yes,\n2025-02-03,period,yes,x\n",
    ],
)
def test_predicted_and_excluded_rows_are_no_periods(reading, text):
    assert dates(reading(text)) == ["2025-01-06"]


def test_answers_in_any_spelling(diary):
    days = {0: 'ja,✓,-99,"cramps; headache, acne"', 1: "nein,x,2,", 2: ",✗,999,bloating"}
    assert entries(diary("cramps,bloating,tired,symptoms", days)) == [
        *((0, "bloating:yes"), (0, "cramps:yes")),
        *((0, f"symptoms:{name}") for name in ("acne", "cramps", "headache")),
        *((1, "bloating:no"), (1, "cramps:no"), (1, "tired:2")),
        *((2, "bloating:no"), (2, "symptoms:bloating")),
    ]
    assert symptoms_among(["-99", "0", "1"]) == ["1"]
    assert symptoms_among(["45", "99"]) == ["45", "99"]


def test_half_swapped_dates_are_refused(reading):
    def workbook(cells):
        book, file = openpyxl.Workbook(), io.BytesIO()
        for cell in ["Start", *cells, "30/04/2025"]:
            book.active.append([cell])
        book.save(file)
        return file.getvalue()

    right = list(map(datetime.date.fromisoformat, STARTS[:3]))
    assert dates(reading(workbook(right), "log.xlsx")) == STARTS
    with pytest.raises(LutealError, match=r"row 2: .*swapped"):
        reading(workbook(day.replace(month=day.day, day=day.month) for day in right), "log.xlsx")


@pytest.mark.parametrize(
    ("item", "last"),
    [
        *[(item, 14) for item in ("pill:taken", "pill_hbc:missed", "birth control:taken")],
        *[("birth_control:mini pill", 32), ("patch:x", 21), ("nuvaring:inserted", 35)],
        ("birth control shot:yes", None),
    ],
)
def test_doses_make_a_span_in_any_table(item, last, tmp_path):
    cohort = read(cohort_of({"a": [*periods(0, 60), (4, item), (5, item)]}).events)
    assert spans(cohort) == [(4, last, "hormonal")]
    luteal.export(cohort, tmp_path / "csv", format="csv")
    assert spans(read(tmp_path / "csv")) == spans(cohort)


def test_what_is_no_dose_makes_no_span(tmp_path):
    others = ["sleeping pill:taken", "oura ring:yes", "pill:no", "birth control:yes", "hcg:1"]
    assert not spans(read(cohort_of({"a": list(enumerate(others))}).events))
    made = Cohort.collect(cohort_of({"a": [(0, "pill:taken")]}).shards(), "synthetic")
    luteal.export(made, tmp_path / "csv", format="csv")
    assert not spans(read(tmp_path / "csv"))


@pytest.mark.parametrize(
    ("header", "cells", "span"),
    [
        ("pill", ("taken", "taken"), (0, None, "hormonal")),
        ("birth control", ("none", "pill"), (9, None, "hormonal")),
        ("pregnancy test", ("-", "+"), (9, 294, "pregnancy")),
    ],
)
def test_a_diary_makes_spans_too(diary, header, cells, span):
    assert spans(diary(f"flow,{header}", {0: f"heavy,{cells[0]}", 9: f",{cells[1]}"})) == [span]


@pytest.mark.parametrize(
    ("header", "form", "order"),
    [
        ("start", "%y-%m-%d", "ymd"),
        ("start", "%y-%b-%d", "ymd"),
        ("start", "%d%b%Y", None),
        ("start", "%d %B '%y", None),
        ("Year,Month,Day,Flow", "%Y,%m,%d,heavy", None),
        ("Day,Month,Year", "%d,%B,%Y", None),
    ],
)
def test_more_ways_to_write_a_date(reading, header, form, order):
    text = "\n".join([header, *pd.to_datetime(STARTS).strftime(form)])
    assert dates(reading(text, date_order=order)) == STARTS


@pytest.mark.parametrize(
    "text",
    [
        "start,end,notes\n2025-01-06,2025-01-08,x\n2025-02-04\n",
        "start,end,notes\n2025-01-06,2025-01-08\n2025-02-04",
        "Period start,Period end,Length\n2025-01-06,2025-01-08,3\n2025-02-04,,\n",
        "Date,Event\n2025-01-06,Period start\n2025-01-08,Period ended\n2025-02-04,Period start\n",
        "date,period\n2025-02-04,start\n2025-01-08,end\n2025-01-06,start\n2024-12-12,end\n",
    ],
)
def test_ordinary_tables_of_periods(reading, text):
    assert dates(reading(text)) == ["2025-01-06", "2025-01-07", "2025-01-08", "2025-02-04"]


def test_a_short_row_far_down_loses_and_repeats_no_row(reading, monkeypatch):
    monkeypatch.setattr(csv_table, "BLOCK_BYTES", 256)
    rows = [f"{date(day).date()},heavy{'' if day == 90 else ','}\n\n" for day in range(100)]
    cohort = reading("date,flow,cramps\n" + "".join(rows))
    assert cohort.event_count == cohort.details["import"]["rows"]["diary"] == 100


def test_apps_tables_from_other_locales(reading):
    drip = "date;bleeding.value;bleeding.exclude\n2025-01-06;2;FALSCH\n2025-01-20;2;WAHR\n"
    assert reading(drip).events["category"].tolist() == ["period", "note"]
    logger = (
        "Mission Start:  Tue Mar 04 22:01:00 JST 2025\n\nDate/Time,Unit,Value\n"
        "25/03/04 22:01:00,C,36.7\n25/03/05 0:01:00,C,36.9\n"
    )
    assert str(reading(logger).temperatures["time"][1]) == "2025-03-05 00:01:00"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("start\n25-01-06\n25-02-14\n25-03-20\n", {}, "--date-order ymd"),
        ("start\n25-01-06\n25-02-14\n25-03-20\n", {"date_order": "dmy"}, "--date-order ymd"),
        ("Cycle,Start,End\n1,2025-01-06,2025-02-01\n", {}, "cycle_end=HEADER"),
        ("date,period\n2025-01-06,start\n2025-02-08,end\n", {}, "row 3: a period ends"),
        ("date,flow,cramps\n2025-01-06,heavy,1\n2025-01-07,light", {}, "row 3: .*whole"),
        ("id,age\n1,30\nExported today\n", {}, "row 3: the header has 2"),
        (b"%PDF-1.4\n\xff\xfe", {}, "PDF"),
        (b"PK\x03\x04\x14\x00\x00\x00", {"name": "log.xlsx"}, "not a whole Excel workbook; copy"),
    ],
)
def test_the_message_names_the_cause(reading, content, options, message):
    with pytest.raises(LutealError, match=message):
        reading(content, **options)
