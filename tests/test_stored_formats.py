"""What a released version stored must open, and mean the same, in every later one.

A folder in `stored` is never regenerated: a new format version gets one of its own.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import luteal

V1, V2 = (Path(__file__).parent / "stored" / name for name in ("v1", "v2"))


def test_a_version_1_cohort_and_event_model_give_what_they_gave():
    cohort = luteal.read(V1 / "cohort")
    assert cohort.digest == luteal.load(V1 / "model").training["cohort"]["digest"]
    found = luteal.embed(cohort, V1 / "model", today="last")
    pd.testing.assert_frame_equal(
        found, pd.read_parquet(V1 / "embeddings.parquet"), atol=1e-3, rtol=0
    )
    found = luteal.forecast(cohort, V1 / "model", today="last")
    expected = pd.read_csv(V1 / "forecast.csv")
    assert found["next_period"].tolist() == pd.to_datetime(expected["next_period"]).tolist()


def assert_as_stored(found, name):
    expected = pd.read_parquet(V2 / f"{name}.parquet").astype(found.dtypes)
    pd.testing.assert_frame_equal(found, expected, atol=1e-3, rtol=0)


def test_a_version_2_cohort_keeps_its_temperatures_and_labels():
    cohort = luteal.read(V2 / "cohort")
    assert len(cohort.temperatures) == cohort.temperature_count > 0
    assert_as_stored(luteal.fertility.label(cohort), "labels")


@pytest.mark.parametrize("preset", ["default", "lstm"])
def test_a_stored_fertility_model_gives_what_it_gave(preset):
    assert_as_stored(luteal.fertility.predict(V2 / "cohort", V2 / preset), preset)


@pytest.mark.parametrize(
    ("folder", "manifest", "open_"),
    [
        (V2 / "cohort", "cohort.json", luteal.read),
        (V1 / "model", "config.json", luteal.load),
        (V2 / "default", "config.json", luteal.fertility.load),
    ],
)
def test_a_newer_version_is_refused(folder, manifest, open_, tmp_path):
    path = shutil.copytree(folder, tmp_path / "newer") / manifest
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(luteal.LutealError, match=r"version 99.*upgrade Luteal"):
        open_(path.parent)
