"""Several sources, whose they are, and the cohort folder that comes of them."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, periods, shard_of

from luteal.cohort import Cohort
from luteal.errors import LutealError
from luteal.io import builder, read


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def ids_of(cohort):
    return cohort.users["user_id"].tolist()


def test_demographics_join_events(tmp_path):
    write(tmp_path / "log.csv", "user_id,date,category,value\n01,2024-01-01,period,light\n")
    write(
        tmp_path / "people.tsv",
        "user_id\tAge\tHeight (cm)\tweight\tbirth_control\n"
        "01\t30\t160\t64,0\tThe Pill\n2\tNA\t170\t0\tCopper IUD\n3\t\t\t\tNo\n",
    )
    cohort = read(tmp_path)
    users = cohort.users
    assert ids_of(cohort) == ["01", "2", "3"]
    assert users["bmi"].tolist() == pytest.approx([25, np.nan, np.nan], nan_ok=True)
    assert users["birth_control"].tolist() == ["pill", "copper_iud", "none"]
    assert cohort.details["import"]["left_out"] == {"implausible values of weight": 1}


def test_age_beside_events_is_that_of_the_first_day():
    log = {"date": ["2025-01-01", "2023-01-01", "2024-01-01"], "age": [32, 30, 31]}
    assert read(pd.DataFrame(log).assign(category="a", value="b")).users["age"].tolist() == [30]


def test_merging_keeps_the_most_sensitive_origin_and_repeats_nothing():
    shard = shard_of({"a": periods(0, 28)}, [("a", 3, None, "hormonal")], age=[30])
    simulated = Cohort.collect([shard], "simulated")
    twice = read([simulated, simulated])
    assert (twice.origin, twice.digest) == ("simulated", simulated.digest)
    assert twice.spans.equals(simulated.spans)
    assert twice.users.equals(simulated.users)
    assert read(simulated, Cohort.collect([shard], "real-derived")).origin == "real-derived"
    assert read(simulated, simulated.events).origin == "real"


def test_files_without_ids_are_one_person_until_something_contradicts_it(tmp_path):
    ann = write(tmp_path / "ann/log.csv", "date\n2024-01-01\n2024-01-29\n2024-02-26\n")
    later = write(tmp_path / "ann/more.csv", "date\n2024-02-26\n2024-03-25\n")
    bea = write(tmp_path / "bea/log.csv", "date\n2024-01-10\n2024-02-08\n")
    assert ids_of(read(ann, later, ann)) == ["me"]
    hidden_ids = pd.DataFrame({"code": ["x", "y"], "start": ["2024-01-01", "2024-01-20"]})
    for sources in ([ann, bea], [ann, cohort_of({"x": periods(0)})], [hidden_ids]):
        with pytest.raises(LutealError, match="--user-from"):
            read(sources)
    assert ids_of(read(tmp_path, user_from="folder")) == ["ann", "bea"]
    assert ids_of(read(ann, later, user_from="filename")) == ["log", "more"]


@pytest.mark.parametrize("listing", ["007\nzz\n", "user_id\n007\nzz\n", "why,id\nx,007\ny,zz\n"])
def test_dropped_people_leave_no_trace(tmp_path, listing):
    cohort = cohort_of({"007": periods(0), "7": periods(5)}, [("007", 1, 2, "hidden")])
    kept = read(cohort, drop_users=write(tmp_path / "drop.txt", listing))
    assert (ids_of(kept), kept.event_count, len(kept.spans)) == (["7"], 3, 0)
    assert kept.details["import"]["left_out"] == {
        "ids to drop that match nobody": 1,
        "people on the list to drop": 1,
    }


def test_unsorted_rows_become_private_shards_of_whole_people(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "SHARD_EVENTS", 300)
    random = np.random.default_rng(0)
    log = pd.DataFrame(
        {
            "user_id": random.integers(60, size=2000).astype(str),
            "date": random.integers(19_000, 19_100, size=2000).astype("datetime64[D]"),
            "category": "pain",
            "value": random.choice(["a", "b"], size=2000),
        }
    )
    log[:900].to_csv(tmp_path / "one.csv", index=False)
    log[900:].to_parquet(tmp_path / "two.parquet")
    out = tmp_path / "cohort"
    read(tmp_path, out=out)
    cohort = read(tmp_path, out=out, force=True)
    expected = log.drop_duplicates().sort_values(list(log))
    assert cohort.events.to_numpy().tolist() == expected.to_numpy().tolist()
    assert len(list(cohort.shards())) == 7
    assert len(cohort) == 60
    assert cohort.details["import"]["read"] == {"events": 2}
    assert out.stat().st_mode & 0o077 == 0
    assert tmp_path.name not in (out / "cohort.json").read_text()


def test_a_missing_source_is_named_and_writes_nothing(tmp_path):
    with pytest.raises(LutealError, match=r"absent\.csv: there is no such file"):
        read(tmp_path / "absent.csv", out=tmp_path / "cohort")
    assert not any(tmp_path.iterdir())


def test_opening_a_cohort_loads_no_heavy_library(tmp_path):
    cohort_of({"a": periods(0)}).save(tmp_path / "cohort")
    code = (
        "import sys, luteal.io; luteal.io.read(sys.argv[1]).events;"
        "assert not {'duckdb', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "cohort"], check=True)


def test_ids_met_again_in_an_unsorted_table_are_the_same_people(tmp_path, monkeypatch):
    cells = ["ann", " ann ", "bea", "''=c", "'=c", "7", "007"]
    rng = np.random.default_rng(0)
    rows = [
        f"{cell},2024-01-{day:02},pain,cramps" if day > 3 else ",,,"
        for cell, day in zip(rng.choice(cells, 400), rng.integers(1, 29, 400), strict=True)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["user_id,date,category,value", *rows]))
    at_once = read(tmp_path / "log.csv")
    monkeypatch.setattr("luteal.io.owners.MANY_IDS", 0)
    monkeypatch.setattr("luteal.io.csv_table.BLOCK_BYTES", 256)
    monkeypatch.setattr("luteal.io.csv_table.BATCH_ROWS", 8)
    in_batches = read(tmp_path / "log.csv")
    assert in_batches.users["user_id"].tolist() == ["'=c", "007", "7", "=c", "ann", "bea"]
    pd.testing.assert_frame_equal(in_batches.events, at_once.events)
    assert in_batches.details == at_once.details
