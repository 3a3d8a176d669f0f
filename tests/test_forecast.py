import json

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, date, periods

import luteal
from luteal.cohort.scales import ratings, symptoms_among
from luteal.forecasting.renewal import next_period

REGULAR = periods(0, 28, 57, 85, 113, 141)


def forecast(log, today, spans=(), **options):
    table = luteal.forecast(cohort_of({"a": log}, spans), today=date(today), **options)
    return table if options else table.iloc[0]


def test_renewal_matches_a_simulation():
    length = np.zeros((1, 800))
    length[0, [24, 28, 31, 45]] = 0.2, 0.45, 0.3, 0.05
    found = next_period(length, np.array([40]), np.array([11]), np.full((1, 40), 0.2), np.zeros(1))

    rng = np.random.default_rng(0)
    starts = rng.choice(800, (200_000, 3), p=length[0]).cumsum(1)
    passed = starts < 40
    silent = (~passed | (rng.random(starts.shape) < 0.2)).all(1)
    wait = np.where(passed, 999, starts - 40).min(1)[silent]
    np.testing.assert_allclose(
        found.chances[0], np.bincount(wait, minlength=731) / len(wait), atol=0.006
    )
    assert found.p_unlogged[0] == pytest.approx(passed[silent, 0].mean(), abs=0.006)


@pytest.mark.parametrize(
    ("log", "today", "expected", "within"),
    [
        (REGULAR, 150, 169, 1),
        (REGULAR, 141, 169, 1),
        (periods(0), 5, 29, 2),
        (periods(0, 28, 85, 113, 141), 150, 169, 1),
        (periods(0, 30, 60, 600, 630), 640, 660, 1),
        (periods(*range(0, 316, 45)), 320, 360, 2),
        (periods(*range(0, 3650, 27)), 3650, 3672, 1),
        ([*REGULAR, *((day, "unheard:of") for day in range(150))], 150, 169, 1),
    ],
    ids=[
        "regular",
        "first day",
        "one period",
        "missed",
        "pregnancy",
        "long",
        "ten years",
        "unknown",
    ],
)
def test_the_starter_forecasts_out_of_the_box(log, today, expected, within):
    row = forecast(log, today)
    assert row["status"] == "ok"
    assert abs((row["next_period"] - date(expected)).days) <= within
    assert date(today) <= row["low_80"] <= row["next_period"] <= row["high_80"]
    assert row["p_unlogged"] < 0.01


def test_an_overdue_period_is_late_at_first_and_then_unlogged():
    late, long_after = forecast(REGULAR, 141 + 31), forecast(REGULAR, 141 + 47)
    assert date(172) <= late["next_period"] <= date(176)
    assert long_after["status"] == "overdue"
    assert long_after["p_unlogged"] > 0.4 > late["p_unlogged"]
    assert abs((long_after["next_period"] - date(141 + 56)).days) <= 3


def test_unobserved_days_may_hide_a_period():
    row = forecast(REGULAR, 141 + 34, [("a", 150, None, "unobserved")])
    assert row["p_unlogged"] > 0.9
    assert abs((row["next_period"] - date(141 + 56)).days) <= 2


def test_statuses_and_empty_estimates():
    logs = {"stale": periods(0), "none": [(140, "pain:cramps")], "later": periods(200), "empty": []}
    logs |= {"pregnant": REGULAR, "hormonal": REGULAR}
    spans = [("pregnant", 145, None, "pregnancy"), ("hormonal", 0, None, "hormonal")]
    table = luteal.forecast(cohort_of(logs, spans), today=date(150)).set_index("user_id")
    assert table["status"].tolist() == ["stale", *["no_periods"] * 3, "pregnant", "hormonal"]
    assert table.drop("hormonal").drop(columns=["today", "status"]).isna().all(axis=None)
    assert table.loc["hormonal"].notna().all()


@pytest.mark.parametrize("daily", [False, True])
def test_the_future_changes_nothing(daily):
    past = [*REGULAR, (141, "pain:cramps")]
    future = [*periods(160), (151, "pain:cramps"), (152, "mood:new")]
    spans = [("a", 151, None, "hormonal"), ("a", 170, None, "pregnancy")]
    pd.testing.assert_frame_equal(
        forecast(past, 150, daily=daily), forecast(past + future, 150, spans, daily=daily)
    )


