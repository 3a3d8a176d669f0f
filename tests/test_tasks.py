from dataclasses import replace

import numpy as np
import pytest
from logs import periods, shard_of
from sklearn import metrics as reference

import luteal
from luteal.evaluation.tasks import baselines, probes
from luteal.evaluation.tasks.benchmark import STRATEGIES, benchmark
from luteal.evaluation.tasks.fine_tuning import fine_tuned
from luteal.evaluation.tasks.histories import Histories, Problem, outcomes
from luteal.evaluation.tasks.metrics import metrics
from luteal.evaluation.tasks.plan import Plan
from luteal.evaluation.tasks.standard import TASKS
from luteal.evaluation.tasks.task import CycleLogs
from luteal.evaluation.tasks.zero_shot import ZeroShot
from luteal.events.model import EventModel
from luteal.events.network import Network
from luteal.events.presets import PRESETS

FLOW, CRAMPS, *_, LENGTH, _ = TASKS
NAN = np.nan


def test_the_six_labels_by_hand():
    log = [
        *[(-3, "emotion:sad"), (0, "period:light"), (0, "period:heavy"), (1, "period:light")],
        *[(1, "pain:cramps"), (2, "period:spotting"), (5, "emotion:happy"), (9, "emotion:sad")],
        *[(28, "period:light"), (28, "emotion:sad"), (29, "pain:cramps")],
        *[(59, "period:unspecified"), (59, "period:spotting")],
        *periods(85, 120),
    ]
    logs = CycleLogs(shard_of({"her": log}, [("her", 90, 91, "hidden")]))
    expected = [[2, 0, NAN], [1, 0, 0], [1, 0, 0], [0, 1, 0], [28, 31, 26], [5, 0, NAN]]
    for task, labels in zip(TASKS, expected, strict=True):
        np.testing.assert_array_equal(task.labels(logs), [*labels, NAN, NAN], task.name)


def test_the_bottom_of_a_scale_is_no_cramp_and_an_unknown_period_gives_no_label():
    logs = {"her": [*periods(0, 28, 56, days=1), (0, "cramps:1"), (28, "cramps:4")]}
    np.testing.assert_array_equal(CRAMPS.labels(CycleLogs(shard_of(logs))), [0, 1, NAN])
    assert np.isnan(CRAMPS.labels(CycleLogs(shard_of(logs, period_length_known=False)))).all()


def test_horizons_stay_within_her_own_cycles(model):
    shard = shard_of(
        {"a": periods(0, 28, 56, 86, 117), "b": periods(0, 30), "c": periods(0, 25, 50, 77)}
    )
    logs, histories = CycleLogs(shard), Histories.after(2, shard, model)
    found = [
        outcomes(logs.length, logs.cycles, histories.person, histories.start, horizon)
        for horizon in (1, 2, 4)
    ]
    np.testing.assert_array_equal(found, [[30, 27], [31, NAN], [NAN, NAN]])


def paper_like(model):
    shape = replace(PRESETS["paper"].architecture, layers=1, width=24, mlp_width=24)
    network = Network(shape, replace(model.vocabulary, lifetime_flag=True))
    return EventModel(network.eval(), model.training)


@pytest.mark.parametrize("kind", [lambda model: model, paper_like])
def test_changing_the_future_changes_no_answer(model, kind):
    model = kind(model)

    def answers(changed):
        logs, spans = {}, []
        for index in range(24):
            who, start = f"p{index}", 54 + index % 7
            logs[who] = [*periods(0, 27), (index, "pain:cramps"), (start - 1, "emotion:sad")]
            if changed:
                logs[who] += [(start, "period:heavy"), (start, "pill:taken"), (start, "a:b")]
                logs[who] += [(start, "emotion:sad"), *periods(start + 40, start + 70)]
                spans += [(who, start, None, "hormonal"), (who, start, start + 9, "hidden")]
            else:
                logs[who] += periods(start, start + 25)
        histories = Histories.after(2, shard_of(logs, spans), model)
        train, test = np.arange(20), np.arange(20, 24)
        zero_shot = ZeroShot(histories, test, [FLOW, LENGTH], [1], rollouts=2, seed=0)
        found = [
            histories.prompts.steps.tolist(),
            histories.handmade,
            histories.past(LENGTH).profile,
        ]
        for task, labels in ((FLOW, train % 3.0), (LENGTH, 25.0 + train)):
            problem = Problem(task, histories, 1, train, labels, test, 0)
            found += [ask(problem) for ask in (*STRATEGIES.values(), fine_tuned, zero_shot)]
        return found

    np.testing.assert_equal(answers(changed=True), answers(changed=False))


