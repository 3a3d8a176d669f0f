import json
import re
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import luteal
from luteal import LutealError
from luteal.api.fertility import load
from luteal.api.fertility_evaluation import evaluate
from luteal.cli.fertility_evaluation import app
from luteal.cohort import Cohort
from luteal.cohort.readings import NO_READINGS
from luteal.cohort.schema import OPEN_END
from luteal.cohort.split import TEST, split_of
from luteal.cycle import Cycles
from luteal.evaluation.fertility import sums, use_cases
from luteal.evaluation.fertility.baselines import baseline_estimates
from luteal.evaluation.fertility.evaluation import TABLES
from luteal.evaluation.fertility.groups import extremes
from luteal.evaluation.fertility.labels import score_labels
from luteal.evaluation.fertility.rules import three_over_six
from luteal.evaluation.fertility.smoothed_calendar import Calendar, Parameters
from luteal.evaluation.fertility.yardsticks import ids_in, labelled
from luteal.evaluation.fertility.years import Years
from luteal.ovulation import groups
from luteal.ovulation.curves import DEFAULT_CURVE, Estimates, given_ovulation
from luteal.ovulation.labeller import UNCALIBRATED
from luteal.ovulation.nights import Nights
from luteal.ovulation.targets import from_truth, targets_of
from luteal.ovulation.verdicts import BIPHASIC, MONOPHASIC, UNKNOWN
from luteal.report.fertility import evaluation_page

CURVE = np.array([0.10, 0.16, 0.14, 0.27, 0.31, 0.33])
FIRST_DAY = pd.Timestamp("2024-01-01")


def study(cycles_of):
    """Tables of periods, temperatures and ovulations, from (length, ovulation day) by person."""
    rng, periods, readings, ovulations = np.random.default_rng(0), [], [], []
    for person, cycles in cycles_of.items():
        start = FIRST_DAY
        for length, day in cycles:
            periods.append((person, start))
            ovulations.append((person, start + pd.Timedelta(days=day)))
            celsius = 36.4 + 0.4 * (np.arange(length) > day + 1) + rng.normal(0, 0.04, length)
            times = pd.date_range(start + pd.Timedelta(hours=7), periods=length)
            readings += zip([person] * length, times, celsius.round(2), strict=True)
            start += pd.Timedelta(days=length)
        periods.append((person, start))
    return (
        pd.DataFrame(periods, columns=["user_id", "start"]),
        pd.DataFrame(readings, columns=["user_id", "time", "celsius"]).assign(sensor="basal"),
        pd.DataFrame(ovulations, columns=["user_id", "ovulation"]),
    )


def one_person(cycles):
    (people,) = labelled(luteal.read(list(study({"a": cycles})[:2])), None, UNCALIBRATED)
    return people


def stand_in(estimate, **training):
    settings = SimpleNamespace(curve=DEFAULT_CURVE, preset="default", layers=1, width=1)
    network = SimpleNamespace(estimate=estimate, settings=settings)
    record = load().training | {"cautious_threshold": 0.5} | training
    return replace(load(), network=network, training=record)


def perfect(shard, cycles, days):
    until = targets_of(days, cycles, from_truth(shard)).until_ovulation
    return Estimates(*map(np.nan_to_num, given_ovulation(until, DEFAULT_CURVE)))


def always(shard, cycles, days):
    return Estimates(*(np.full(len(days.day), value) for value in (0.0, 1.0, 0.5)))


def row(table, **wanted):
    (found,) = table[(table[list(wanted)] == wanted).all(axis=1)].itertuples()
    return found


@pytest.fixture(scope="module")
def basal():
    return luteal.simulate(90, seed=3, sensor="basal")


@pytest.fixture(scope="module")
def result(basal):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(use_cases, "PERSON_YEARS", 1_000)
        patch.setattr(groups, "GROUP_DAYS", 8_000)  # so that totals cross groups of people
        return evaluate(basal, {"<b>always</b>": stand_in(always), "perfect": stand_in(perfect)})


LOW = [36.4, 36.5, 36.3, 36.4, 36.45, 36.4]


