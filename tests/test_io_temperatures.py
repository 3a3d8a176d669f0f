"""Temperature tables: their units, sensors and times."""

import numpy as np
import pandas as pd
import pytest

from luteal.errors import LutealError
from luteal.io import export_csv, read, typed_table


def readings_of(cohort):
    table = pd.concat(shard.temperatures() for shard in cohort.shards())
    return [(who, str(time)[:16], round(c, 2), *rest) for who, time, c, *rest in table.to_numpy()]


@pytest.fixture
def reading(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return readings_of(read(tmp_path / "t.csv", **options))

    return read_text


def wearer(who, level, every="D", count=40, spread=0.1):
    times = pd.date_range("2024-01-01 06:00", periods=count, freq=every)
    values = np.random.default_rng(0).normal(level, spread, count).round(2)
    return pd.DataFrame({"user_id": who, "time": times, "temperature": values})


def sensors_of(table):
    return {who: sensor for who, _, _, sensor, _ in readings_of(read(table))}


@pytest.mark.parametrize(
    "text",
    [
        "time,temperature\n2024-01-15 06:30:00,36.5\n2024-01-16 13:00:00,37\n",
        "time,celsius\n2024-01-15T06:30:00-08:00,36.5\n2024-01-16T13:00:00+09:00,37\n",
        "Date;Time;BBT (°F)\n15.01.2024;6:30;97,7\n16.01.2024;13.00;98,6\n17.01.2024;;\n",
        "date,temp\n1/15/24 6:30 AM,97.7\n1/16/24 1:00 PM,37\n",
        "date,temp_c\n2024-01-15 06:30,36.5\n2024-01-16 13:00,98.6\n",
        "date,Temp ℉\n2024-01-15 06:30,36.5\n2024-01-16 13:00,98.6\n2024-01-17,0\n",
        "date,temp\n45306.2708333333,36.5 °C\n45307.5416666667,98.6F\n",
        "date,timestamp,temp,unit\n2024-01-15,2024-01-15 06:30,97.7,°F\n"
        "2024-01-16,2024-01-16 13:00,37,Celsius\n",
        "date,time,bbt,disturbed\n2024-01-15,630,36.5,\n2024-01-16,1 pm,37,no\n2024-01-17,,38,x\n",
        "date,category,value\n2024-01-15 06:30,temperature,36.5\n2024-01-16 13:00,BBT,98.6\n",
    ],
)
def test_spellings_of_two_morning_readings(reading, text):
    assert reading(text) == [
        ("me", "2024-01-15 06:30", 36.5, "basal", ""),
        ("me", "2024-01-16 13:00", 37.0, "basal", ""),
    ]


def test_each_persons_sensor_is_inferred_wherever_her_rows_lie(monkeypatch):
    monkeypatch.setattr(typed_table, "BATCH_ROWS", 90)
    people = [
        wearer("core", 37, "5min", 400),
        wearer("core in F", 98.6, "5min", 400),
        wearer("basal", 36.4),
        wearer("skin", 33.8, spread=0.5),
        wearer("skin in F", 93, "min"),
        wearer("deviation", 0),
    ]
    found = sensors_of(pd.concat(people).sample(frac=1, random_state=0))
    assert found == {who: who.split()[0] for who in found} and len(found) == len(people)


def test_a_doubtful_wearer_is_refused_alone_and_follows_the_others_in_a_study():
    doubtful = wearer("a", 35.75)
    with pytest.raises(LutealError, match=r"row 1: .*add a sensor column"):
        read(doubtful)
    assert sensors_of(pd.concat([doubtful, wearer("b", 34)]))["a"] == "skin"
    assert sensors_of(pd.concat([doubtful, wearer("b", 36.5)]))["a"] == "basal"
    named = read(doubtful, columns={"skin_temperature": "temperature"})
    assert readings_of(named)[0][3] == "skin"


@pytest.mark.parametrize("other", [0, 33.5])
def test_two_kinds_in_one_column_need_a_device_or_sensor(other):
    both = pd.concat([wearer("a", 36.5).assign(device="x"), wearer("a", other).assign(device="y")])
    with pytest.raises(LutealError, match="more than one kind"):
        read(both.drop(columns="device"))
    assert len({row[3:] for row in readings_of(read(both))}) == 2


def test_a_fahrenheit_deviation_is_scaled_and_a_night_is_dated_by_its_morning(reading):
    text = "time,Temperature Deviation (°F)\n2024-01-15 23:10,0.9\n2024-01-17 00:20,-0.18\n"
    assert reading(text) == [
        ("me", "2024-01-16 00:00", 0.5, "deviation", ""),
        ("me", "2024-01-17 00:20", -0.1, "deviation", ""),
    ]


def test_typed_times_keep_their_wall_clock_and_an_export_reads_back(tmp_path):
    table = wearer("007", 37, "5min").assign(sensor="core", device="Pill 2")
    table.loc[3, "temperature"] = 21.5
    expected = [(w, str(t)[:16], c, s, d) for w, t, c, s, d in table.to_numpy()]
    table.assign(time=table["time"].dt.tz_localize("Asia/Tokyo")).to_parquet(tmp_path / "t.parquet")
    cohort = read(tmp_path / "t.parquet")
    export_csv(cohort, tmp_path / "csv")
    assert readings_of(cohort) == readings_of(read(tmp_path / "csv")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "date,skin temp\n2024-01-15,0\n2024-01-16,-0.2\n",
        "date,category,value\n2024-01-15,temperature,0\n2024-01-16,temperature,-0.2\n",
    ],
)
def test_values_near_zero_are_deviations_whatever_they_are_called(reading, text):
    assert [row[2:4] for row in reading(text)] == [(0, "deviation"), (-0.2, "deviation")]


