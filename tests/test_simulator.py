from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from luteal.cohort.schema import HORMONAL_METHODS, PLACEHOLDER_DAY, to_dates, to_days
from luteal.cycle import cycle_table
from luteal.errors import LutealError
from luteal.simulator import run, simulate
from luteal.simulator.distributions import Chance, Gamma
from luteal.simulator.priors import TRACKER

DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def shards():
    return {prior: next(simulate(2500, seed=7, prior=prior).shards()) for prior in run.MIXTURES}


@pytest.fixture(params=["tracker", "wide"])
def shard(request, shards):
    return shards[request.param]


def shard_with(people=1000, **changes):
    ids = [str(number) for number in range(people)]
    return run.simulate_shard(np.random.default_rng(7), ids, [(1, replace(TRACKER, **changes))])


def truth_of(shard):
    truth = shard.tables["truth"]
    return truth.assign(end=truth["start"] + (truth["length"] - 1) * DAY)


def in_true_cycles(rows, shard, on):
    """Each row beside the true cycle in which its date falls."""
    truth = truth_of(shard).rename(columns={"start": "began", "end": "ended", "kind": "true_kind"})
    return pd.merge_asof(
        rows.sort_values(on), truth.sort_values("began"), left_on=on, right_on="began", by="user_id"
    )


def test_a_seed_repeats_a_run_and_other_runs_share_nobody():
    first, again = simulate(40, seed=1), simulate(40, seed=1)
    assert first.digest == again.digest
    pd.testing.assert_frame_equal(first.truth, again.truth)
    for other in simulate(40, seed=2), simulate(40, seed=1, prior="wide"):
        assert not set(first.users["user_id"]) & set(other.users["user_id"])
        assert other.event_count != first.event_count


