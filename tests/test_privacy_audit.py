import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from logs import periods, shard_of
from scipy.stats import mannwhitneyu

import luteal
from luteal.auditing.privacy import assess_privacy, copies, grounds, measures
from luteal.auditing.privacy.attributes import overlap
from luteal.auditing.privacy.memorisation import fourth_cycles
from luteal.auditing.privacy.people import find_groups
from luteal.auditing.privacy.verdict import CHECKS, judge, remarks
from luteal.cohort import Cohort, Shard
from luteal.cohort.split import split_of
from luteal.events import objective
from luteal.events.presets import PRESETS
from luteal.events.tokens import CE, CS, END, START, Timelines
from luteal.events.train import train
from luteal.io import sorter
from luteal.report.frame import render
from luteal.report.privacy_figures import privacy_figures


def rng():
    return np.random.default_rng(0)


def subset(cohort, ids, **counts):
    """The first few of these people in each part of the split."""
    ids = np.asarray(ids)
    parts = split_of(ids)
    return cohort.select(np.concatenate([ids[parts == part][:n] for part, n in counts.items()]))


@pytest.fixture(scope="module")
def population():
    return luteal.simulate(2400, seed=11)


@pytest.fixture(scope="module")
def healthy(population):
    cohort = subset(population, population.users["user_id"], train=700, validation=40, test=520)
    model = luteal.train(cohort, preset="tiny", epochs=1)
    synthetic = model.generate(500)
    return model, cohort, synthetic, assess_privacy(model, cohort, synthetic)


@pytest.fixture(scope="module")
def overfitted(population):
    """Short, detailed histories, so that they are learnt by heart in seconds."""
    logged = population.events.groupby("user_id").size()
    cycles = luteal.cycles(population).groupby("user_id").size()
    ids = logged.index[logged.between(50, 130) & cycles.reindex(logged.index).between(5, 10)]
    cohort = subset(population, ids, train=32, validation=20, test=80)
    tiny = PRESETS["tiny"]
    preset = replace(tiny, architecture=replace(tiny.architecture, context=256))
    model = train(cohort, preset, epochs=70, keep="last")
    return assess_privacy(model, cohort, model.generate(300))


def test_a_healthy_model_passes(healthy):
    _, cohort, _, privacy = healthy
    assert privacy["verdict"] == "pass", privacy["reasons"]
    assert {check["verdict"] for check in privacy["checks"]} == {"pass"}
    text = json.dumps(privacy, allow_nan=False)
    assert not any(f'"{user}"' in text for user in cohort.users["user_id"])


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: f"{check.analysis}-{check.figure}")
def test_every_check_catches_an_overfitted_model(overfitted, check):
    assert judge(check, overfitted)["verdict"] == "fail", judge(check, overfitted)["reason"]


def test_an_overfitted_model_fails_though_the_papers_attack_sees_nothing(overfitted):
    verdicts = {
        part["verdict"] for part in (overfitted, overfitted["cohort"], overfitted["weights"])
    }
    assert verdicts == {"fail"}
    assert overfitted["copies"]["members"]["copied"] > 5
    assert overfitted["copies"]["non_members"]["copied"] == 0
    assert abs(overfitted["paper_membership"]["auc"]["mean"] - 0.5) < 0.25


@pytest.mark.parametrize("kept", [1, 0.95], ids=["whole", "with entries dropped"])
def test_three_disguised_copies_fail_the_cohort(healthy, kept, monkeypatch):
    model, cohort, synthetic, _ = healthy
    monkeypatch.setattr(copies, "ROWS_AT_ONCE", 20_000)
    monkeypatch.setattr(sorter, "RUN_ROWS", 50_000)
    logged = cohort.events.groupby("user_id").size()
    stolen = subset(cohort, logged.index[logged > 120], train=3).events.sample(
        frac=kept, random_state=0
    )
    stolen = stolen.assign(
        user_id="new-" + stolen["user_id"], date=stolen["date"] + pd.Timedelta(days=400)
    )
    planted = Shard.from_events(stolen[["user_id"]].drop_duplicates(), stolen)
    shared = Cohort.collect([*synthetic.shards(), planted], "synthetic", synthetic.details)
    found = copies.find_copies(cohort, shared, model.vocabulary, 0)
    assert found["copied"] == found["members"]["copied"] == 3
    assert [finding.verdict for finding in grounds.about_synthetic(model, shared, found)] == [
        "fail"
    ]


@pytest.mark.parametrize(("alike", "copied"), [(4, 4), (5, 0)])
def test_a_history_that_five_people_have_is_nobodys_whatever_their_shards(model, alike, copied):
    log = periods(*np.cumsum(np.arange(20, 40)), days=3)
    real = Cohort.collect([shard_of({f"p{who}": log}) for who in range(alike)], "real")
    shared = Cohort.collect([shard_of({"new": [(day + 9, it) for day, it in log]})], "synthetic")
    assert copies.find_copies(real, shared, model.vocabulary, 0)["copied"] == copied


def test_what_is_shared_must_be_new_people_of_this_model_and_enough_of_them(healthy, model):
    ours, _, synthetic, _ = healthy

    def verdicts(maker, shared):
        return [found.verdict for found in grounds.about_synthetic(maker, shared, {"copied": 0})]

    assert verdicts(ours, synthetic) == []
    assert verdicts(model, synthetic) == ["inconclusive"]
    assert verdicts(ours, ours.generate(5)) == ["inconclusive"]
    for origin in ("real", "real-derived"):
        shared = Cohort.collect(synthetic.shards(), origin, synthetic.details)
        assert verdicts(ours, shared) == ["fail"]


