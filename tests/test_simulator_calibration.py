import runpy
from pathlib import Path

import pytest
from logs import periods, shard_of

from luteal.simulator import simulate


@pytest.fixture(scope="module")
def calibration():
    return runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "calibration.py"))


def test_tracker_users_match_the_published_figures(calibration):
    cohort = simulate(calibration["USERS"], seed=calibration["SEED"])
    assert [figure for figure in calibration["figures"](cohort) if not figure.holds] == []


def test_the_six_labels_by_hand(calibration):
    third = [(56, "period:heavy"), (57, "period:light"), (57, "pain:cramps"), (60, "emotion:sad")]
    outside = [(55, "emotion:sad"), (55, "period:spotting"), (87, "pain:cramps")]
    logs = {
        "during": periods(0, 28, 87) + third + outside,
        "too few": periods(0, 28, 56),
        "after": [*periods(0, 28, 56, 84), (59, "pain:cramps"), (83, "period:spotting")],
    }
    labels = calibration["third_cycle_labels"](shard_of(logs))
    assert labels.fillna(-1).to_numpy().tolist() == [
        ["heavy", True, False, False, 31, 4],
        ["medium", False, True, True, 28, -1],
    ]
