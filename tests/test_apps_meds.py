"""MEDS and CSV, out and back in."""

import json
import random
from dataclasses import replace

import jsonschema
import meds
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from exports import entries_in, readings_in, starts_in
from logs import date, periods, shard_of

import luteal
from luteal import Cohort, LutealError
from luteal.cohort.readings import Readings, Series
from luteal.io import builder


def cohort_with_everything(one="007", other="ann"):
    logs = {one: [*periods(0, 28), (3, "pain:cramps"), (4, "notes:a long day")], other: periods(5)}
    spans = [(one, 1, 9, "hidden"), (one, 20, None, "hormonal"), (other, 7, 7, "unobserved")]
    shard = shard_of(logs, spans, age=[30, None], birth_control=[None, "pill"], dates_known=[1, 0])
    series = [Series("basal"), Series("core", "pill 2"), Series("deviation", "Oura")]
    second = int(date(2).timestamp()) + np.array([0, 301, 602, 86_399])
    person, kind = np.array([[0, 0, 0, 1], [0, 1, 1, 2]])
    readings = Readings.build(series, person, kind, second, np.array([36.45, 37.125, 37, -0.2]))
    return Cohort.collect([replace(shard, readings=readings)], "real")


def dataset(folder, rows):
    table = pd.DataFrame(rows, columns=["time", "code", "numeric_value"]).assign(subject_id=5)
    (folder / "data").mkdir()
    table.assign(time=pd.to_datetime(table["time"])).to_parquet(folder / "data/0.parquet")
    return folder


@pytest.mark.parametrize("format", ["csv", "meds"])
@pytest.mark.parametrize("ids", [("007", "ann"), ("12", "7")])
def test_an_export_comes_back_unchanged(tmp_path, monkeypatch, format, ids):
    monkeypatch.setattr(builder, "SHARD_EVENTS", 5)
    cohort = cohort_with_everything(*ids)
    for force in (False, True):
        luteal.export(cohort, tmp_path / "out", format=format, force=force)
    back = luteal.read(tmp_path / "out")
    assert len(list(back.shards())) == 2
    for table in ("users", "events", "spans", "temperatures"):
        pd.testing.assert_frame_equal(getattr(back, table), getattr(cohort, table))
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_an_export_is_valid_by_the_meds_package(tmp_path, simulated):
    luteal.export([simulated, cohort_with_everything()], tmp_path, format="meds")
    metadata = tmp_path / "metadata"
    about = json.loads((metadata / "dataset.json").read_text())
    jsonschema.validate(about, meds.DatasetMetadataSchema.schema())
    codes, splits = (pq.read_table(metadata / f"{n}.parquet") for n in ("codes", "subject_splits"))
    meds.CodeMetadataSchema.validate(codes)
    meds.SubjectSplitSchema.validate(splits)
    assert set(splits["split"].to_pylist()) == {
        meds.train_split,
        meds.tuning_split,
        meds.held_out_split,
    }
    assert "long day" not in str(codes.to_pylist())
    subjects = []
    for path in (tmp_path / meds.data_subdirectory).rglob("*.parquet"):
        meds.DataSchema.validate(pq.read_table(path))
        rows = pd.read_parquet(path)
        assert rows.equals(rows.sort_values(["subject_id", "time"], na_position="first"))
        assert set(rows["code"]) <= set(codes["code"].to_pylist())
        subjects += rows["subject_id"].unique().tolist()
    assert len(subjects) == len(set(subjects)) > 500


def test_anothers_dataset_keeps_its_own_codes(tmp_path):
    rows = [
        (None, "SEX//F", None),
        (date(-9000), "MEDS_BIRTH", None),
        (date(0), "PERIOD//heavy", None),
        (date(15), "PERIOD//none", None),
        (date(1), "CRAMPS", 3),
        (date(2), "ICD10//N94.6", None),
        (date(3), "BBT//degF", 97.7),
    ]
    for source in (dataset(tmp_path, rows), tmp_path / "data/0.parquet"):
        cohort = luteal.read(source)
        assert (cohort.users["user_id"].item(), starts_in(cohort)) == ("5", [0])
        assert entries_in(cohort) == [(1, "cramps:3"), (2, "icd10:n94.6")]
        assert readings_in(cohort) == [(3, 36.5)]
    with pytest.raises(LutealError, match="never replaced"):
        luteal.export(cohort, tmp_path, format="meds", force=True)


def test_a_mutated_dataset_is_read_or_refused_in_one_line(tmp_path):
    path = (
        dataset(tmp_path, [(date(day), "PERIOD//light", None) for day in (0, 28)])
        / "data/0.parquet"
    )
    data, rng, refusals = path.read_bytes(), random.Random(0), []
    for _ in range(30):
        at = rng.randrange(len(data))
        path.write_bytes(data[:at] + rng.randbytes(1) + data[at + rng.choice([1, 1, 1, 9999]) :])
        try:
            assert luteal.read(tmp_path).event_count <= 2
        except LutealError as error:
            refusals.append(str(error))
    assert refusals and not any("\n" in message for message in refusals)


def test_onnx_takes_one_model(tmp_path):
    for source in (cohort_with_everything(), ["starter", "starter"]):
        with pytest.raises(LutealError, match="one model folder"):
            luteal.export(source, tmp_path / "out", format="onnx")