@pytest.mark.parametrize(
    ("after", "status", "day"),
    [
        ([36.6, 36.6, 36.7], BIPHASIC, 5),
        ([36.4, 36.6, 36.6, 36.7], BIPHASIC, 6),
        ([36.6, 36.6, 36.6], MONOPHASIC, OPEN_END),
        ([36.6, 36.6, 36.6, 36.55], BIPHASIC, 5),  # the first exception
        ([36.6, 36.5, 36.6, 36.7], BIPHASIC, 5),  # the second
        ([36.6, 36.5, 36.6, 36.6, 36.6], MONOPHASIC, OPEN_END),  # never both
        ([36.6, 36.4, 36.4, 36.8], MONOPHASIC, OPEN_END),
        ([36.52, 36.52, 36.7], MONOPHASIC, OPEN_END),  # rounds to the line
        ([38.5, 38.6, 38.4, 36.4, 36.4, 36.4], MONOPHASIC, OPEN_END),  # a fever
        ([36.8, 36.8], UNKNOWN, OPEN_END),
    ],
)
def test_three_over_six(after, status, day):
    count = len(LOW + after)
    # A second device gave two readings, and the next cycle begins with high ones.
    celsius = np.array([*LOW, *after, 37.0, 37.0, 37.0, 35.0, 35.0])
    days = np.array([*range(count + 3), 6, 7])
    device = np.array([0] * (count + 3) + [1, 1])
    nights = Nights(device * 0, device, device * 0, days, celsius, device < 0, device + 0.1)
    start, end, no = np.array([0, count]), np.array([count - 1, count + 2]), np.zeros(2, bool)
    cycles = Cycles(np.zeros(2, int), start, start, end, np.array([True, False]), no, end, end)
    labels = three_over_six(nights, cycles)
    assert (labels.status.tolist(), labels.ovulation[0]) == ([status, UNKNOWN], day)


def test_label_scores_by_hand():
    people = [f"p{number}" for number in range(12)]
    cycles = [(28, 14), (30, 16), (28, 10), (28, 14), (28, 14)]
    periods, readings, ovulations = study(dict.fromkeys(people, cycles))
    fourth = readings["time"].sub(FIRST_DAY).dt.days.between(86, 113)
    tested = ovulations[ovulations.index % 5 < 4]
    scores = score_labels(luteal.read([periods, readings[~fourth]]), tested, UNCALIBRATED)

    count = (split_of(people) == TEST).sum()
    back, rule, labeller = (
        row(scores, against="reference", among="usable", method=name)
        for name in ("counting back", "three over six", "labeller")
    )
    assert (back.people, back.cycles) == (count, 4 * count)
    assert (back.within_2_days, back.mae, back.bias) == (0.75, 1, 1)
    assert (rule.within_2_days, rule.mae, rule.unknown) == (0.75, 1, 0.25)
    assert (labeller.within_2_days, labeller.unknown) == (0.75, 0.25)
    assert labeller.interval_coverage > 0.6
    assert np.isnan([labeller.false_biphasic, back.interval_coverage]).all()


def test_label_scores_agree_with_the_label_table(basal, result):
    tested = basal.select(ids_in(basal, TEST, 0))
    labels = luteal.fertility.label(tested).merge(luteal.cycles(tested))
    labels = labels[labels["length"].between(10, 150).fillna(False) & ~labels["excluded"]]
    pairs = labels.merge(tested.truth[["user_id", "ovulation"]], on="user_id", suffixes=("", "_t"))
    pairs = pairs[(pairs["ovulation_t"] - pairs["start"]).dt.days.between(0, pairs["length"] - 1)]
    close = (pairs["ovulation"] - pairs["ovulation_t"]).dt.days.abs() <= 2
    close = close.groupby([pairs["user_id"], pairs["start"]]).any()
    found = row(result.labels, among="usable", method="labeller")
    assert found.ovulatory_cycles == pytest.approx(len(close), rel=0.01)
    assert found.within_2_days == pytest.approx(close.mean(), abs=0.01)
    assert row(result.labels, among="usable", method="counting back").false_biphasic == 1
    assert row(result.labels, among="logged", method="labeller").cycles > found.cycles


