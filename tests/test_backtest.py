import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, date, periods, shard_of
from scipy import stats

import luteal
from luteal.cohort.schema import to_dates, to_days
from luteal.evaluation.next_period import backtest as module
from luteal.evaluation.next_period.backtest import backtest
from luteal.evaluation.next_period.forecaster import (
    DAYS_AHEAD,
    Forecast,
    Question,
    model_forecaster,
)
from luteal.evaluation.next_period.poisson import SkipModel, generalized_poisson
from luteal.evaluation.next_period.scores import score, summarise
from luteal.evaluation.people import snapshots
from luteal.events.codec import encode
from luteal.events.readout import read_out
from luteal.stats.sampling import gather


def regular_people(count, cycles=6):
    rng = np.random.default_rng(0)
    lengths = rng.integers(25, 33, (count, 1)) + rng.integers(-2, 3, (count, cycles))
    return {f"p{i}": periods(0, *row.cumsum()) for i, row in enumerate(lengths)}


@pytest.fixture(scope="module")
def hers():
    """Lengths 28, 30, 35, then 27, a hidden 40, and 33."""
    logs = {**regular_people(30), "her": periods(0, 28, 58, 93, 120, 160, 193)}
    return backtest({}, cohort_of(logs, [("her", 130, 135, "hidden")]), ["her"])


def test_targets_and_running_statistics_by_hand(hers):
    errors = hers[hers["day"] == 0].groupby("forecaster")["absolute_error"].agg(list)
    assert errors["her mean"] == pytest.approx([31 - 27, 33 - 30])
    assert errors["her median"] == pytest.approx([30 - 27, 33 - 29])
    assert hers.query("forecaster == 'her mean'")["day"].tolist() == [*range(27), *range(33)]


def test_every_baseline_rules_out_the_days_that_have_passed(hers):
    last = hers.query("length == 33 and day == 32").set_index("forecaster")
    first = hers.query("length == 33 and day == 0").set_index("forecaster")
    assert len(last) == 6
    assert (last["crps"] < first["crps"]).all()


def test_scores_against_their_definitions():
    days = np.arange(DAYS_AHEAD + 1)
    law = stats.poisson(20)
    truth = np.array([3, 20, 26, 27, 400])
    chances = np.tile(law.pmf(days), (len(truth), 1))
    found = score(Forecast(chances, np.full(len(truth), 19.5)), truth)
    between_two = law.pmf(days) @ np.abs(days[:, None] - days) @ law.pmf(days)
    crps = np.abs(truth[:, None] - days) @ law.pmf(days) - between_two / 2
    low, high = law.ppf([0.1, 0.9])
    assert found["crps"].to_numpy() == pytest.approx(crps)
    assert found["covered"].tolist() == ((low <= truth) & (truth <= high)).tolist()
    assert (found["width"] == high - low).all()
    assert found["absolute_error"].tolist() == np.abs(truth - 19.5).tolist()
    assert found["squared_error"].to_numpy() == pytest.approx((truth - 20) ** 2, abs=1e-6)


