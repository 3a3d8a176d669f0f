import json

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, date, periods, shard_of

import luteal
from luteal.cohort import Cohort
from luteal.cohort.schema import to_days
from luteal.errors import LutealError

LOGS = {"007": [*periods(0, 28), (1, "pain:cramps")], "b": [], "c": periods(5)}
SPANS = [("007", 10, None, "hormonal"), ("c", 1, 20, "hidden")]


def test_a_saved_cohort_opens_unchanged_and_private(tmp_path):
    cohort = cohort_of(LOGS, SPANS, age=[30, None, 41])
    opened = cohort.save(tmp_path / "c")
    for table in ("users", "events", "spans"):
        pd.testing.assert_frame_equal(getattr(opened, table), getattr(cohort, table))
    assert all(part.stat().st_mode & 0o077 == 0 for part in tmp_path.rglob("*"))
    assert pd.read_parquet(tmp_path / "c/events")["user_id"].dtype == "str"


def test_digest_ignores_sharding_and_notices_one_changed_day():
    apart = Cohort.collect([shard_of({who: log}) for who, log in reversed(LOGS.items())], "real")
    assert apart.digest == cohort_of(LOGS).digest
    assert cohort_of({**LOGS, "c": periods(6)}).digest != apart.digest


def test_select_keeps_only_those_people():
    chosen = cohort_of(LOGS, SPANS).select(["c"])
    pd.testing.assert_frame_equal(chosen.events, cohort_of({"c": LOGS["c"]}).events)
    assert chosen.spans["kind"].tolist() == ["hidden"]


def test_as_of_hides_the_future():
    known = shard_of(LOGS, SPANS).as_of(to_days(np.full(3, date(6))))
    assert known.events()["date"].max() == date(6)
    assert known.spans["kind"].tolist() == ["hidden"]
    assert known.spans["end"].isna().all()


def test_force_replaces_a_cohort_and_nothing_else(tmp_path):
    cohort_of(LOGS).save(tmp_path / "c")
    with pytest.raises(LutealError, match="--force"):
        cohort_of(LOGS).save(tmp_path / "c")
    assert len(cohort_of({"z": periods(0)}).save(tmp_path / "c", force=True)) == 1
    (tmp_path / "c/thesis.txt").write_text("mine")
    with pytest.raises(LutealError, match="never replaced"):
        cohort_of(LOGS).save(tmp_path / "c", force=True)


def test_a_failed_write_leaves_the_old_cohort_and_no_litter(tmp_path):
    def failing():
        yield shard_of({"z": periods(0)})
        raise KeyboardInterrupt

    cohort_of(LOGS).save(tmp_path / "c")
    with pytest.raises(KeyboardInterrupt):
        Cohort.collect(failing(), "real", out=tmp_path / "c", force=True)
    assert [path.name for path in tmp_path.iterdir()] == ["c"]
    assert len(Cohort.open(tmp_path / "c")) == 3


@pytest.mark.parametrize("table", ["events", "temperatures", "truth"])
def test_a_cohort_that_lost_a_part_is_refused(table, tmp_path):
    [shard] = luteal.simulate(4, sensor="basal").shards()
    halves = [shard.keep_people(np.arange(4) // 2 == half) for half in (0, 1)]
    assert len(Cohort.collect(halves, "simulated", out=tmp_path / "c")) == 4
    (tmp_path / "c" / table / "part-00001.parquet").unlink()
    with pytest.raises(LutealError, match=f"not a whole Luteal cohort.*{table}"):
        luteal.read(tmp_path / "c")


def test_damaged_and_newer_cohorts_are_refused(tmp_path):
    cohort = cohort_of(LOGS).save(tmp_path / "c")
    next((tmp_path / "c/events").iterdir()).write_bytes(b"PAR1")
    with pytest.raises(LutealError, match="not a whole Luteal cohort"):
        cohort.events  # noqa: B018
    (tmp_path / "c/cohort.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(LutealError, match="upgrade Luteal"):
        Cohort.open(tmp_path / "c")


def test_made_up_people_never_replace_real_ones(tmp_path):
    cohort_of(LOGS).save(tmp_path / "c")
    with pytest.raises(LutealError, match="holds real people"):
        Cohort.collect([shard_of({"z": periods(0)})], "synthetic", out=tmp_path / "c", force=True)
    assert len(Cohort.open(tmp_path / "c")) == 3
