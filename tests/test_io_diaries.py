"""Diaries with a column per symptom, lists of period dates, and mistyped years."""

import datetime
import json

import pandas as pd
import pytest

import luteal
from luteal.cohort.scales import ratings, symptoms_among
from luteal.errors import LutealError
from luteal.io import read


def entries_of(cohort):
    return [(str(day.date()), *item) for _, day, *item in cohort.events.to_numpy()]


@pytest.fixture
def reading(tmp_path):
    def read_text(text, **options):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read(tmp_path / "log.csv", **options)

    return read_text


def test_a_diary_reads_as_its_events_table_does(reading):
    diary = reading(
        "Participant;Name;Date;Cycle day;Flow;Spotting;Cramps;Sleep;Mood;Tired;LH;BBT;Steps\n"
        "007;Ann;14.01.2024;1;Heavy;;3;7,5;Sad;x;;36,4;8012\n"
        "007;Ann;15.01.2024;2;none;x;1;NA;;;+;;9100\n"
    )
    events = reading(
        "user_id,date,category,value\n"
        + "".join(
            f"007,2024-01-{entry}\n"
            for entry in (
                *("14,period,heavy", "14,cramps,3", "14,sleep,7.5", "14,mood,sad", "14,tired,yes"),
                *("14,bbt,36.4", "15,period,spotting", "15,cramps,1", "15,lh_test,positive"),
            )
        )
    )
    pd.testing.assert_frame_equal(diary.events, events.events)
    (ours,), (theirs,) = diary.shards(), events.shards()
    assert ours.temperatures().equals(theirs.temperatures()) and len(ours.readings) == 1
    assert diary.details["import"]["left_out"]["columns that are not read"] == 3


def test_a_study_that_numbers_its_days(tmp_path):
    lead = "id,study_interval,is_weekend,"
    days = [(2022, day) for day in range(1, 61)] + [(2024, day) for day in range(861, 921)]
    flow = {1: "Somewhat Heavy", 2: "Moderate", 3: "Spotting / Very Light"}
    cramps = {1: "Very High", 2: "Very Low/Little"}
    tables = {
        "diary": "day_in_study,phase,lh,estrogen,flow_volume,cramps\n"
        + "".join(
            f"1,{year},False,{day},Luteal,{day / 7:.1f},98.2,{flow.get(day % 28, 'Not at all')},"
            f"{cramps.get(day % 28, 'Not at all')}\n"
            for year, day in days
        ),
        "wrist": "day_in_study,timestamp,temperature_diff_from_baseline\n"
        + "".join(f"1,2022,False,2,23:0{minute}:00,-0.2{minute}\n" for minute in range(5)),
        "nights": "sleep_start_day_in_study,sleep_start_timestamp,sleep_end_day_in_study,"
        "sleep_end_timestamp,type,nightly_temperature\n1,2022,False,2,23:00:00,3,07:10:00,SKIN,33.9\n",
        "pulse": "day_in_study,value,error\n1,2022,False,1,61.5,6.8\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(lead + text)
    cohort = read(tmp_path)
    assert not cohort.users["dates_known"].any()
    assert luteal.cycles(cohort)["length"].dropna().tolist() == [28, 28, 28]
    assert set(cohort.events["category"]) == {"period", "cramps"}
    levels = set(cohort.events.query("category == 'cramps'")["value"])
    assert sorted(ratings(levels).values()) == [0, 1, 5] and len(symptoms_among(levels)) == 2
    first = next(iter(cohort.shards())).temperatures().groupby("sensor")["time"].first()
    assert first.astype(str).to_dict() == {
        "deviation": "2000-01-02 23:00:00",
        "skin": "2000-01-03 07:10:00",
    }


def test_a_column_called_day_may_count_days(reading):
    assert entries_of(reading("day,period\n1,1\n2,0\n30,1\n")) == [
        (day, "period", "unspecified") for day in ("2000-01-01", "2000-01-30")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-15\n2024-02-12\n",
        "January 15, 2024\nFebruary 12, 2024\n",
        "date\nMon, Jan 15, 2024\nMon, Feb 12, 2024\n",
        "Date\nJan. 15, 2024\n2024.02.12\n",
        "15 de enero de 2024\n12 févr. 2024\n",
        "15th of January 2024\n2024年2月12日\n",
        "Period\n15/1/24\n12/2/24\n",
        "Diary\nkept since January\n\nMy periods\n15 Jan 2024\n12th Feb 2024\n",
        "Period\nStart date\n45306\n45334.5\n",
        ",,\n,First day of bleeding,\n,2024-01-15,\n,2024-02-12,\n",
    ],
)
def test_one_column_of_period_dates(reading, text):
    assert [entry[0] for entry in entries_of(reading(text))] == ["2024-01-15", "2024-02-12"]


def test_a_list_of_every_bleeding_day_gives_period_lengths(reading):
    cycles = luteal.cycles(reading("2024-01-15\n2024-01-16\n2024-01-17\n2024-02-12\n2024-02-13\n"))
    assert cycles["length"][0] == 28 and cycles["period_length"][0] == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,flow\n2024-01-01,1\n2024-01-02,3\n", "row 3: .*'3', which is not a flow"),
        ("date,symptom,level\n2024-01-01,period,heavy\n", "category=HEADER"),
        ("woman,date,flow\nann,2024-01-01,heavy\n", "may name people"),
        ("id,cycle,day,flow\na,1,1,heavy\na,2,1,light\n", "row 2: .*study_day=HEADER"),
        ("day,flow\n1,heavy\n2,light\n1,light\n2,none\n", "several rows"),
        ("date,cycle length,cramps\n2024-01-01,28,yes\n", "--columns"),
        ("Next period\n2024-01-01\n", "start=HEADER"),
        ("Headaches\n2024-01-01\n", "start=HEADER"),
        ("date\n19700\n", "row 2: .*not a date"),
        ("date\n2024-01-15\n2062-02-12\n2024-03-11\n", "row 3: .*check its year"),
        ("date\n2024-01-15\n2024-02-12\n1924-03-11\n", "row 4: .*check its year"),
        ("date\n2024-01-15\n0224-02-12\n", "row 3: .*1900 to 2200"),
        ("id,time,bbt\na,2150-01-01,36.5\nb,2110-01-01,36.5\nb,2190-01-02,36.6\n", "its year"),
    ],
)
def test_what_cannot_be_read_is_named(reading, text, message):
    with pytest.raises(LutealError, match=message):
        reading(text)


def test_shifted_and_simulated_calendars_are_not_slips():
    year = datetime.date.today().year
    for years in (
        {"a": [2150, 2151], "b": [2110, 2118], "c": [1950]},
        {"a": [year, year + 1, year + 2], "b": [year - 3, year + 4]},
        {"a": [1995, 2024]},
    ):
        rows = [(who, f"{each}-01-01") for who, own in years.items() for each in own]
        assert read(pd.DataFrame(rows, columns=["user_id", "date"])).event_count == len(rows)


def test_the_plain_samples(shared):
    formats = shared / "formats"
    for path in [*formats.glob("samples/plain_csv/*.csv"), *formats.glob("cases/*/input.csv")]:
        expected, cycles = (
            json.loads((path.parent / "expected.json").read_text()),
            luteal.cycles(path),
        )
        assert cycles["start"].astype(str).tolist() == expected["period_starts"]
        assert cycles["length"].dropna().tolist() == expected["cycle_lengths"]
