"""Sheets that one person keeps by hand, with their slips."""

import datetime

import pandas as pd
import pytest
from logs import date

import luteal
from luteal import LutealError

STARTS = ["2024-10-10", "2024-11-07", "2024-12-05", "2025-01-02", "2025-01-30", "2025-02-27"]


@pytest.fixture
def sheet(tmp_path):
    def write(header, rows, name="log.csv"):
        (tmp_path / name).write_text("\n".join([header, *rows]) + "\n")
        return tmp_path / name

    return write


def column(source, name):
    return [None if pd.isna(value) else value for value in luteal.cycles(source)[name]]


def daily(cells, days=90):
    return [f"{date(day).date()},{cells(day)}" for day in range(days)]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("Date,Notes", ["2025-04-20,headache"], "row 2: .* may date a note"),
        ("Date,Note", [f"{STARTS[0]},period", "2024-10-24,ovulation"], "row 3: .* date a note"),
        ("Date,Notes", daily(lambda day: "fine" * (day % 2)), "may date a note"),
        ("start", [*STARTS[:3], "2024-01-02"], "row 5: .* another year"),
        ("start", [STARTS[0], "2026-11-07", *STARTS[2:]], "row 3: .* another year"),
        ("start", [*STARTS[:3], "2015-01-02", *STARTS[4:]], "row 5: .* another year"),
        ("start", [*STARTS[:2:-1], "2025-12-05"], "row 5: .* another year"),
        ("date,flow", [*(f"{day},light" for day in STARTS[:3]), "2024-01-02,light"], "row 5"),
        (
            "start",
            ["10/06/2026", "08/07/2026", "05/08/2026", "09/29/2026"],
            "row 5: .* only as dmy",
        ),
        (
            "start,end",
            ["2024-10-10,2024-11-14", "2024-11-07,2024-11-10", "2024-12-05,2024-12-08"],
            "row 2: .* next start",
        ),
        (
            "Date,Flow,Temp,Notes",
            daily(lambda day: "light," + ("36.4,", "36,7")[day == 2], 9),
            "row 4: .* decimals",
        ),
        (
            "start",
            ["03/01/2024", "01/02/2024", "02/03/2024", "03/30/2024", "01/05/2024"],
            "row 5: .* only as dmy",
        ),
        ("id,start", [f"{n * n},{day}" for n, day in enumerate(STARTS[:4])], "number the rows"),
        ("ID,Start", [f"{n},{day}" for n, day in enumerate(STARTS, 1)], "number the rows"),
        ("No,Start", [f"{n // 3},{day}" for n, day in enumerate(STARTS)], "may name people"),
    ],
)
def test_a_slip_is_named(sheet, header, rows, message):
    with pytest.raises(LutealError, match=message):
        luteal.read(sheet(header, rows))


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Date,Notes", [f"{day},{'late' * (n % 2)}" for n, day in enumerate(STARTS)]),
        ("Month,Start", [f"{pd.Timestamp(day):%B},{day}" for day in STARTS]),
        ("#,Start", [f"{n},{day}" for n, day in enumerate(STARTS, 1)]),
        (
            "Start,Cycle length",
            [*(f"{day},28" for day in STARTS[:-1]), STARTS[-1] + ",", "Average,28"],
        ),
        ("start", STARTS[::-1]),
        ("start", STARTS[3:] + STARTS[:3]),
        ("start", [f"{pd.Timestamp(day):%d/%m/%Y}" for day in STARTS[:5]] + ["2025-02-27"]),
    ],
)
def test_these_are_the_same_periods(sheet, header, rows):
    assert column(sheet(header, rows), "start") == list(pd.to_datetime(STARTS))


def test_a_year_given_twice_is_no_slip(sheet):
    year = [str(date(28 * cycle).date()) for cycle in range(13)]
    assert column(sheet("start", year * 2), "length") == [28] * 12 + [None]


def test_a_late_entry_from_a_year_ago_is_no_slip(sheet):
    year = [str(date(60 + 28 * cycle).date()) for cycle in range(14)]
    assert column(sheet("start", [year[0], *year[2:], year[1]]), "length") == [28] * 13 + [None]


def test_whole_degrees_may_stand_beside_a_number(sheet):
    table = sheet("date,skin_temperature,pulse", daily(lambda day: f"{33 + day},62", 3))
    assert luteal.read(table).temperatures["celsius"].tolist() == [33, 34, 35]


def test_ids_that_count_up_can_be_people(sheet):
    rows = [f"{n},{day}" for n, day in enumerate(STARTS, 1)]
    assert len(luteal.read(sheet("id,start", rows), columns={"user_id": "id"})) == 6
    assert len(luteal.read(sheet("user_id,start", rows))) == 6
    enrolled = [f"{n},{date(2 * n).date()}" for n in range(6)]
    assert len(luteal.read(sheet("id,start", enrolled))) == 6


