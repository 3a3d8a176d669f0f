import numpy as np
import pytest
from logs import DAY_ZERO, periods, shard_of

from luteal.cohort.schema import OPEN_END, to_days
from luteal.cycle import find_cycles
from luteal.stats.engagement import day_after_cycles, engagement, event_counts, logged_days

ZERO = int(to_days([DAY_ZERO])[0])


def test_windows_open_on_each_persons_own_day():
    log = [(day, "pain:cramps") for day in (0, 1, 4, 5)] + [(1, "emotion:sad")]
    shard = shard_of({"a": log, "b": log, "c": log, "silent": []})
    start = np.array([ZERO + 1, ZERO + 3, OPEN_END, ZERO])
    assert logged_days(shard, start, 4).tolist() == [[1, 0, 0, 1], [0, 1, 1, 0], [0] * 4, [0] * 4]
    assert event_counts(shard, start, 4).tolist() == [3, 2, 0, 0]


def test_the_window_after_three_cycles_needs_a_fourth_period():
    shard = shard_of({"a": periods(0, 28, 56), "b": [], "c": periods(5, 33, 61, 90, 120)})
    cycles = find_cycles(shard)
    assert day_after_cycles(shard, cycles).tolist() == [OPEN_END, OPEN_END, ZERO + 90]
    assert day_after_cycles(shard, cycles, 1).tolist() == [ZERO + 28, OPEN_END, ZERO + 33]


def test_shares_of_days_and_weeks_by_hand():
    log = [(day, "pain:cramps") for day in (-1, 0, 6, 7, 83, 84, 251, 252)] + [(0, "emotion:sad")]
    table = engagement(shard_of({"none": log, "a": log}), np.array([OPEN_END, ZERO]))
    assert table.to_dict("records") == [
        {
            "user_id": "a",
            "day_share": pytest.approx(4 / 84),
            "week_share": pytest.approx(5 / 36),
            "events_12_weeks": 5,
            "events_36_weeks": 7,
        }
    ]
