from itertools import accumulate, pairwise
from statistics import mean, median

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from logs import periods, shard_of

from luteal.cycle import find_cycles
from luteal.stats.cycle_stats import clean_cycles, person_stats, plausible_cycles


def with_lengths(*people, spans=(), days=3, **demographics):
    logs = {
        f"p{i}": periods(*accumulate(lengths, initial=0), days=days)
        for i, lengths in enumerate(people)
    }
    shard = shard_of(logs, spans, **demographics)
    return shard, find_cycles(shard)


def plain_cleaning(lengths):
    kept = [length for length in lengths if length <= 90]
    if len(kept) < 3:
        return []
    limit = median(abs(a - b) for a, b in pairwise(kept)) + 10
    dropped = {
        i if a > b else i + 1 for i, (a, b) in enumerate(pairwise(kept)) if abs(a - b) > limit
    }
    return [length for i, length in enumerate(kept) if i not in dropped]


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [
        ([28, 29, 28, 57, 29, 28], [28, 29, 28, 29, 28]),
        ([28, 28, 28, 38], [28, 28, 28, 38]),
        ([28, 28, 28, 39], [28, 28, 28]),
        ([28, 28, 28, 28, 60, 60], [28, 28, 28, 28, 60]),  # one pass
        ([90, 91, 90, 90], [90, 90, 90]),
        ([28, 91, 28], []),
    ],
)
def test_cleaning_by_hand(lengths, kept):
    _, cycles = with_lengths(lengths)
    assert cycles.length[clean_cycles(cycles)].tolist() == kept


def test_hidden_cycles_are_neither_kept_nor_counted_toward_three():
    spans = [("p0", 30, 31, "hidden"), ("p1", 30, 31, "hidden")]
    _, cycles = with_lengths([28, 29, 30, 31], [28, 29, 30], spans=spans)
    assert cycles.length[plausible_cycles(cycles)].tolist() == [28, 30, 31]


LENGTH = st.integers(24, 34) | st.integers(14, 100)


@given(st.lists(st.lists(LENGTH, max_size=12), min_size=1, max_size=4))
def test_agrees_with_a_plain_reference(people):
    shard, cycles = with_lengths(*people)
    clean = clean_cycles(cycles)
    table = person_stats(shard, cycles, clean)
    for person, row in enumerate(table.itertuples()):
        kept = plain_cleaning(people[person])
        assert cycles.length[clean & (cycles.person == person)].tolist() == kept
        assert row.cycles == len(kept)
        clds = [abs(a - b) for a, b in pairwise(kept)]
        expected = [mean(kept), 3] if kept else [np.nan] * 2
        expected += [mean(clds), median(clds), max(clds)] if clds else [np.nan] * 3
        found = [row.cycle_length, row.period_length, row.mean_cld, row.median_cld, row.max_cld]
        assert found == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("paper", [False, True, True, pd.NA]), ("li", [False, False, True, pd.NA])],
)
def test_the_two_rules_differ_at_nine_days(rule, expected):
    shard, cycles = with_lengths([28, 36, 28], [28, 37, 28], [28, 38, 28], [28])
    table = person_stats(shard, cycles, cycles.complete, rule=rule)
    assert table["highly_variable"].tolist() == expected


def test_open_cycles_and_unknown_period_lengths_are_left_out():
    shard, cycles = with_lengths([28, 30], days=1, period_length_known=False)
    row = person_stats(shard, cycles, np.ones(3, dtype=bool)).iloc[0]
    assert (row["user_id"], row["cycles"], row["cycle_length"]) == ("p0", 2, 29)
    assert np.isnan(row["period_length"])


def test_a_shard_with_no_period():
    shard = shard_of({"a": [(0, "pain:cramps")]})
    cycles = find_cycles(shard)
    assert person_stats(shard, cycles, clean_cycles(cycles))["cycles"].tolist() == [0]
