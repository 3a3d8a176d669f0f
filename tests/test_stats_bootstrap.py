import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from luteal.stats.bootstrap import Interval, bootstrap, paired_difference
from luteal.stats.distances import js_divergence, kl_divergence, largest_gap, superiority

VALUES = np.random.default_rng(0).normal(size=400)


def test_the_interval_of_a_mean_is_the_textbook_one():
    found = bootstrap(lambda rows: VALUES[rows].mean(), len(VALUES), draws=2000)
    expected = stats.norm.interval(0.95, VALUES.mean(), stats.sem(VALUES))
    assert found.value == pytest.approx(VALUES.mean())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.01)


def test_repeating_a_persons_rows_adds_no_certainty():
    values, owner = np.tile(VALUES, 9), np.tile(np.arange(400), 9).astype(str)
    by_person = bootstrap(lambda rows: values[rows].mean(), owner)
    assert by_person == pytest.approx(bootstrap(lambda rows: VALUES[rows].mean(), 400))


def test_a_paired_difference_cancels_what_the_pair_shares():
    gap = paired_difference(lambda r: VALUES[r].mean() + 1, lambda r: VALUES[r].mean(), 400)
    assert gap == pytest.approx((1, 1, 1))


def test_an_undefined_interval_is_null_in_json():
    assert Interval(1.0, np.nan, np.inf).to_json() == {"value": 1, "low": None, "high": None}


def test_distances_agree_with_scipy():
    first, second = np.array([5, 0, 12, 3.0]), np.array([1, 4, 0, 9.0])
    assert js_divergence(first, second) == pytest.approx(jensenshannon(first, second) ** 2)
    assert kl_divergence(first, second) == pytest.approx(stats.entropy(first + 0.5, second + 0.5))
    assert largest_gap(first, second) == pytest.approx(0.6)
    u = stats.mannwhitneyu(*(np.repeat(range(4), side.astype(int)) for side in (second, first)))
    assert superiority(first, second) == pytest.approx(u.statistic / (20 * 14))
