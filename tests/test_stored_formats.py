"""What a released version stored must open, and mean the same, in every later one.

`stored/v1` is never regenerated: a new format version gets a folder of its own.
"""

from pathlib import Path

import pandas as pd
import pytest

import luteal

VERSIONS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("stored", VERSIONS, ids=lambda path: path.name)
def test_a_stored_cohort_and_model_give_what_they_gave(stored):
    cohort = luteal.read(stored / "cohort")
    assert cohort.digest == luteal.load(stored / "model").training["cohort"]["digest"]
    found = luteal.embed(cohort, stored / "model", today="last")
    pd.testing.assert_frame_equal(
        found, pd.read_parquet(stored / "embeddings.parquet"), atol=1e-3, rtol=0
    )
    found = luteal.forecast(cohort, stored / "model", today="last")
    expected = pd.read_csv(stored / "forecast.csv")
    assert found["next_period"].tolist() == pd.to_datetime(expected["next_period"]).tolist()