def test_scoring_labels_needs_no_pytorch():
    code = "import sys, luteal.evaluation.fertility.labels; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_baselines_look_backwards():
    people = one_person([(28, 14)] * 4)
    people.__dict__["ovulation_day"] = np.array([12, np.nan, 18, 9, np.nan])
    said = {
        name: [np.argmax(each.fertility[people.days.cycle == cycle]) for cycle in range(4)]
        for name, each in baseline_estimates(people, 16.2, DEFAULT_CURVE).items()
    }
    assert said == {
        "her mean": [16, 12, 12, 15],
        "previous cycle": [16, 12, 12, 18],
        "population mean": [16, 16, 16, 16],
    }


def test_the_calendar_is_the_posterior_of_its_own_story():
    """With no history: live many cycles, and look at those with no logged period so far."""
    parameters = Parameters(usual_day=15, steady_scale=3, newcomer_scale=0, tail=30, skip_share=0.3)
    calendar = Calendar(parameters, np.eye(21)[[12, 15]].mean(0), ovulatory_share=1)
    estimates = calendar.estimate(one_person([(70, 14)]), DEFAULT_CURVE)

    rng, shape = np.random.default_rng(0), (100_000, 6)
    follicular = np.rint(15 * np.exp(0.2 * rng.standard_t(30, shape)))
    luteal = rng.choice([12, 15], shape)
    ends = (follicular + luteal).cumsum(1)
    logged = np.where(rng.random(shape) > 0.3, ends, np.inf).min(1)
    for day in (8, 13, 20, 29, 40, 45):
        lived = np.flatnonzero(logged > day)
        until = (ends - luteal)[lived, (ends[lived] > day).argmax(1)] - day
        expected = np.mean(given_ovulation(until, DEFAULT_CURVE), 1)
        assert [each[day] for each in estimates] == pytest.approx(expected, abs=0.012)


def test_the_calendar_reads_no_temperature_and_no_later_period():
    calendar = Calendar(Parameters(), np.eye(21)[13], 0.9)
    short, long = (one_person([(35, 20), (34, 20), (length, 12)]) for length in (26, 40))
    bare = Cohort.collect([replace(short.shard, readings=NO_READINGS)], "real")
    first, *others = (
        np.array(calendar.estimate(people, DEFAULT_CURVE))[:, :95]
        for people in (short, long, *labelled(bare, None, UNCALIBRATED))
    )
    assert np.allclose(others, first)
    assert first[1, 69:].argmax() > first[1, :35].argmax() + 2


def test_a_perfect_model(result):
    errors = result.errors.query("against == 'truth' and estimator == 'perfect'")
    assert len(errors) == 20
    assert (errors[["value", "high"]] == 0).all(axis=None)
    assert (result.errors.query("against == 'labeller' and estimator == 'perfect'").value > 0).all()
    assert (
        row(result.calibration, against="truth", estimator="perfect", target="p_fertile").high == 0
    )
    assert row(result.avoiding, against="truth", estimator="perfect").pregnancies == 0
    uses = result.conceiving.query("against == 'truth' and other_days == 'dropped'")
    assert row(uses, estimator="perfect").pregnancies == row(uses, estimator="control").pregnancies


def test_a_model_that_flags_every_day(result):
    wanted = {"against": "truth", "estimator": "<b>always</b>"}
    every, fertile, other = (
        row(result.errors, **wanted, on=on, target="fertility", metric="mse")
        for on in ("all", "fertile", "other")
    )
    share = fertile.days / every.days
    assert (other.value, other.days) == (0, every.days - fertile.days)
    assert fertile.value == pytest.approx((CURVE**2).mean(), rel=0.01)
    assert every.value == pytest.approx(share * fertile.value)
    assert every.low < every.value < every.high
    assert (
        row(result.errors, **wanted, on="all", target="ovulation_over", metric="mse").value == 0.25
    )
    assert row(result.calibration, **wanted, target="p_fertile").value == pytest.approx(1 - share)

    flags = result.flags.query("against == 'truth' and set_by == 'validation'")
    assert row(flags, **wanted).days_unflagged == 0
    assert row(flags, estimator="perfect").days_unflagged == pytest.approx(1 - share)
    assert row(flags, estimator="smoothed calendar").fertile_flagged > 0.95
    avoiding = row(result.avoiding, **wanted)
    assert (avoiding.sex, avoiding.abstinence_days) == (0, pytest.approx(365))

    groups = result.errors_by_group.query("target == 'fertility' and metric == 'mse'")
    assert row(groups, **wanted, by="cycle_day", group="1").value < every.value / 10
    assert groups["people"].min() >= 10


