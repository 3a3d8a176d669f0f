"""Exports and result tables."""

import csv
import datetime
import io
import json

import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from logs import cohort_of, periods, shard_of

from luteal.cohort import Cohort
from luteal.errors import LutealError
from luteal.io import check_table_target, export_csv, read, write_csv, write_table

AWKWARD = st.sampled_from(["-1", ">9", "=x", "'x", "'=x", "na", "007", "@a", "1,5", '"', "date"])
WORDS = AWKWARD | st.text("ab'\"=+-@,;|\\é0 ", min_size=1, max_size=5).map(
    lambda text: " ".join(text.split())
).filter(bool)
RESULT = pd.DataFrame(
    {
        "user_id": ["=cmd", "007"],
        "today": pd.to_datetime(["2024-01-05", None]),
        "days": pd.array([-3, None], dtype="Int64"),
    }
)


@settings(max_examples=15)
@given(
    logs=st.dictionaries(
        WORDS | st.just("NA"),
        st.lists(st.tuples(st.integers(-99, 99), st.builds("{}:{}".format, WORDS, WORDS))),
        min_size=1,
        max_size=4,
    ),
    age=st.floats(10, 60) | st.just(float("nan")),
    known=st.booleans(),
    end=st.none() | st.integers(0, 99),
)
def test_an_export_imports_back_unchanged(tmp_path_factory, logs, age, known, end):
    logs = dict(sorted(logs.items()))
    cohort = cohort_of(logs, [(min(logs), 0, end, "hidden")], age=age, dates_known=known)
    folder = tmp_path_factory.mktemp("export")
    export_csv(cohort, folder)
    again = read(folder)
    for table in ("users", "events", "spans"):
        pd.testing.assert_frame_equal(
            getattr(again, table), getattr(cohort, table), check_exact=True
        )
    for path in folder.glob("*.csv"):
        assert path.stat().st_mode & 0o077 == 0
        rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_an_export_keeps_its_origin_until_it_is_edited(tmp_path):
    export_csv(Cohort.collect([shard_of({"a": periods(0)})], "synthetic"), tmp_path)
    assert read(tmp_path).origin == "synthetic"
    (tmp_path / "more.csv").write_text("user_id,age\nb,30\n")
    assert read(tmp_path).origin == "real"


def test_results_in_each_format(tmp_path):
    parts = [RESULT[:0], RESULT[:1], RESULT[1:]]
    for suffix in ("csv", "json", "parquet"):
        write_table(iter(parts), tmp_path / f"r.{suffix}", private=True, force=False)
        write_table(iter(parts), tmp_path / f"r.{suffix}", private=True, force=True)
        assert (tmp_path / f"r.{suffix}").stat().st_mode & 0o077 == 0
    write_csv(RESULT, printed := io.StringIO())
    text = "user_id,today,days\n'=cmd,2024-01-05,-3\n007,,\n"
    assert (tmp_path / "r.csv").read_text() == printed.getvalue() == text
    first = {"user_id": "=cmd", "today": "2024-01-05", "days": -3}
    second = {"user_id": "007", "today": None, "days": None}
    assert json.loads((tmp_path / "r.json").read_text()) == [first, second]
    first["today"] = datetime.date(2024, 1, 5)
    assert pq.read_table(tmp_path / "r.parquet").to_pylist() == [first, second]


def test_force_replaces_only_a_result_of_the_same_kind(tmp_path):
    path = tmp_path / "mine.csv"
    cycles = pd.DataFrame(columns=["user_id", "start", "length", "period_length", "excluded"])
    for text in ("user_id,start,length\n", "shopping\n", "user_id,date,category,value\n"):
        path.write_text(text)
        with pytest.raises(LutealError, match="never replaced"):
            write_table(cycles, path, private=False, force=True)
        assert path.read_text() == text
    with pytest.raises(LutealError, match="never replaced"):
        check_table_target(path, force=True)
    write_table(cycles, tmp_path / "r.csv", private=False, force=False)
    with pytest.raises(LutealError, match="--force"):
        check_table_target(tmp_path / "r.csv", force=False)
    with pytest.raises(LutealError, match=r"\.parquet"):
        check_table_target(tmp_path / "r.xlsx", force=False)


def test_a_failure_leaves_no_half_written_result(tmp_path):
    def parts():
        yield RESULT
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_table(parts(), tmp_path / "r.csv", private=False, force=False)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(separator):
    text = io.StringIO()
    write_csv(pd.DataFrame({"=name": ["=1+1", " @x", "a;=1+1", "a; -2", "\t+1"]}), text)
    rows = csv.reader(io.StringIO(text.getvalue()), delimiter=separator)
    cells = [cell.strip() for row in rows for cell in row]
    assert len(cells) >= 6 and not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_csv_is_what_pandas_would_write(monkeypatch):
    monkeypatch.setattr("luteal.io.results.CELLS_AT_ONCE", 20)
    table = pd.DataFrame(
        {
            "a, b": ['say "hi"', "two\nlines", None, " é", "x,y"],
            "float": [1.0, None, -0.25, 1 / 3, -20.0],
            "whole": pd.array([1, None, 3, -4, 1]),
            "flag": [True, False, True, True, False],
            "mixed": pd.Series([1, "x", None, 2.5, True], dtype=object),
            "kind": pd.Categorical(["u", None, "v", "u", "u"]),
            "date": pd.to_datetime(["2024-01-02", None, "1999-12-31", "2024-01-02", None]),
        }
    )
    written = io.StringIO()
    write_csv([table[:0], table[:4], table[4:]], written)
    assert written.getvalue() == table.to_csv(index=False, lineterminator="\n")