def test_a_frame_may_keep_its_times_in_its_index_or_as_durations():
    indexed = pd.DataFrame({"bbt": [36.5]}, index=pd.to_datetime(["2024-01-15 06:30"]))
    split = pd.DataFrame({"date": "2024-01-15", "time": pd.to_timedelta(["6:30:00"]), "bbt": 36.5})
    for frame in (indexed, split):
        assert readings_of(read(frame)) == [("me", "2024-01-15 06:30", 36.5, "basal", "")]


def test_a_rating_called_temperature_stays_an_event():
    rows = {"date": "2024-01-01", "category": "temperature", "value": ["3", "high", "36.6"]}
    cohort = read(pd.DataFrame(rows))
    assert cohort.events["value"].tolist() == ["3", "high"]
    assert [row[2] for row in readings_of(cohort)] == [36.6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,temp\n2024-01-01,warm\n", "row 2: .*not a number"),
        ("time,temp\n2024-01-01 25:00,36.5\n", "row 2: .*time of day"),
        ("time,temp\n07:00,36.5\n", "row 2: .*not a date"),
        ("time,temp,sensor\n2024-01-01,36.5,ring\n", "row 2: .*--columns device=HEADER"),
        ("time,temp,unit\n2024-01-01,309,K\n", "row 2: .*neither C nor F"),
        ("day,bbt\n1,36.4\n2,36.5\n1,36.3\n2,36.6\n", "several temperatures"),
        ("device_id,time,bbt\na,2024-01-01,36.4\nb,2024-01-01,36.5\n", "row 3: .*may name people"),
        ("user_id,time\na,2024-01-01 06:30\n", "no category or value"),
        ("time,temp,sensor\n2024-01-01,0.4,skin\n", "row 2: .*not a temperature of its sensor"),
        ("time,bbt\n2024-01-01,3650\n", "row 2: .*not a temperature"),
        ("date,hr,temp\n" + "".join(f"2024-01-01,{h},37.{h}\n" for h in range(24)), "time=HEADER"),
    ],
)
def test_what_cannot_be_read_is_named(reading, text, message):
    with pytest.raises(LutealError, match=message):
        reading(text)
