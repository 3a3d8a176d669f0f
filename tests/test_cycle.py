import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from logs import date, periods, shard_of

from luteal.cycle import cycle_table, daily_table


def lengths(table, column="length"):
    return [None if pd.isna(value) else value for value in table[column]]


def test_ten_days_join_a_period_and_eleven_start_one():
    table = cycle_table(shard_of({"a": periods(0, 10, 20, 31, days=1)}))
    assert table["start"].tolist() == [date(0), date(31)]
    assert lengths(table) == [31, None]


def test_spotting_neither_starts_nor_extends_a_period():
    log = [*periods(0, 20, days=2), (2, "period:spotting"), (12, "period:spotting")]
    table = cycle_table(shard_of({"a": log}))
    assert lengths(table) == [20, None]
    assert lengths(table, "period_length") == [2, 2]


def test_spans_exclude_the_cycles_they_touch():
    spans = [("a", 30, 31, "hidden"), ("a", 57, 83, "unobserved"), ("b", 0, None, "hormonal")]
    table = cycle_table(shard_of({"a": periods(0, 28, 56, 84), "b": periods(0, 28)}, spans))
    assert table["excluded"].tolist() == [False, True, True, False, False, False]
    assert lengths(table) == [28, 28, None, None, 28, None]


def test_people_without_periods_have_no_cycles():
    shard = shard_of({"a": [(0, "pain:cramps")], "b": []})
    assert cycle_table(shard).empty
    assert daily_table(shard).empty


def test_daily_phases():
    days = daily_table(shard_of({"a": [*periods(0, 28), (33, "pain:cramps")]}))
    assert days["cycle_day"].tolist() == [*range(1, 29), *range(1, 7)]
    assert days["phase"].fillna("").tolist() == (
        ["menstrual"] * 3 + ["follicular"] * 11 + ["luteal"] * 14 + ["menstrual"] * 3 + [""] * 3
    )


@given(st.lists(st.sets(st.integers(-20_000, -19_850), max_size=30), min_size=1, max_size=3))
def test_rule_matches_a_plain_loop(people):
    expected = []
    for who, days in enumerate(people):
        starts = [day for day in sorted(days) if not days & set(range(day - 10, day))]
        for start, following in zip(starts, [*starts[1:], None], strict=False):
            run = next(n for n in range(1, 99) if start + n not in days)
            expected.append((str(who), date(start), following and following - start, run))
    table = cycle_table(shard_of({str(i): periods(*days, days=1) for i, days in enumerate(people)}))
    found = zip(
        table["user_id"], table["start"], lengths(table), table["period_length"], strict=True
    )
    assert list(found) == expected