def test_differences_are_paired_by_person():
    errors = np.random.default_rng(0).exponential(3, 60)
    scores = pd.DataFrame(
        {
            "user_id": np.tile(np.arange(60) // 3, 2),
            "forecaster": ["model"] * 60 + ["other"] * 60,
            "absolute_error": [*errors, *errors + 0.5],
            "squared_error": 9.0,
        }
    ).assign(crps=1.0, covered=1.0, width=1.0)
    table = summarise(scores).set_index(["forecaster", "metric"])
    row = table.loc["other", "mae"]
    assert row["low"] < row["value"] == pytest.approx(errors.mean() + 0.5)
    assert [row["difference_low"], row["difference_high"]] == pytest.approx([0.5, 0.5])
    assert (row["people"], row["forecasts"], table.loc[("model", "rmse"), "value"]) == (20, 60, 3)


def test_baselines_never_learn_from_those_they_score(monkeypatch):
    learned, tested = [], []
    monkeypatch.setattr(module, "gather", lambda c, ids: learned.append(set(ids)) or gather(c, ids))
    monkeypatch.setattr(module, "fit_baselines", lambda examples: {})
    monkeypatch.setattr(
        module._Run, "scores", lambda run, _, shard: tested.append(shard.users) or [shard.users]
    )
    scored = backtest({}, cohort_of(regular_people(40)))
    assert len(scored) == 40 and len(learned) == 5
    assert all(a.isdisjoint(b["user_id"]) for a, b in zip(learned, tested, strict=True))


def test_hiding_takes_that_share_of_earlier_periods_and_keeps_the_latest():
    asked = []

    def spy(question):
        asked.append((question.cycle_day, np.bincount(question.cycles.person)))
        return Forecast(np.eye(DAYS_AHEAD + 1)[[28] * len(question.today)], 28)

    cohort = cohort_of(regular_people(6, cycles=21))
    scores = backtest({"spy": spy}, cohort, ["p0"], min_cycles=20, followed=0, hide=0.3, masks=25)
    days, starts = map(np.concatenate, zip(*asked, strict=True))
    assert len(scores) == 7 and len(starts) == 25 and not days.any()
    assert (starts - 1).mean() / 20 == pytest.approx(0.7, abs=0.06)


def test_the_model_is_scored_on_what_forecast_says_the_next_morning(model):
    log = [*periods(0, 28, 58, 87), (100, "pain:headache")]
    shard, today = shard_of({"her": [*log, *periods(115)]}), to_days([date(88), date(105)])
    found = model_forecaster(model)(Question(snapshots(shard, np.zeros(2, int), today), today))
    for day, expected in zip((88, 105), to_dates(today + found.point), strict=True):
        known = cohort_of({"her": [entry for entry in log if entry[0] <= day]})
        assert luteal.forecast(known, model, today=date(day + 1))["next_period"][0] == expected


def test_reading_a_growing_history_once_changes_nothing(model, simulated):
    timelines = encode(next(simulated.shards()), model.vocabulary)
    longest = timelines.lengths.argmax()
    lengths = np.array([8, 8, 20, *range(30, timelines.lengths[longest], 97), 9, 12])
    asked = timelines.take(np.array([longest] * (len(lengths) - 1) + [0]), lengths)
    alone = [read_out(model.network, asked.take(np.array([i])))[0] for i in range(len(asked))]
    assert np.allclose(read_out(model.network, asked)[0], np.concatenate(alone), atol=0.05)


def test_generalized_poisson_has_its_moments_and_contains_poisson():
    days = np.arange(201)
    plain, narrow = generalized_poisson(np.array([30.0, 45.0]), np.array([0.0, -0.5]), 200)
    assert plain == pytest.approx(stats.poisson(30).pmf(days), abs=1e-12)
    assert narrow @ days == pytest.approx(45 / 1.5)
    assert narrow @ (days - 30) ** 2 == pytest.approx(45 / 1.5**3)


def test_skip_model_recovers_its_parameters_and_matches_monte_carlo():
    rng = np.random.default_rng(0)
    rate, skip = rng.gamma(100, 1 / 3.2, (1000, 1)), rng.beta(2, 12, (1000, 1))
    lengths = rng.poisson(rate * rng.geometric(1 - skip, (1000, 12))).astype(float)
    fitted = SkipModel.fit(lengths, 269, generalized=False)
    shape, per_day, alpha, beta = fitted.parameters
    assert shape / per_day == pytest.approx(100 / 3.2, rel=0.02)
    assert shape**0.5 / per_day == pytest.approx(10 / 3.2, rel=0.12)
    assert alpha / (alpha + beta) == pytest.approx(2 / 14, rel=0.12)

    rates, skips = rng.gamma(shape, 1 / per_day, 20_000), rng.beta(alpha, beta, 20_000)

    def chance(days):
        return sum(
            (1 - skips) * skips**s * stats.poisson.pmf(days, (s + 1) * rates) for s in range(4)
        )

    weights = chance(27) * chance(61) * chance(30)
    expected = [np.average(chance(days), weights=weights) for days in (24, 30, 60)]
    found = fitted.next_length(np.array([[27, 61, 30, np.nan]]))[0, [24, 30, 60]]
    assert found == pytest.approx(expected, rel=0.05)


def test_generalized_model_recovers_a_narrow_dispersion():
    rng = np.random.default_rng(0)
    chances = generalized_poisson(rng.gamma(150, 0.3, 300), np.full(300, -0.55), 269)
    lengths = np.array([rng.choice(270, 12, p=row) for row in chances], float)
    *_, alpha, beta = SkipModel.fit(lengths, 269, generalized=True).parameters
    assert 2 * alpha / (alpha + beta) - 1 == pytest.approx(-0.55, abs=0.06)


def test_running_statistics_on_the_utah_file_agree_with_pandas(shared):
    path = shared / "data/utah-cycles/CrMcyclelength_share.csv"
    rows = pd.read_csv(path, encoding="utf-8-sig").dropna(subset="cycle_length")
    lengths = rows.sort_values(["new_id", "cycle_number"]).groupby("new_id")["cycle_length"]
    scores = backtest({}, luteal.read(path), followed=0).groupby("forecaster")["absolute_error"]
    for name in ("mean", "median"):
        guess = lengths.transform(lambda hers, name=name: hers.expanding(3).agg(name).shift())
        expected = (guess - rows["cycle_length"]).abs().mean()
        assert scores.mean()[f"her {name}"] == pytest.approx(expected, abs=0.01)