@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_metrics_agree_with_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    labels, weights = rng.integers(classes, size=80), rng.integers(3, size=80).astype(float)
    chances = rng.integers(1, 4, (80, classes)) + np.eye(classes)[labels]
    chances /= chances.sum(1, keepdims=True)
    scores, guesses = chances[:, 1] if classes == 2 else chances, chances.argmax(1)
    expected = {
        "auc": reference.roc_auc_score(labels, scores, sample_weight=weights, multi_class="ovr"),
        "macro_f1": reference.f1_score(labels, guesses, sample_weight=weights, average="macro"),
        "micro_f1": reference.f1_score(labels, guesses, sample_weight=weights, average="micro"),
    }
    found = metrics(labels, np.zeros(80), chances, weights[None])
    assert {name: value[0] for name, value in found.items()} == pytest.approx(expected)


def test_targets_are_logged_and_capped():
    target = probes.LogTarget.of(np.arange(101.0))
    assert target.encode(np.array([0, 9, 400])) == pytest.approx(np.log([1, 10, 96]))
    assert target.decode(np.array([-5, np.log(10), 900])) == pytest.approx([0, 9, 95])


def test_her_own_statistics_by_hand(model):
    histories = Histories.after(5, shard_of({"her": periods(0, 26, 52, 82, 115, 155)}), model)
    problem = Problem(LENGTH, histories, 1, np.arange(0), np.array([20.0, 21, 50]), np.arange(1), 0)
    names = ("constant", "her_mean", "her_median", "her_commonest")
    assert [getattr(baselines, name)(problem)[0] for name in names] == [21, 31, 30, 26]


def test_fine_tuning_leaves_the_model_as_it_was(model, simulated):
    before = [weight.clone() for weight in model.network.parameters()]
    histories, rows = Histories.after(1, next(simulated.shards()), model), np.arange(40)
    fine_tuned(Problem(CRAMPS, histories, 1, rows, rows % 2.0, rows, 0))
    assert all(map(lambda a, b: a.equal(b), before, model.network.parameters()))


def test_a_large_cohort_is_split_once_and_every_strategy_learns_a_habit(model):
    """Half of these people have cramps in every period, and the rest in none."""
    logs = {
        f"p{index}": [
            *periods(0, 28, 56, 84, days=1),
            *((day, "pain:cramps") for day in (0, 28, 56) if index % 2),
        ]
        for index in range(1000)
    }
    cohort = luteal.Cohort.collect([shard_of(logs)], "real")
    plan = Plan(main=Plan().main._replace(labels=100), sizes=(900, 2000), repeats=2, rollouts=8)
    table, skipped, cross_validated = benchmark(model, cohort, logs, [FLOW, CRAMPS], plan)
    assert not cross_validated and list(skipped) == [FLOW.name]
    tested = table["people_tested"].iloc[0]
    assert 160 < tested < 240 and set(table["labels_used"]) == {100, 1000 - tested}
    assert set(table["labels"]) == {100, 900}
    auc = table.query("metric == 'auc' and labels == 100").set_index("strategy")["value"]
    assert auc.pop("constant") == 0.5 and auc.pop("zero-shot") > 0.7
    assert len(auc) == 6 and (auc == 1).all()


@pytest.mark.parametrize(
    "task",
    [
        luteal.Task("too few", lambda cycles: cycles.length[:1]),
        luteal.Task("negative", lambda cycles: -cycles.length),
        luteal.Task("no such class", lambda cycles: cycles.length, ("no", "yes")),
    ],
)
def test_a_badly_written_task_is_named(task):
    with pytest.raises(luteal.LutealError, match=task.name):
        task.labels(CycleLogs(shard_of({"her": periods(0, 28, 56)})))