@pytest.mark.parametrize(
    ("header", "cells", "period_length"),
    [
        ("Period start", lambda day: "x" * (day % 30 == 0), None),
        ("Period started?", lambda day: "NY"[day % 30 == 0], None),
        ("Period start,Period end", lambda day: {0: "x,", 3: ",x"}.get(day % 30, ","), 4),
        ("Period day", lambda day: day % 30 + 1 if day % 30 < 4 else "", 4),
    ],
)
def test_a_diary_may_tick_or_count_its_periods(sheet, header, cells, period_length):
    diary = sheet(f"Date,{header},Cramps", daily(lambda day: f"{cells(day)},x"))
    assert column(diary, "length") == [30, 30, None]
    assert column(diary, "period_length") == [period_length] * 3


def test_a_list_of_starts_leaves_her_diarys_periods_their_lengths(sheet):
    diary = sheet("date,flow", daily(lambda day: "light" * (day % 30 < 2), 40))
    earlier = sheet("start", ["2023-11-02", "2023-12-02"], "earlier.csv")
    assert column([earlier, diary], "period_length") == [None, None, 2, 2]


def test_a_length_that_runs_past_today_is_no_period(sheet):
    began = datetime.date.today() - datetime.timedelta(14)
    rows = [f"{began - datetime.timedelta(28)},28", f"{began},28"]
    assert column(sheet("start,length", rows), "length") == [28, None]


@pytest.mark.parametrize(
    ("header", "cells", "status"),
    [
        ("Pregnancy test", "x", "ok"),
        ("Pregnancy test,Result", "yes,negative", "ok"),
        ("Pregnancy test", "not pregnant", "ok"),
        ("Pregnancy test,Result", "yes,positive", "pregnant"),
        ("Pregnancy test", "Positive!", "pregnant"),
        ("Pregnant", "x", "pregnant"),
    ],
)
def test_a_test_counts_by_its_result(sheet, header, cells, status):
    rows = [*(f"{day},yes" for day in STARTS), f"2025-03-25,,{cells}"]
    table = luteal.forecast(sheet(f"Date,Period,{header}", rows), today="last")
    assert table["status"].tolist() == [status]


@pytest.mark.parametrize(
    ("taken", "hormonal"),
    [(range(10), range(37)), (range(60, 90), range(60, 90)), ([0], range(90))],
)
def test_a_method_filled_in_by_day_lasts_while_it_is_filled_in(sheet, taken, hormonal):
    rows = daily(lambda day: f"{'light' * (day % 30 < 2)},{'pill' * (day in taken)},x")
    table = luteal.fertility.predict(sheet("Date,Period,Birth control,Cramps", rows))
    assert table.index[table["status"] == "hormonal"].tolist() == list(hormonal)


def test_a_dataframe_may_list_the_people_to_drop(sheet):
    study = sheet("user_id,start", ["a,2024-01-01", "b,2024-01-01"])
    kept = luteal.read(study, drop_users=pd.DataFrame({"user_id": ["a"]}))
    assert kept.users["user_id"].tolist() == ["b"]


def test_select_takes_one_id_and_no_mask(sheet):
    cohort = luteal.read(sheet("user_id,start", ["ann,2024-01-01", "7,2024-01-01"]))
    assert [len(cohort.select(ids)) for ids in ("ann", [7], [])] == [1, 1, 0]
    with pytest.raises(LutealError, match="takes ids"):
        cohort.select(cohort.users["user_id"] == "ann")


def test_the_page_leaves_out_what_she_does(sheet, tmp_path):
    shown, private = ["Brain fog", "Kopfschmerzen", "Hiccups"], ["Therapy", "Plan B", "Condom"]
    rows = daily(lambda day: "light" * (day % 30 < 2) + f",{'x' * (day % 30 < 5)}" * 6)
    diary = sheet(",".join(["Date", "Flow", *shown, *private]), rows)
    luteal.forecast(diary, today="last", out=tmp_path / "me.html")
    page = (tmp_path / "me.html").read_text().casefold()
    assert [name for name in shown + private if name.casefold() in page] == shown


def test_notes_may_come_first_unless_they_could_be_ids(sheet):
    rows = [f"{'tired' * (n % 2)},{day},heavy" for n, day in enumerate(STARTS)]
    assert column(sheet("Notes,Date,Flow", rows), "length") == [28] * 5 + [None]
    rows = [f"d{n // 3},{day},heavy" for n, day in enumerate(STARTS)]
    assert column(sheet("Notes,Date,Flow", rows), "length") == [28] * 5 + [None]
    for empty_rows in ([], [",,"]):
        with pytest.raises(LutealError, match="may name people"):
            luteal.read(sheet("Diary,Date,Flow", [*rows[:3], *empty_rows, *rows[3:]]))
