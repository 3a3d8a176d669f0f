"""Tables of cycles and periods give back their own lengths, and invent none."""

import io

import pandas as pd
import pytest

from luteal.cycle import cycle_table
from luteal.errors import LutealError
from luteal.io import read


def cohort_from(text):
    return read(pd.read_csv(io.StringIO(text), dtype=str))


def cycles_of(cohort, *columns):
    table = cohort.table(cycle_table)
    table["start"] = table["start"].dt.strftime("%m-%d")
    return [tuple(None if pd.isna(x) else x for x in row) for row in table[[*columns]].to_numpy()]


def spans_of(cohort):
    return [(str(a.date()), str(b.date()), kind) for _, a, b, kind in cohort.spans.to_numpy()]


def test_a_known_end_implies_a_period_and_a_gap_has_no_length():
    cohort = cohort_from("start,length\n2024-04-01,30\n2024-01-01,28\n")
    assert cycles_of(cohort, "start", "length", "period_length", "excluded") == [
        ("01-01", 28, None, False),
        ("01-29", None, None, True),
        ("04-01", 30, None, False),
        ("05-01", None, None, False),
    ]
    assert spans_of(cohort) == [("2024-01-30", "2024-03-31", "unobserved")]


def test_a_length_that_cannot_be_kept_is_counted_and_not_altered():
    cohort = cohort_from("start,length\n2024-01-01,28\n2024-01-30,30\n")
    assert cycles_of(cohort, "length") == [(None,), (30,), (None,)]
    assert list(cohort.details["import"]["left_out"].values()) == [1]


def test_a_cycle_too_short_for_the_rule_does_not_lengthen_the_next():
    cohort = cohort_from("start,length\n2024-01-01,28\n2024-01-29,8\n2024-02-06,28\n")
    assert cycles_of(cohort, "length") == [(28,), (None,), (None,)]


def test_a_conception_cycle_is_a_pregnancy_with_no_length():
    cohort = cohort_from(
        "start,cycle_end,conception\n2023-01-01,2023-01-30,yes\n2023-04-01,2023-04-30,yes\n"
    )
    assert cycles_of(cohort, "length", "excluded") == [(None, True), (None, True)]
    assert [span[:2] for span in spans_of(cohort) if span[2] == "pregnancy"] == [
        ("2023-01-01", "2023-03-31"),
        ("2023-04-01", "2024-01-05"),
    ]


def test_periods_with_ends():
    cohort = cohort_from("Start date,End date\n2024-01-01,2024-01-05\n2024-01-29,2024-01-31\n")
    assert cycles_of(cohort, "length", "period_length") == [(28, 5), (None, 3)]


def test_a_list_of_dates_needs_no_header(tmp_path):
    path = tmp_path / "dates.txt"
    path.write_text("1 Jan 2024\n29 Jan 2024\n")
    assert cycles_of(read(path), "length", "period_length") == [(28, None), (None, None)]
    path.write_text("2024-01-01\n2024-01-02\n2024-01-29\n")
    assert cycles_of(read(path), "length", "period_length") == [(28, 2), (None, None)]


def test_undated_cycles_follow_their_numbers_and_show_what_is_missing():
    cohort = cohort_from("id,cycle_number,length\na,2,27\na,1,35\na,5,30\na,6,\na,7,29\na,1,31\n")
    assert not cohort.users["dates_known"].any()
    assert [n for (n,) in cycles_of(cohort, "length")] == [31, 27, None, 30, None, 29, None]


def test_long_bleeding_does_not_swallow_the_next_cycle():
    cohort = cohort_from("length,period_length\n18,12\n28,5\n")
    assert cycles_of(cohort, "length", "period_length")[:2] == [(18, 8), (28, 5)]
    assert cohort.details["import"]["left_out"] == {"bleeding days too near the next period": 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start,length\n2024-01-01,5\n2024-01-29,4\n", "period_length=HEADER"),
        ("start,end\n2024-01-01,2024-01-28\n", "cycle_end=HEADER"),
        ("start,length\n2024-01-01,0\n", "row 1: column 'length'"),
        ("start,cycle_end,length\n2024-01-01,2024-01-28,31\n", "does not match"),
        ("start,length\n2024-01-01,31\n2024-01-29,28\n2024-02-28,30\n", "most cycles"),
    ],
)
def test_columns_that_mean_something_else_are_refused(text, message):
    with pytest.raises(LutealError, match=message):
        cohort_from(text)


def test_utah(shared):
    (path,) = (shared / "data/utah-cycles").glob("*.csv")
    rows = pd.read_csv(path, dtype={"new_id": str})
    starts = pd.to_datetime(rows["cycle_start_date"], format="%m/%d/%y")
    expected = set(
        rows.assign(start=starts)[["new_id", "start", "cycle_length"]].dropna().itertuples(False)
    )
    cohort = read(path)
    cycles = cohort.table(cycle_table)
    found = set(cycles[["user_id", "start", "length"]].dropna().itertuples(False))
    assert found <= expected
    assert len(expected - found) == sum(cohort.details["import"]["left_out"].values()) == 1
    assert not cycles.dropna(subset="length")["excluded"].any()
    assert cycles["period_length"].isna().all()
    assert (cohort.spans["kind"] == "pregnancy").sum() == (rows["conception_cycle"] == "Yes").sum()
    assert cohort.users["age"].tolist() == rows.groupby("new_id")["age"].first().tolist()


def test_marquette(shared):
    (path,) = (shared / "data/marquette-cycles").glob("*.csv")
    key = ["ClientID", "CycleNumber"]
    rows = pd.read_csv(path, na_values=[" "]).drop_duplicates(key, keep="last").sort_values(key)
    cohort = read(path)
    cycles = cohort.table(cycle_table).dropna(subset="length")
    assert cycles["length"].tolist() == rows["LengthofCycle"].tolist()
    assert (cycles["period_length"].to_numpy() == rows["LengthofMenses"]).mean() > 0.99
    scores = rows.filter(like="MensesScoreDay").stack().value_counts()
    flows = cohort.events["value"].value_counts()
    assert flows[["light", "medium", "heavy"]].tolist() == scores[[1, 2, 3]].tolist()
    assert set(cohort.events["category"]) == {"period"}
    pounds = rows.groupby("ClientID")["Weight"].first().replace(0, float("nan"))
    assert cohort.users["weight"].tolist() == pytest.approx(
        (pounds / 2.20462).tolist(), 1e-5, nan_ok=True
    )
    assert not cohort.users["dates_known"].any()