def test_daily_chances_sum_to_one_and_agree_with_the_dates():
    days, row = forecast(REGULAR, 150, daily=True).set_index("date"), forecast(REGULAR, 150)
    assert days.index[0] == date(150)
    assert 0.995 <= days["p_period_start"].sum() <= 1
    assert days.index[(days["p_period_start"].cumsum() >= 0.5).argmax()] == row["next_period"]


def test_symptoms_follow_her_own_pattern_known_to_the_model_or_not():
    starts = range(0, 337, 28)
    log = [*periods(*starts), *((day, "pain:cramps") for day in starts)]
    log += [(day - back, "migraine:aura") for day in starts[1:] for back in (3, 4, 5)]
    log += [(day, f"bloating:{5 if day % 28 > 20 else 1}") for day in range(0, 337, 2)]
    days = forecast([*log, (3, "notes:private")], 340, daily=True).set_index("date")
    assert list(days)[2:] == ["p_migraine:aura", "p_pain:cramps", "rating_bloating"]
    days = days[: date(370)]
    assert days["p_pain:cramps"].idxmax() == date(364)
    assert days["p_migraine:aura"].idxmax() == date(360)
    assert days.loc[date(348), ["p_pain:cramps", "p_migraine:aura"]].max() < 0.05
    assert days.loc[date(348), "rating_bloating"] == pytest.approx(1, abs=0.2)
    assert days.loc[date(360), "rating_bloating"] == pytest.approx(5, abs=0.5)


def test_scales_are_told_from_plain_symptoms():
    assert ratings(["1", "3", "6"]) == {"1": 1, "3": 3, "6": 6}
    assert ratings(["none", "severe", "mild"]) == {"none": 0, "mild": 1, "severe": 3}
    assert ratings(["high", "low"]) is ratings(["1"]) is ratings(["0-3", ">9"]) is None
    assert symptoms_among(["1", "3", "6"]) == ["3", "6"]
    assert symptoms_among(["0", "1", "2"]) == ["1", "2"]
    assert symptoms_among(["yes", "no"]) == ["yes"]


def test_a_small_cohort_keeps_the_starters_forecasts_unless_it_wins():
    person, usual = (
        cohort_of({"a": REGULAR}),
        luteal.train(luteal.simulate(100, prior="wide", seed=9), epochs=2),
    )
    assert usual.training["parent"] == luteal.load().training
    pd.testing.assert_frame_equal(
        *(luteal.forecast(person, m, today="last") for m in (usual, None))
    )

    logs = {f"p{i}": periods(*np.cumsum([24, 36 + i % 3] * 4)) for i in range(150)}
    alternating = luteal.train(cohort_of(logs), epochs=6)
    assert alternating.period_forecaster is alternating


@pytest.mark.parametrize(
    "case", ["forgotten-period", "overdue-forecast", "pregnancy-gap", "skipped-days-in-period"]
)
def test_cases_from_public_bug_reports(shared, case):
    folder = shared / "formats/cases" / case
    expected = json.loads((folder / "expected.json").read_text())
    assert (
        luteal.cycles(folder / "input.csv")["length"].dropna().tolist() == expected["cycle_lengths"]
    )
    [found] = luteal.forecast(folder / "input.csv", today=expected["today"])["next_period"]
    first, last = pd.to_datetime(expected["next_period_between"])
    assert first <= found <= last


def test_two_missed_periods_are_still_probably_unlogged():
    assert forecast(REGULAR, 141 + 77)["p_unlogged"] > 0.7


def test_a_positive_test_counts_until_the_next_period():
    log = [*REGULAR, (175, "pregnancy_test:positive")]
    assert forecast(log, 200)["status"] == "pregnant"
    assert pd.isna(forecast(log, 200)["next_period"])
    assert forecast([*log, *periods(210)], 215)["status"] == "ok"


def test_long_regular_cycles_get_an_interval_around_them():
    row = forecast(periods(*np.cumsum([0, 70, 68, 72, 71, 69, 70, 72, 68, 70])), 635)
    assert date(630 + 60) <= row["low_80"] < date(630 + 70) < row["high_80"] <= date(630 + 82)
