"""Event tables, however they are saved, and what is said when they are wrong."""

import csv
import datetime
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from luteal.errors import LutealError
from luteal.io import csv_table, describe_import, read

HEADER = "user_id,date,category,value\n"
CLEAN = (
    HEADER + "007,2024-01-05,period,heavy\n007,2024-01-20,pain,cramps\nNA,2024-02-03,sleep,7.5\n"
)
EVENTS = [
    ("007", "2024-01-05", "period", "heavy"),
    ("007", "2024-01-20", "pain", "cramps"),
    ("NA", "2024-02-03", "sleep", "7.5"),
]


def events_of(cohort):
    return [(who, str(day.date()), *item) for who, day, *item in cohort.events.to_numpy()]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("7.5", "7,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.upper().replace("USER_ID", "User ID").replace(",", " , "),
        CLEAN.replace("cramps", ' "cramps"'),
        '"My log,\nthis year",,,\n\n' + CLEAN.replace("\n", "\n,,,\n \n\n"),
        CLEAN.replace("\n", ",\n"),
    ],
)
def test_dialects_read_alike(saved, text):
    assert events_of(read(saved(text, "a [1]*'.csv"))) == EVENTS


def test_parquet_and_frames_read_as_csv_does(tmp_path):
    frame = pd.DataFrame(EVENTS, columns=HEADER.strip().split(","))
    evenings = pd.to_datetime(frame["date"] + " 23:30").dt.tz_localize("America/Denver")
    for table in (frame, frame.astype("category"), frame.assign(date=evenings)):
        table.to_parquet(tmp_path / "log.parquet")
        assert events_of(read(table)) == events_of(read(tmp_path / "log.parquet")) == EVENTS
    assert events_of(read(frame.set_index("user_id"))) == EVENTS


def test_numbers_in_a_frame_keep_their_plain_spelling():
    frame = pd.DataFrame({"user_id": 12345678901.0, "category": "pain", "value": [1, 2.5, None]})
    cohort = read(frame.assign(date=datetime.date(2024, 1, 5)))
    assert events_of(cohort) == [("12345678901", "2024-01-05", "pain", v) for v in ("1", "2.5")]


@settings(max_examples=30)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["007", "7", "a,b", "Zoë", "zoë", 'say "hi"', "null"]),
            st.dates(datetime.date(1970, 1, 1), datetime.date(2026, 1, 1)),
            st.sampled_from(["pain", "weight", "date"]),
            st.sampled_from(["-1", ">9", "na", "a;b", "a, b", "très"]),
        ),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    spelling=st.sampled_from(
        [
            *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%y", "%m/%d/%Y 11:30 PM"),
            *("%d-%b-%y", "%A, %B %d, %Y", "%Y-%m-%dT23:59:59.5-08:00", "%Y-%m-%d 00:10:00 UTC"),
        ]
    ),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_saved_log_reads_back(tmp_path_factory, rows, separator, spelling, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(["Value", "Category", "Date", "user_id"])
    writer.writerows((v.upper(), c, day.strftime(spelling), who) for who, day, c, v in rows)
    path = tmp_path_factory.mktemp("log") / "log.csv"
    path.write_bytes(text.getvalue().encode())
    cohort = read(path, date_order="mdy" if spelling.startswith("%m") else "dmy")
    assert events_of(cohort) == sorted({(who, str(day), c, v) for who, day, c, v in rows})


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(at=st.integers(0, len(CLEAN)), cut=st.integers(0, 30), noise=st.binary(max_size=4))
def test_a_damaged_file_gives_a_cohort_or_one_line(tmp_path_factory, at, cut, noise):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    path.write_bytes(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + cut :])
    try:
        assert read(path).event_count <= len(EVENTS)
    except LutealError as error:
        assert len(str(error).splitlines()) == 1


