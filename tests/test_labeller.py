import numpy as np
import pandas as pd
import pytest
from charts import chart, day_of, person, readings
from scipy.stats import multivariate_normal

import luteal
from luteal.ovulation import evidence
from luteal.ovulation.cleaning import filter_counts
from luteal.ovulation.nights import find_nights
from luteal.ovulation.running import earlier, median, trailing_sum


def statuses(cohort):
    return luteal.fertility.label(cohort)["status"].tolist()


@pytest.mark.parametrize(("sensor", "level"), [("basal", 36.4), ("skin", 33), ("deviation", -0.2)])
def test_a_plain_rise_is_dated_and_a_level_cycle_is_monophasic(sensor, level):
    celsius = chart(95, [14, 77], level=level)
    labels = luteal.fertility.label(person([0, 28, 56, 91], readings(celsius, sensor=sensor)))
    assert labels["status"].tolist() == ["biphasic", "monophasic", "biphasic", "unknown"]
    dated = labels.dropna()
    assert day_of(dated["ovulation"]).tolist() == [14, 77]
    assert (dated["ovulation_low"] < dated["ovulation"]).all()
    assert (dated["ovulation"] < dated["ovulation_high"]).all()


@pytest.mark.parametrize("first", [8, 15, 20, 24])
@pytest.mark.parametrize(("degrees", "days"), [(0.6, 3), (1.0, 4), (2.0, 5)])
def test_a_fever_is_not_a_rise(first, degrees, days):
    celsius = chart(28, noise=0.08)
    celsius[first : first + days] += degrees
    assert statuses(person([0, 28], readings(celsius)))[0] != "biphasic"


def test_a_fever_before_ovulation_does_not_move_it():
    celsius = chart(30, [16])
    celsius[11:15] += 0.6
    labels = luteal.fertility.label(person([0, 30], readings(celsius)))
    assert day_of(labels["ovulation"])[0] == 16


@pytest.mark.parametrize("change", [14, 18, 28])
def test_changing_thermometer_is_not_a_rise(change):
    celsius = chart(56)
    both = [
        readings(celsius[:change], device="old"),
        readings(celsius[change:] + 0.4, device="new"),
    ]
    assert "biphasic" not in statuses(person([0, 28, 56], *both))


def test_an_unnamed_change_of_level_between_cycles_is_not_a_rise():
    celsius = chart(112, [14, 42, 70])
    celsius[84:] += 0.4
    assert statuses(person([0, 28, 56, 84, 112], readings(celsius)))[3] == "monophasic"


def test_thin_or_noisy_data_is_unknown_whatever_her_earlier_cycles_showed():
    celsius = chart(140, [14, 42, 70, 98, 126])
    starts = range(0, 141, 28)
    assert statuses(person(starts, readings(celsius[:125])))[3:5] == ["biphasic", "unknown"]
    assert set(statuses(person(starts))) == {"unknown"}
    noisy = chart(28 * 60, noise=0.5, level=34)
    found = pd.Series(statuses(person(range(0, 28 * 60, 28), readings(noisy, sensor="skin"))))
    assert (found == "unknown").mean() >= 0.9


def test_the_ovulation_before_an_unlogged_period_is_the_one_listed():
    labels = luteal.fertility.label(person([0, 56], readings(chart(56, [14, 42]))))
    assert day_of(labels["ovulation"])[0] == 14


def test_an_open_cycle_is_biphasic_once_the_rise_shows_and_never_monophasic():
    assert statuses(person([0], readings(chart(23, [14])))) == ["biphasic"]
    assert statuses(person([0], readings(chart(40)))) == ["unknown"]
    labels = luteal.fertility.label(person([0], readings(chart(80, [70]))))
    assert day_of(labels["ovulation"])[0] in (69, 70)


def test_hormonal_cycles_are_not_labelled():
    assert (
        statuses(person([0, 28], readings(chart(28, [14])), birth_control=["pill"]))[0] == "unknown"
    )


