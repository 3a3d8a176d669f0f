import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from charts import chart, day_of, person, readings

import luteal
from luteal.cohort.readings import DAY_SECONDS
from luteal.ovulation.curves import given_ovulation
from luteal.ovulation.estimates import UNTIL_OVULATION, Chances

ESTIMATES = ["fertility", "p_fertile", "ovulation_over"]
STARTS = list(range(0, 113, 28))
OVULATIONS = [start + 14 for start in STARTS]


def by_day(cohort, **options):
    table = luteal.fertility.predict(cohort, **options)
    return table.set_index(day_of(table["date"]))


@pytest.fixture(scope="module")
def measured():
    return luteal.simulate(48, sensor="mixed", prior="wide", seed=3)


def test_what_follows_from_an_ovulation_day():
    known = given_ovulation(np.array([6, 5, 1, 0, -1, np.inf, np.nan]), "wilcox-conception")
    np.testing.assert_equal(known.fertility, [0, 0.10, 0.31, 0.33, 0, 0, np.nan])
    np.testing.assert_equal(known.ovulation_over, [0, 0, 0, 1, 1, 0, np.nan])
    chances = 0.5 * (UNTIL_OVULATION == 1) + 0.2 * (UNTIL_OVULATION == -3)
    found = Chances(chances[None], None, None).estimates("wilcox-clinical")
    assert np.ravel(found) == pytest.approx([0.5 * 0.27, 0.5, 0.2])


def test_the_window_comes_before_ovulation_and_closes_after_the_rise():
    days = by_day(person(STARTS, readings(chart(138, OVULATIONS))))
    assert days.index.tolist() == list(range(138))
    assert days.loc[122:125, "p_fertile"].min() > 0.5
    assert days.loc[132:, "p_fertile"].max() < luteal.fertility.load().cautious_threshold
    assert days.loc[112:120, "ovulation_over"].max() < 0.1 < 0.95 < days.loc[132, "ovulation_over"]


def test_a_late_ovulation_keeps_the_window_open_where_the_calendar_closes_it():
    late = by_day(person(STARTS, readings(chart(136, OVULATIONS[:-1]))))
    calendar = by_day(person(STARTS), today="2024-05-15")
    assert late.loc[133, "p_fertile"] > 2 * calendar.loc[133, "p_fertile"]
    assert late.loc[133, "ovulation_over"] < 0.2 < 0.7 < calendar.loc[133, "ovulation_over"]


def test_an_unlogged_period_does_not_leave_the_next_window_marked_as_over():
    days = by_day(person(STARTS, readings(chart(160, [*OVULATIONS, 154]))))
    assert days.loc[134, "ovulation_over"] > 0.95
    assert days.loc[149:153, "ovulation_over"].max() < 0.3
    assert days.loc[149:154, "p_fertile"].min() > 2 * luteal.fertility.load().cautious_threshold


def test_without_temperatures_the_window_is_wider():
    def flagged(days):
        return (days.loc[84:111, "p_fertile"] >= luteal.fertility.load().cautious_threshold).sum()

    assert flagged(by_day(person(STARTS))) > flagged(
        by_day(person(STARTS, readings(chart(113, OVULATIONS))))
    )


@pytest.mark.parametrize("share", [0.3, 0.55, 0.8])
def test_nothing_after_nine_changes_that_day_or_an_earlier_one(measured, share):
    def until_nine(shard):
        today = (shard.first_day + share * (shard.last_day - shard.first_day)).astype(int)
        known = shard.as_of(today)
        cut_off = today[known.readings.person] * DAY_SECONDS + 9 * 3600
        return replace(known, readings=known.readings.keep(known.readings.second <= cut_off))

    early = luteal.Cohort.collect(map(until_nine, measured.shards()), "simulated")
    early = luteal.fertility.predict(early).query("status != 'no_periods'").reset_index(drop=True)
    later = early[["user_id", "date"]].merge(luteal.fertility.predict(measured))
    assert len(early) > 5000
    pd.testing.assert_frame_equal(early, later, atol=1e-5, rtol=0)


def test_a_reading_after_nine_counts_from_the_next_day():
    usual = chart(130, OVULATIONS)

    def with_last(celsius):
        last = readings(pd.Series([celsius], index=[130]), hour=10)
        return by_day(person(STARTS, readings(usual), last), ahead=1)["ovulation_over"]

    low, high = with_last(36.3), with_last(36.85)
    assert low[130] == high[130] and low[131] < high[131]


def test_a_new_thermometer_does_not_close_the_window():
    celsius = chart(128, OVULATIONS[:-1])
    both = [readings(celsius[:121], device="old"), readings(celsius[121:] + 0.4, device="new")]
    assert by_day(person(STARTS, *both)).loc[122:125, "p_fertile"].min() > 0.3


def test_hormones_and_pregnancy_get_a_status_and_no_estimate():
    spans = [(30, 60, "hormonal"), (130, 300, "pregnancy")]
    days = by_day(person([0, 28, 56, 84, 112, 350], spans=spans))
    expected = ["ok", "hormonal", "stale", "ok", "pregnant", "stale", "ok"]
    assert days.loc[[29, 30, 61, 84, 130, 301, 350], "status"].tolist() == expected
    assert (days[ESTIMATES].isna().all(axis=1) == (days["status"] != "ok")).all()
    nobody = luteal.fertility.predict(person([], readings(chart(9))))
    assert nobody["status"].tolist() == ["no_periods"] and nobody[ESTIMATES].isna().all(axis=None)