def test_doubts_about_who_was_trained_on_are_inconclusive(healthy, population):
    model, cohort, *_ = healthy
    groups = find_groups(model, cohort, rng())

    def doubts(cohort=cohort, groups=groups, **record):
        changed = replace(model, training=model.training | record)
        found = list(grounds.about_training(changed, cohort, groups))
        assert {finding.verdict for finding in found} <= {"inconclusive"}
        return " ".join(finding.reason for finding in found)

    assert doubts() == doubts(parent={"saw_real_data": False}) == ""
    assert "adapted" in doubts(parent={"saw_real_data": True})
    assert "not the cohort" in doubts(cohort=population)
    assert "Only 499" in doubts(groups=replace(groups, non_member_count=499))
    assert "epsilon 1, delta 1e-05" in doubts(privacy={"epsilon": 1, "delta": 1e-5})


def test_a_run_cut_short_has_only_the_members_it_saw(population, monkeypatch):
    seen, pack = set(), objective.pack
    backward = objective.NextEventTask.backward

    def watched(task, network, step):
        def noting(timelines, windows, rules):
            seen.update((person, timelines[person].tobytes()) for person in windows["person"])
            return pack(timelines, windows, rules)

        with monkeypatch.context() as patch:
            patch.setattr(objective, "pack", noting)
            backward(task, network, step)

    monkeypatch.setattr(objective.NextEventTask, "backward", watched)
    monkeypatch.setattr("luteal.training.recipe.Budget.spent", lambda _, steps, __: steps / 30)
    model = luteal.train(population, preset="tiny", minutes=1, keep="last")
    groups = find_groups(model, population, rng())
    members = [groups.members[i].tobytes() for i in range(len(groups.members))]
    assert sorted(members) == sorted(history for _, history in seen)
    assert groups.members_known and groups.member_count < 0.5 * model.training["people"]["train"]
    assert mannwhitneyu(groups.members.lengths, groups.non_members.lengths).pvalue > 0.001

    (shard,), odd = population.shards(), np.arange(len(population)) % 2 == 1
    reordered = Cohort.collect([shard.keep_people(odd), shard.keep_people(~odd)], "simulated")
    assert not find_groups(model, reordered, rng()).members_known


def test_both_groups_meet_the_presets_fewest_cycles(model, simulated):
    strict = replace(model, training=model.training | {"min_cycles": 6, "kept_step": 10**6})
    groups = find_groups(strict, simulated, rng())
    assert min(groups.members.count(CE).min(), groups.non_members.count(CE).min()) >= 6


def test_a_tiny_cohort_of_periods_alone_runs_through_to_its_page():
    rows = [
        (
            f"p{i}",
            pd.Timestamp("2024-01-01") + pd.Timedelta(days=(26 + i % 7) * n),
            "period",
            "light",
        )
        for i in range(40)
        for n in range(3)
    ]
    cohort = luteal.read(pd.DataFrame(rows, columns=["user_id", "date", "category", "value"]))
    model = luteal.train(cohort, preset="tiny", epochs=2)
    privacy = assess_privacy(model, cohort, model.generate(20))
    assert privacy["verdict"] == "inconclusive"
    json.dumps(privacy, allow_nan=False)
    page = render("audit_privacy.html", privacy=privacy, privacy_figures=privacy_figures(privacy))
    assert "too few people" in page


def test_the_page_shows_every_figure_and_a_guarantee(healthy):
    privacy = healthy[3] | {"differential_privacy": {"epsilon": 8.0, "delta": 4e-6}}
    page = render("audit_privacy.html", privacy=privacy, privacy_figures=privacy_figures(privacy))
    assert page.count("<svg") == 3 and "ε = 8, δ = 4e-06" in page


def test_membership_figures_agree_with_counting():
    members, others = np.arange(100.0) + 50.5, np.arange(100.0)
    figures = measures.membership_figures(members, others, rng())
    assert figures["auc"]["value"] == pytest.approx(mannwhitneyu(members, others).statistic / 1e4)
    assert figures["tpr_at_1pct_fpr"]["value"] == np.mean(members > 98)
    tied = measures.membership_figures(np.ones(50), np.ones(50), rng())
    assert (tied["auc"]["value"], tied["tpr_at_1pct_fpr"]["value"]) == (0.5, 0)


def test_the_gap_between_rates_matches_newcombes_example():
    gap = measures.rate_gap(np.arange(70) < 56, np.arange(80) < 48)
    assert list(gap.values()) == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)


@pytest.mark.parametrize(
    ("low", "high", "verdict"), [(-2, 0, "pass"), (-1, 1, "inconclusive"), (1, 2, "fail")]
)
def test_the_whole_interval_decides(low, high, verdict):
    check = CHECKS[0]
    figure = {"value": check.limit, "low": check.limit + low, "high": check.limit + high}
    assert judge(check, {check.analysis: {check.figure: figure}})["verdict"] == verdict


def test_a_pass_that_is_surely_above_chance_says_so():
    check = next(check for check in CHECKS if check.analysis == "calibrated_loss")

    def said(auc):
        figure = {"value": auc, "low": auc - 0.03, "high": auc + 0.03}
        return list(remarks([judge(check, {check.analysis: {"auc": figure}})], "weights"))

    assert said(0.52) == []
    ((verdict, reason),) = said(0.7)
    assert verdict == "pass" and "better than chance" in reason


def test_fourth_cycles_and_overlap_by_hand():
    tokens = [START, CS, 201, CE, CS, 202, CE, CS, 203, CE, CS, 204, CE, 30, CS, 205, END]
    assert fourth_cycles(Timelines.from_tokens(np.array([tokens]))) == [[CS, 204, CE, 30]]
    scores = overlap(np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 1], bool))
    assert scores == pytest.approx({"precision": 1 / 2, "recall": 1 / 3, "f1": 0.4})