def test_day_or_month_first_is_shown_by_the_dates_or_given(saved, monkeypatch):
    path = saved("date\n01/02/2024\n03/04/2024\n")
    with pytest.raises(LutealError, match=r"row 2: .*--date-order"):
        read(path)
    assert events_of(read(path, date_order="dmy"))[0][1] == "2024-02-01"
    assert events_of(read(path, date_order="mdy"))[0][1] == "2024-01-02"
    monkeypatch.setattr(csv_table, "BLOCK_BYTES", 64)
    monkeypatch.setattr(csv_table, "BATCH_ROWS", 2)
    late = saved("date\n" + "01/02/2024\n" * 20 + "03/25/2024\n")
    assert events_of(read(late))[0][1] == "2024-01-02"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("cramps", "très").encode("cp1252"), "not UTF-8"),
        ((CLEAN + "a,2024-01-01,x,y\n" * 999 + "très,\n").encode("cp1252"), "not UTF-8"),
        (b"PAR1 and no more", "not a whole Parquet"),
        ("Dear diary\nnothing today\n", "--columns"),
        ("who,when,what,how\nsecret,2024-01-01,weight,60\n", "--columns"),
        ("user_id,date,steps\na,2024-01-01,365\n", "no category or value column"),
        ("date,value,category,Value\n", "two columns"),
        (CLEAN + "a,2024-03", "row 5: the header has 4 cells"),
        (CLEAN + 'a,2024-03-01,note,"secret\na,2024-03-02,period,heavy\n', "row 5: a quote"),
        ("Log\n\n" + HEADER + 'a,2024-01-01,note,"x\ny"\n\na,secret,b,c\n', "row 7: column 'date'"),
        (CLEAN + "a,2023-02-29,b,c\n", "row 5: .*not a date"),
        (CLEAN + "a,1899-12-31,b,c\n", "row 5: .*1900 to 2200"),
        (CLEAN + "a,,b,c\n", "row 5: column 'date' is empty"),
        (CLEAN + ",2024-01-01,b,c\n", "row 5: column 'user_id' is empty"),
        (CLEAN + "1.23E+11,2024-01-01,b,c\n", "row 5: .*spreadsheet"),
        (CLEAN + "1,2024-01-01,b,c\n1.0,2024-01-01,b,c\n", "whole number"),
        (CLEAN + "a,2024-01-01,period,a secret\n", "row 5: .*spotting, light, medium, heavy"),
        (CLEAN + "a,2024-01-01,note," + "x" * 10_001, "row 5: .*10,000 characters"),
        ("date\n25/01/2024\n26/02/2024\n03/27/2024\n", "row 4: .*--date-order"),
        ("date\n23/12/08\n24/01/05\n24/02/02\n", "year first or last"),
        ("user_id,height\na,65\nb,63\n", "row 2: .*in cm"),
        ("user_id,age\na,30\nTotal,30\n", "row 3: .*summary"),
        ("user_id,start,end,kind\na,2024-01-02,2024-01-01,hidden\n", "row 2: .*before the start"),
        ("user_id,start,end,kind\na,2024-01-02,,secret\n", "row 2: .*hidden, pregnancy"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_gets_one_line_without_its_values(saved, content, message):
    with pytest.raises(LutealError, match=message) as caught:
        read(saved(content))
    assert "\n" not in str(caught.value)
    assert "secret" not in str(caught.value)


def test_rows_left_out_are_counted_and_logged_once(saved, caplog):
    values = ["Moderate", "medium", "none", "No", ""]
    rows = "".join(f"a,2024-01-01,Period,{value}\n" for value in values)
    cohort = read(saved(HEADER + rows + "a,2024-01-01,cramps,none\n"))
    assert [event[2:] for event in events_of(cohort)] == [("cramps", "none"), ("period", "medium")]
    assert cohort.details["import"]["left_out"] == {
        "period rows that say no bleeding": 2,
        "rows with an empty value": 1,
    }
    assert caplog.text.count("no bleeding (2)") == 1
    assert describe_import(cohort) == [
        "Read events: 6 rows from 1 source",
        "Merged: repeated events (1)",
        "1 person, 2 events",
    ]


def test_columns_map_a_studys_own_headers(saved):
    path = saved(CLEAN.replace(HEADER, "woman,when,value,answer\n"))
    mapping = {"user_id": "Woman", "date": "when", "category": "value", "value": "answer"}
    assert events_of(read(path, columns=mapping)) == EVENTS
    with pytest.raises(LutealError, match="no table has the column 'wen'"):
        read(path, columns={**mapping, "date": "wen"})
    with pytest.raises(LutealError, match="ours=theirs"):
        read(path, columns={"when": "date"})