def test_shards_written_to_a_folder_read_back_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(run, "SHARD_USERS", 20)
    held, written = simulate(45, prior="wide"), simulate(45, prior="wide", out=tmp_path / "c")
    first, second, last = written.shards()
    assert (written.origin, len(last), written.users["user_id"].nunique()) == ("simulated", 5, 45)
    assert len(first.day) != len(second.day)
    for table in "users", "events", "spans", "truth":
        pd.testing.assert_frame_equal(getattr(written, table), getattr(held, table))
    with pytest.raises(LutealError):
        simulate(1, out=tmp_path / "c")
    assert len(simulate(1, out=tmp_path / "c", force=True)) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"users": 0}, "1 or more"),
        ({"seed": -1}, "0 or more"),
        ({"prior": "x"}, "tracker, wide"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(LutealError, match=message):
        simulate(**{"users": 5, **options})


def test_the_logged_periods_are_exactly_those_that_the_truth_marks(shard):
    truth, found = truth_of(shard), cycle_table(shard)
    logged = truth[truth["logged"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(found[["user_id", "start"]], logged[["user_id", "start"]])
    assert (found["period_length"] <= logged["period_length"]).all()
    assert found["user_id"].nunique() == len(shard)
    assert not truth["logged"].all()


def test_true_cycles_tile_each_log_from_its_first_day_to_its_last(shard):
    truth = truth_of(shard)
    people = truth.groupby("user_id", sort=False)
    following = people["start"].shift(-1)
    assert (following == truth["end"] + DAY)[following.notna()].all()
    for cycle, day in (people.head(1), shard.first_day), (people.tail(1), shard.last_day):
        assert ((to_days(cycle["start"]) <= day) & (day <= to_days(cycle["end"]))).all()
    assert max(to_dates(shard.last_day).max(), truth["ovulation"].max()) < pd.Timestamp("2026")


def test_ovulation_falls_inside_the_cycles_that_have_one(shard):
    truth = truth_of(shard)
    assert set(truth["kind"]) == {"ovulatory", "anovulatory", "hormonal", "pregnancy"}
    inside = (truth["start"] < truth["ovulation"]) & (truth["ovulation"] < truth["end"])
    assert inside.equals(truth["kind"].isin(["ovulatory", "pregnancy"]))


def test_a_day_has_one_flow_one_sleep_and_one_energy_at_most(shard):
    events = shard.events()
    graded = events[events["category"].isin(["period", "sleep", "energy"])]
    assert not graded.duplicated(["user_id", "date", "category"]).any()


def test_all_eighty_items_are_logged(shards):
    assert len(np.unique(shards["tracker"].item)) == 80


def test_some_people_log_symptoms_before_a_period(shards):
    shard = shards["tracker"]
    first_period = to_days(cycle_table(shard).groupby("user_id")["start"].min())
    assert 0.1 < (shard.first_day < first_period).mean() < 0.3


def test_contraception_on_record_is_the_true_one_on_any_day(shard):
    known = shard.users["birth_control"].notna().to_numpy()
    for day in shard.first_day, (shard.first_day + shard.last_day) // 2, shard.last_day:
        days = shard.users[["user_id"]].assign(date=to_dates(day))
        cycles = in_true_cycles(days, shard, "date").sort_values("user_id")
        hormonal = (cycles["true_kind"] == "hormonal").to_numpy()
        assert np.array_equal(shard.on_hormones(day), hormonal & known)
    at_first = shard.users["birth_control"].isin(HORMONAL_METHODS).to_numpy()
    assert np.array_equal(at_first, shard.on_hormones(shard.first_day))
    assert (at_first & ~hormonal).any() and (known & ~at_first & hormonal).any()


def test_each_method_has_its_bleeding_pattern():
    shard = shard_with(3000, hormonal_share=1, hormonal_stops_per_year=0)
    truth = truth_of(shard).merge(shard.users)
    assert set(truth["birth_control"].dropna()) <= HORMONAL_METHODS
    pill = truth["length"][truth["birth_control"] == "combined_pill"]
    assert pill.median() == 28 and pill.std() < 1.5
    absent = truth.groupby(["birth_control", "user_id"])["length"].median() > 90
    shares = absent.groupby("birth_control").mean()
    assert shares["injection"] > 0.4 and 0.17 < shares["hormonal_iud"] < 0.5
    assert 0.12 < shares["implant"] < 0.28 and shares["progestin_pill"] < 0.15


def test_only_some_pregnancies_are_marked_and_only_pregnancies(shard):
    marked = in_true_cycles(shard.spans[shard.spans["kind"] == "pregnancy"], shard, "start")
    assert (marked["true_kind"] == "pregnancy").all()
    assert not (marked["end"] > marked["ended"]).any()
    assert 0.2 < len(marked) / (truth_of(shard)["kind"] == "pregnancy").sum() < 0.8


def test_a_hidden_span_is_one_logged_cycle(shard):
    hidden = shard.spans[shard.spans["kind"] == "hidden"]
    cycles = hidden.merge(cycle_table(shard))
    assert len(cycles) == len(hidden) > 0
    assert ((cycles["end"] - cycles["start"]).dt.days + 1 == cycles["length"]).all()


def test_symptoms_follow_the_true_phase():
    shard = shard_with(300, daily_logger_share=1)
    events = in_true_cycles(shard.events(), shard, "date").query("true_kind == 'ovulatory'")
    to_ovulation = (events["ovulation"] - events["date"]).dt.days
    for value, usual_days in {
        "egg_white": to_ovulation.between(0, 5),
        "tender_breasts": (events["ended"] - events["date"]).dt.days < 5,
        "cramps": (events["date"] - events["began"]).dt.days < events["period_length"],
    }.items():
        sleep = usual_days[events["category"] == "sleep"].mean()
        assert usual_days[events["value"] == value].mean() > 1.5 * sleep, value


def test_symptom_logging_fades():
    def late_to_early(lasting_interest):
        shard = shard_with(
            200,
            min_history_days=1500,
            daily_logger_share=1,
            break_chance=Chance(0),
            lasting_interest=Chance(lasting_interest),
        )
        years = (shard.day - shard.first_day[shard.person])[~shard.bleeding] // 365
        return (years == 3).sum() / (years == 0).sum()

    assert late_to_early(0.1) < 0.5 < 0.85 < late_to_early(1)


def test_wide_holds_every_kind_of_record(shards):
    shard = shards["wide"]
    users, events = shard.users.set_index("user_id"), shard.events()
    starts_only = events[~users["period_length_known"][events["user_id"]].to_numpy()]
    assert set(starts_only["value"]) == {"unspecified"}
    assert starts_only.groupby("user_id")["date"].diff().min() > 10 * DAY
    assert (shard.first_day[~users["dates_known"].to_numpy()] == PLACEHOLDER_DAY).all()
    truth = truth_of(shard).groupby("user_id")
    long_enough = truth.size() >= 10
    flow_only = (events["category"] == "period").groupby(events["user_id"]).all()
    lengths, logged = truth["length"], truth["logged"].mean()
    for name, (people, at_least) in {
        "no age": (users["age"].isna(), 0.3),
        "no dates": (~users["dates_known"], 0.2),
        "first days only": (~users["period_length_known"], 0.15),
        "one period": (truth["logged"].sum() == 1, 0.02),
        "seven years": (shard.last_day - shard.first_day > 7 * 365, 0.005),
        "careful": ((flow_only & (logged == 1))[long_enough], 0.25),
        "skipping": (logged[long_enough] < 0.7, 0.03),
        "regular": (lengths.std()[long_enough] < 1.5, 0.05),
        "irregular": (lengths.quantile(0.75) - lengths.quantile(0.25) > 10, 0.02),
        "steadily long": (lengths.quantile(0.1)[long_enough] > 35, 0.01),
        "steadily short": (lengths.quantile(0.9)[long_enough] < 26, 0.01),
    }.items():
        assert people.mean() > at_least, name


@pytest.mark.parametrize(
    "cause", [{"autocorrelation": Chance(0.6, 50)}, {"drift_days": Gamma(2.5, 50)}]
)
def test_drift_and_autocorrelation_each_carry_over_between_cycles(cause):
    def carry_over(**changes):
        steady = {"autocorrelation": Chance(0), "drift_days": Gamma(0, 1), "hormonal_share": 0}
        shard = shard_with(300, min_history_days=1500, **steady | changes)
        truth = truth_of(shard).query("kind == 'ovulatory'")
        deviation = truth["length"] - truth.groupby("user_id")["length"].transform("mean")
        return deviation.corr(deviation.groupby(truth["user_id"]).shift())

    assert carry_over() < 0.1 < 0.25 < carry_over(**cause)
