import runpy
from pathlib import Path

import pandas as pd
import pytest

import luteal

CALIBRATION = Path(__file__).parents[1] / "benchmarks" / "temperature_calibration.py"


def test_the_rise_follows_the_true_ovulation():
    cohort = luteal.simulate(80, sensor="basal", seed=2)
    truth = cohort.truth.sort_values("start")
    table = pd.merge_asof(
        cohort.temperatures.sort_values("time"),
        truth,
        left_on="time",
        right_on="start",
        by="user_id",
    )
    table["above"] = table["celsius"] - table.groupby(["user_id", "start"])["celsius"].transform(
        "min"
    )
    since = (table["time"] - table["ovulation"]).dt.days
    curve = table.groupby(since)["above"].median()
    assert curve[-1] - curve[-6] == pytest.approx(0, abs=0.04)
    assert curve[6] - curve[-6] == pytest.approx(0.34, abs=0.05)


def test_core_readings_are_five_minutes_apart_swing_daily_and_survive_saving(tmp_path):
    cohort = luteal.simulate(2, sensor="core", seed=2)
    table = cohort.temperatures
    assert table["time"].diff().mode()[0] == pd.Timedelta(minutes=5)
    by_hour = table.groupby(table["time"].dt.hour)["celsius"].median()
    assert by_hour.idxmin() < 7 and 0.6 < by_hour.max() - by_hour.min() < 1.3
    assert 0 < (table["celsius"] < 35).mean() < 0.05
    pd.testing.assert_frame_equal(cohort.save(tmp_path / "cohort").temperatures, table)


def test_temperatures_resemble_the_public_ones(shared):
    compare = runpy.run_path(str(CALIBRATION))
    basal = compare["beside_symul"](shared / "data" / "symul-aggregates", users=400)
    assert (basal["simulated"] - basal["real"]).abs().mean() < 0.045
    path = shared / "data" / "lifesnaps-wrist-temp" / "daily_fitbit_sema_df_unprocessed.csv"
    wrist = compare["beside_lifesnaps"](path, users=150)
    assert wrist["simulated"].to_numpy() == pytest.approx(wrist["real"].to_numpy(), abs=0.06)