def test_the_smoothed_calendar_is_the_strongest_baseline(result):
    rows = result.errors.query("against == 'truth' and on == 'all' and metric == 'mse'")
    mse = rows[rows["target"] == "fertility"].set_index("estimator")
    assert mse["value"]["smoothed calendar"] < 0.7 * mse["value"]["her mean"]
    assert mse["difference"]["perfect"] == -mse["value"].iloc[0]
    assert mse["ratio"]["her mean"] == mse["value"].iloc[0] / mse["value"]["her mean"]


def test_controls_are_near_published_figures(result):
    avoiding = row(result.avoiding, against="truth", estimator="control")
    assert 0.78 < avoiding.pregnant_in_a_year < 0.95  # 85% with no method
    assert avoiding.distinct_years < 100 < 1_000 <= avoiding.person_years
    trying = row(result.conceiving, against="truth", estimator="control", other_days="dropped")
    assert trying.sex_per_cycle == pytest.approx(6, rel=0.15)


def test_use_cases_by_hand():
    """Cycles of 28 days, at age 25. The last fertile day is not flagged."""
    day = np.arange(365) % 28
    flagged = ((day >= 7) & (day < 14)).astype(float)
    until, one = (14.0 - day)[None], np.zeros(1, int)
    years = Years(one, one, np.array([25.0]), until, day[None] == 0, flagged[None, None])
    uses = use_cases.UseCases(years, ["model"], {}, seed=0)
    avoiding, conceiving = uses.avoiding(), uses.conceiving()

    def per_cycle(rate, chances=CURVE):
        return 0.37 * (1 - np.prod(1 - rate * chances / 0.37))

    for name, chance in (("control", per_cycle(80 / 365)), ("model", 80 / 365 * 0.33)):
        found = row(avoiding, estimator=name)
        assert found.person_years == 4_000
        assert found.pregnant_in_a_year == pytest.approx(1 - (1 - chance) ** 13, abs=0.01)
        assert found.pregnancies_per_100_years == pytest.approx(100 * chance * 365 / 28, rel=0.03)
    assert found.abstinence_days == pytest.approx(365 / 4, rel=0.01)
    assert found.correct_denials / found.incorrect_denials == pytest.approx(5 / 2)
    assert found.sex / found.days_followed == pytest.approx(0.75 * 80 / 365, rel=0.02)

    for others, rate in (("dropped", 72 / 365), ("moved", 72 / 91)):
        found = row(conceiving, estimator="model", other_days=others)
        assert found.cycles_to_conceive == pytest.approx(1 / per_cycle(rate, CURVE[:5]), rel=0.03)
        assert found.incorrect_deferrals == pytest.approx(found.cycles_followed)
    daily = row(conceiving, estimator="true window", other_days="moved")
    assert 1 / daily.cycles_to_conceive == pytest.approx(0.37, abs=0.005)


@pytest.mark.parametrize("lots", [1_000, 100])
def test_intervals_are_by_person(monkeypatch, lots):
    monkeypatch.setattr(sums, "LOTS", lots)
    own, person = np.random.default_rng(1).normal(size=400), np.arange(400).repeat(30)
    totals = sums.Sums(400, seed=0)
    for half in np.split(person, 2):
        totals.add("key", half, np.column_stack([own[half], np.ones(len(half))]))
    drawn = totals.drawn("key")[:, 0]
    mean = sums.with_interval("value", drawn[:, 0] / drawn[:, 1])
    assert totals.people("key") == [400]
    assert mean["value"] == pytest.approx(own.mean())
    assert mean["high"] - mean["low"] == pytest.approx(2 * 1.96 / 20, rel=0.2)


def test_regularity_groups_shrink():
    few = extremes([np.array([3, np.nan, 1]), np.array([9, 2, 4])])
    assert (few.group.tolist(), few.size, few.eligible) == ([-1, -1, 0, 1, 0, 1], 2, 5)
    assert extremes([np.arange(250.0)]).group.tolist() == [0] * 100 + [-1] * 50 + [1] * 100


