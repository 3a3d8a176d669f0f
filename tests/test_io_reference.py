"""Ovulation dates and LH tests, as a reference for the labels."""

import pandas as pd
import pytest

from luteal.errors import LutealError
from luteal.io.reference import read_reference


@pytest.fixture
def ovulations(tmp_path):
    def read_text(text, **options):
        (tmp_path / "lh.csv").write_text(text)
        found = read_reference(tmp_path / "lh.csv", **options)
        return [(who, str(day.date())) for who, day in found.to_numpy()]

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "user_id,start,ovulation\n07,x,2024-02-12\n07,x,\n07,x,2024-01-15\n07,x,2024-01-15\n",
        "Participant;Date\n07;15.01.2024\n\n07;12.02.2024\n",
        "user_id,date,result\n07,2024-01-13,high\n07,2024-01-14,Peak\n07,2024-01-19,positive\n"
        "07,2024-02-11,+\n08,2024-01-01,negative\n",
        "user_id,date,lh\n07,2024-02-11,1\n07,2024-01-15,1\n07,2024-01-14,1\n07,2024-01-13,0\n",
        "user_id,date,category,value\n07,2024-01-14,lh_test,positive\n07,2024-01-01,period,heavy\n"
        "07,2024-02-11,LH test,positive\n07,2024-03-20,pregnancy_test,positive\n",
    ],
)
def test_layouts_give_the_same_ovulations(ovulations, text):
    assert ovulations(text) == [("07", "2024-01-15"), ("07", "2024-02-12")]


def test_surges_are_each_persons_own():
    days = pd.to_datetime(["2024-01-14", "2024-01-15", "2024-01-21"])
    found = read_reference(pd.DataFrame({"user_id": ["b", "a", "a"], "date": days, "lh": True}))
    assert found["user_id"].tolist() == ["a", "a", "b"]
    assert found["ovulation"].dt.day.tolist() == [16, 22, 15]


def test_a_bare_list_is_mine(ovulations):
    assert ovulations("01/02/2024\n", date_order="dmy") == [("me", "2024-02-01")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,lh\n2024-01-01,24.5\n", "row 2: .*threshold"),
        ("date,lh\n2024-01-01,negative\n", "no positive"),
        ("date,outcome\n2024-01-01,negative\n", "user_id,date,result"),
        ("woman,ovulation\nann,2024-01-01\n", "may name people"),
        ("user_id,ovulation\na,14\n", "row 2: .*not a date"),
    ],
)
def test_what_cannot_be_read_is_named(ovulations, text, message):
    with pytest.raises(LutealError, match=message):
        ovulations(text)