def test_a_core_night_is_its_trough_despite_exercise_and_a_removal():
    hours = np.arange(-15 * 12 + 1, 9 * 12 + 1) / 12
    celsius = pd.Series(37 - 0.5 * np.cos((hours - 3) * np.pi / 12), index=hours / 24 + 1)
    plain = find_nights(next(person([0], readings(celsius, hour=0, sensor="core")).shards()))
    assert plain.celsius == pytest.approx([36.55], abs=0.02)
    celsius.iloc[100:110] += 1.5
    celsius.iloc[40:63] = [*[24.0] * 20, 35.1, 35.6, 36.1]
    shard = next(person([0], readings(celsius, hour=0, sensor="core")).shards())
    assert find_nights(shard).celsius == pytest.approx(plain.celsius)
    counts = filter_counts(shard)
    assert counts["readings outside their sensor's range"] == 20
    assert counts["readings while a sensor settled"] in (8, 9)


def test_the_range_of_body_temperature_does_not_apply_to_skin():
    cool = pd.Series([33.0, 34.0, 36.5])
    tables = [readings(cool, sensor="skin"), readings(cool, sensor="basal")]
    counts = filter_counts(next(person([0, 200, 228], *tables).shards()))
    assert counts["readings outside their sensor's range"] == 2
    assert (counts["cycles over 150 days"], counts["cycles that are incomplete"]) == (1, 1)


def test_a_shapes_odds_are_the_ratio_of_two_normal_densities():
    rng = np.random.default_rng(0)
    celsius, weight, shape = rng.normal(0, 0.2, 45), rng.uniform(10, 60, 45), rng.random(45)
    stretch = evidence.Stretches(celsius[None], weight[None], np.zeros(1))
    fit = evidence._fit(
        stretch, evidence.Expected(level=0.1, level_weight=4), shape[None], 0.3, 0.1
    )
    level = np.diag(1 / weight) + 1 / 4
    rise = multivariate_normal(0.1 + 0.3 * shape, level + 0.1**2 * np.outer(shape, shape))
    expected = rise.logpdf(celsius) - multivariate_normal(np.full(45, 0.1), level).logpdf(celsius)
    assert fit.log_odds[0, 0] == pytest.approx(expected)


def test_running_statistics_agree_with_pandas():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"group": np.sort(rng.integers(5, size=60)), "x": rng.random(60).round(3)})
    before = table.groupby("group")["x"].shift().groupby(table["group"]).rolling(4, min_periods=1)
    values, group = table["x"].to_numpy(), table["group"].to_numpy()
    assert trailing_sum(values, group, 4, skip=1)[0] == pytest.approx(before.sum().fillna(0).values)
    assert median(earlier(values, group, 4)) == pytest.approx(before.median().values, nan_ok=True)


@pytest.fixture(scope="module")
def measured():
    return luteal.simulate(120, sensor="basal", seed=3)


def test_labels_beat_counting_back_on_simulated_people(measured):
    both = luteal.fertility.label(measured).merge(measured.truth, on=["user_id", "start"])
    both = both[both.duplicated("user_id", keep="last") & (both["kind"] == "ovulatory")]
    missed = ~((both["ovulation_x"] - both["ovulation_y"]).dt.days.abs() <= 2)
    counted = both["length"] - 14 - (both["ovulation_y"] - both["start"]).dt.days
    assert missed.mean() < 0.5 * (counted.abs() > 2).mean()


def test_a_closed_cycles_label_never_changes(measured):
    cuts = (shard.as_of((shard.first_day + shard.last_day) // 2) for shard in measured.shards())
    early = luteal.fertility.label(luteal.Cohort.collect(cuts, "simulated"))
    early = early[early.duplicated("user_id", keep="last")].reset_index(drop=True)
    later = early[["user_id", "start"]].merge(luteal.fertility.label(measured))
    assert (early["status"] == "biphasic").sum() > 500
    pd.testing.assert_frame_equal(early, later)


def test_a_reference_moves_labels_by_what_training_people_show(measured):
    from luteal.cohort.split import split_of

    reference = measured.truth.dropna(subset="ovulation")[["user_id", "ovulation"]]
    trains = split_of(reference["user_id"].tolist()) == "train"
    reference["ovulation"] += pd.to_timedelta(np.where(trains, -2, 4), unit="D")
    moved = luteal.fertility.label(measured, reference=reference)["ovulation"]
    assert (moved - luteal.fertility.label(measured)["ovulation"]).dt.days.median() == -2