def test_the_page_escapes_names_and_promises_nothing(result, basal):
    page = evaluation_page(result)
    assert "<b>always" not in page
    assert "&lt;b&gt;always" in page
    assert "not contraceptive efficacy" in page
    assert "one split says little" in page
    assert not re.search(r"\b(safe|nan|None)\b", page)
    assert not any(user_id in page for user_id in basal.users["user_id"])


@pytest.fixture(scope="module")
def small_study():
    rng = np.random.default_rng(2)
    lengths = rng.integers(26, 33, (30, 3))
    return study({f"p{i:02}": [(n, n - 13) for n in own] for i, own in enumerate(lengths)})


def test_test_people_fit_nothing(small_study):
    periods, readings, ovulations = small_study
    cohort, model = luteal.read([periods, readings]), stand_in(always)
    moved = ovulations.copy()
    moved.loc[split_of(moved["user_id"].tolist()) == TEST, "ovulation"] += pd.Timedelta(days=4)
    first, second = (evaluate(cohort, model, reference=each) for each in (ovulations, moved))
    assert first.about["fitted"] == second.about["fitted"]
    assert first.flags["threshold"].equals(second.flags["threshold"])
    assert (first.labels["within_2_days"][0], second.labels["within_2_days"][0]) == (1, 0)


def test_only_people_that_no_model_saw_are_scored(small_study):
    cohort = luteal.read(list(small_study[:2]))
    trained = {"cohort": {"origin": "real", "digest": cohort.digest}}
    mine, other = (stand_in(always, **trained, fold=fold) for fold in (1, 2))
    found = evaluate(cohort, [stand_in(always), mine])
    assert list(found.about["models"]) == ["default", "default (2)"]
    assert found.about["people"]["scored"] == (split_of(cohort.users["user_id"], 1) == TEST).sum()
    assert found.about["fold"] == 1
    assert found.labels.empty
    assert "--reference" in evaluation_page(found)
    with pytest.raises(LutealError, match="may have seen every test person"):
        evaluate(cohort, [mine, other])
    with pytest.raises(LutealError, match="this very cohort"):
        evaluate(cohort, mine, other_people=True)


def test_too_little_is_refused_in_a_line(small_study):
    periods, readings, _ = small_study
    part = split_of(readings["user_id"].tolist())
    for tables, cause in (
        ([periods], "no temperatures"),
        ([periods, readings[part == TEST]], "no training person"),
        ([periods, readings[part != TEST]], "no test person has"),
        ([readings], "no training person"),
    ):
        with pytest.raises(LutealError, match=cause):
            evaluate(tables, stand_in(always))


def test_the_command_scores_a_study_with_lh_tests(small_study, tmp_path):
    periods, readings, ovulations = small_study
    tests = ovulations.assign(
        date=ovulations["ovulation"] - pd.Timedelta(days=1), result="positive"
    )
    files = {"periods": periods, "temperatures": readings, "lh": tests.drop(columns="ovulation")}
    for name, table in files.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    *sources, reference = (str(tmp_path / f"{name}.csv") for name in files)
    load().save(tmp_path / "mine")
    out = tmp_path / "out"
    words = [str(tmp_path / "mine"), *sources, "--model", "starter", "--reference", reference]
    run = CliRunner().invoke(app, [*words, "--out", str(out)], catch_exceptions=False)
    assert run.exit_code == 0

    record = json.loads((out / "evaluation.json").read_text())
    assert list(record["models"]) == ["mine", "starter"]
    assert any("whole year" in note for note in record["notes"])
    assert {path.stem for path in out.glob("*.csv")} == {name for name in TABLES if record[name]}
    assert out.stat().st_mode & 0o077 == 0
    assert not any("p01" in path.read_text() for path in out.iterdir())
    errors = pd.read_csv(out / "errors.csv").query("against == 'reference' and on == 'all'")
    assert (errors.query("estimator == 'starter'")["ratio"] == 1).all()
    assert (errors.query("estimator == 'population mean' and metric == 'mse'")["ratio"] < 1).all()
    with pytest.raises(LutealError, match="--force"):
        CliRunner().invoke(app, [*words, "--out", str(out)], catch_exceptions=False)