def test_cycles_that_the_filters_drop_still_get_estimates_and_so_do_days_ahead():
    assert by_day(person([0, 200, 228]))[ESTIMATES].notna().all(axis=None)
    days = by_day(person(STARTS), ahead=60)
    assert days.index[-1] == 114 + 60
    assert abs(days.loc[115:135, "p_fertile"].idxmax() - 124) <= 2
    assert abs(days.loc[140:165, "p_fertile"].idxmax() - 152) <= 3


def test_a_confirmed_rise_moves_the_next_period():
    celsius = chart(139, [*OVULATIONS[:-1], 133])
    sharpened = luteal.forecast(person(STARTS, readings(celsius)), today="last")
    calendar = luteal.forecast(person(STARTS), today=sharpened["today"][0])
    assert day_of(sharpened["today"])[0] == 138
    assert 144 <= day_of(sharpened["next_period"])[0] <= 148  # her luteal phase ends on 147
    assert day_of(calendar["next_period"])[0] <= 141
    level = luteal.forecast(person(STARTS, readings(chart(139))), today="last")
    pd.testing.assert_frame_equal(level, calendar)


def test_training_learns_saves_and_keeps_test_people_out(tmp_path):
    from luteal.cohort.split import split_of

    cohort = luteal.simulate(60, sensor="basal", seed=4)
    options = {"preset": "default", "epochs": 4, "width": 16}
    model = luteal.fertility.train(cohort, out=tmp_path / "model", **options)
    assert model.training["validation_loss"] < 0.85 * model.training["curve"][0][2]
    assert json.loads((tmp_path / "model" / "config.json").read_text())["kind"] == "fertility"
    assert "measured-4-0" not in (tmp_path / "model" / "config.json").read_text()

    ids = cohort.users["user_id"]
    again = luteal.fertility.train(cohort.select(ids[split_of(ids) != "test"]), **options)
    one = cohort.select(ids[:1])
    expected = luteal.fertility.predict(one, again)
    pd.testing.assert_frame_equal(luteal.fertility.predict(one, tmp_path / "model"), expected)
    with pytest.raises(luteal.LutealError, match="fertility"):
        luteal.forecast(one, tmp_path / "model")


def test_adapting_the_starter_never_does_worse_than_it_and_needs_temperatures(measured, simulated):
    adapted = luteal.fertility.train(measured, epochs=1, curve="wilcox-clinical").training
    assert adapted["validation_loss"] <= adapted["curve"][0][2]
    with pytest.raises(luteal.LutealError, match="no temperatures"):
        luteal.fertility.train(simulated)


def test_the_commands_read_plain_tables_in_fahrenheit(tmp_path):
    cohort = person(STARTS, readings(chart(138, OVULATIONS)))
    cohort.events.to_csv(tmp_path / "periods.csv", index=False)
    table = cohort.temperatures.assign(temperature=lambda t: t["celsius"] * 1.8 + 32)
    table[["user_id", "time", "temperature"]].to_csv(tmp_path / "bbt.csv", index=False)
    for verb in ("label", "predict"):
        command = [sys.executable, "-m", "luteal", "fertility", verb, "periods.csv", "bbt.csv"]
        subprocess.run([*command, "--out", f"{verb}.json"], cwd=tmp_path, check=True)
    assert (
        day_of(pd.to_datetime(pd.read_json(tmp_path / "label.json")["ovulation"])).tolist()
        == OVULATIONS
    )
    found = pd.read_json(tmp_path / "predict.json")[ESTIMATES]
    np.testing.assert_allclose(found, luteal.fertility.predict(cohort)[ESTIMATES], atol=5e-3)


@pytest.mark.parametrize("change", ["device", "hour"])
def test_another_thermometer_or_hour_does_not_end_a_late_cycles_window(change):
    celsius = chart(133, OVULATIONS[:-1])
    how = {"device": "new"} if change == "device" else {"hour": 15}
    cohort = person(STARTS, readings(celsius[:118]), readings(celsius[118:] + 0.4, **how))
    threshold = luteal.fertility.load().cautious_threshold
    assert by_day(cohort).loc[128:132, "p_fertile"].min() > threshold


def test_a_long_silence_is_stale_and_unused_readings_are_named(caplog):
    days = by_day(person(STARTS, readings(chart(115, level=30))), today="2025-01-01")
    assert days.loc[[214, 215], "status"].tolist() == ["ok", "stale"]
    assert "outside their sensor's range (100% of all)" in caplog.text


def test_the_wrong_kind_of_model_is_refused():
    with pytest.raises(luteal.LutealError, match="give a model of fertility"):
        luteal.fertility.predict(person(STARTS), luteal.load())
    with pytest.raises(luteal.LutealError, match="give a model of events"):
        luteal.forecast(person(STARTS), luteal.fertility.load())


def test_a_period_that_is_due_today_is_not_yet_unlogged():
    due = luteal.forecast(person(STARTS, readings(chart(141, OVULATIONS))), today="last")
    assert day_of(due["today"])[0] == 140 and due["p_unlogged"][0] < 0.03
