import json
import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import torch
from opacus.accountants import PRVAccountant
from scipy import stats

import luteal
from luteal.cohort import Cohort
from luteal.cohort.schema import UNSPECIFIED_FLOW, Item
from luteal.events import private_train, private_vocabulary
from luteal.events.corpus import people_in, tokenise
from luteal.events.private_objective import CLIP, PrivateTask
from luteal.events.private_plan import default_delta
from luteal.events.store import store
from luteal.training import entropy, loop, private_gradient
from luteal.training.accounting import Accountant
from luteal.training.private_gradient import private_backward


@pytest.fixture(scope="module")
def few(simulated):
    return simulated.select(simulated.users["user_id"][:150])


@pytest.fixture(scope="module")
def private(few, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private") / "model"
    return luteal.train(few, epsilon=8, epochs=1, out=folder), folder


def relabelled(cohort, origin):
    return Cohort.collect(cohort.shards(), origin)


def test_system_noise_is_standard_normal():
    assert stats.kstest(entropy.normal(50_000), "norm").pvalue > 1e-6


@pytest.mark.filterwarnings("ignore:::opacus.*")
@pytest.mark.parametrize("epsilon", [1, 8])
def test_another_accountant_finds_the_budget_kept_and_not_wasted(epsilon):
    accountant = Accountant.open(epsilon, 5e-6)
    accountant.spend_share(0.2)
    accountant.spend_rest(0.01, 200, 2e-6)
    other = PRVAccountant()
    other.history = accountant.releases
    assert 0.6 * epsilon < other.get_epsilon(2e-6, eps_error=0.02) <= epsilon


def test_each_person_is_clipped_alone(monkeypatch):
    monkeypatch.setattr(private_gradient, "HELD_NUMBERS", 4)
    layer = torch.nn.Linear(2, 1, bias=False)
    people = torch.tensor([[30.0, 40.0], [0.1, 0.0], [0.0, -7.0], [math.nan, 0.0]])
    private_backward(layer, (layer(x).sum() for x in people), clip=1, noise=0, expected=10)
    assert layer.weight.grad[0].tolist() == pytest.approx([0.07, -0.02], abs=1e-6)


def test_an_empty_batch_gets_the_stated_noise_whatever_the_seed():
    layer, draws = torch.nn.Linear(200, 200), []
    for _ in range(2):
        torch.manual_seed(0)
        private_backward(layer, [], clip=0.5, noise=3, expected=10)
        draws.append(layer.weight.grad)
    assert draws[0].std().item() == pytest.approx(0.15, rel=0.03)
    assert not torch.equal(*draws)


def test_one_more_person_moves_the_sum_by_at_most_the_clip(model, simulated):
    network = luteal.load(model).network
    people = store(tokenise(people_in(simulated, "train", 0), model.vocabulary))
    short, longest = np.flatnonzero(people.lengths < 100)[:3], people.lengths.argmax()

    def total(chosen):
        task = PrivateTask(
            training=people.take(chosen), sample_rate=1, expected_batch=1, noise_multiplier=0
        )
        task.backward(network, 0)
        gradient = torch.cat([weight.grad.flatten() for weight in network.parameters()])
        network.zero_grad()
        return gradient

    assert (total(np.append(short, longest)) - total(short)).norm() == pytest.approx(CLIP, rel=1e-3)


def test_people_are_sampled_independently(model, simulated, monkeypatch):
    people, sizes = store(tokenise(people_in(simulated, "train", 0), model.vocabulary)), []
    monkeypatch.setattr(PrivateTask, "losses", lambda _, __, some: sizes.append(len(some)) or [])
    task = PrivateTask(training=people, sample_rate=0.1, expected_batch=1, noise_multiplier=1)
    for _ in range(400):
        task.backward(torch.nn.Linear(1, 1), 0)
    assert np.mean(sizes) == pytest.approx(0.1 * len(people), rel=0.06)
    assert np.var(sizes) == pytest.approx(0.09 * len(people), rel=0.45)


def test_a_vote_has_length_one_however_many_words():
    totals = private_vocabulary.votes([(0, word) for word in range(500)] + [(1, "a"), (1, "b")])
    assert totals["a"] == pytest.approx(0.5**0.5)
    assert sum(vote**2 for vote in totals.values()) == pytest.approx(2)
    assert len(totals) == private_vocabulary.MOST_WORDS + 2


def test_words_near_the_bar_are_elected_by_chance_and_lone_ones_never():
    bar = 4 + 10 * stats.norm.isf(1e-8)
    totals = Counter(dict.fromkeys(range(2000), bar) | dict.fromkeys(range(-2000, 0), 1))
    elected = private_vocabulary.elect(totals, 10, 1e-6)
    assert min(elected) >= 0 and 850 < len(elected) < 1150


def test_a_studys_own_words_are_kept_but_not_rare_or_free_ones():
    rows = [(f"p{i}", "2024-01-01", "tension", "4") for i in range(200)]
    rows += [(f"p{i}", "2024-01-01", "notes", "hello") for i in range(200)]
    rows += [("p0", "2024-01-01", "period", "heavy"), ("p0", "2024-01-02", "diagnosis", "rare")]
    cohort = luteal.read(pd.DataFrame(rows, columns=["user_id", "date", "category", "value"]))
    vocabulary = private_vocabulary.select_vocabulary(
        cohort.shards(), prompt_noise=3, item_noise=3, delta=1e-8, lifetime_flag=False
    )
    assert vocabulary.items == (UNSPECIFIED_FLOW, Item("tension", "4"))
    assert vocabulary.prompt["year"] == ["unknown", "2024"]


@pytest.mark.parametrize(("people", "delta"), [(100, 1e-5), (20_000, 5e-6), (1_300_000, 7e-8)])
def test_default_delta(people, delta):
    assert default_delta(people) == delta


def test_the_folder_states_its_guarantee_and_nothing_exact(private, few):
    model, folder = private
    text = (folder / "config.json").read_text()
    record = json.loads(text)["training"]
    assert (record["privacy"]["epsilon"], record["privacy"]["delta"]) == (8, 1e-5)
    assert "epsilon 8 and delta 1e-05" in luteal.load(folder).summary()
    assert few.digest not in text
    assert not {"people", "batches", "curve", "seconds", "validation_loss"} & set(record)
    run = record["privacy"]["this_run"]
    assert run["noised_people"] % 10 == 0
    assert run["sample_rate"] == run["expected_batch"] / run["noised_people"]
    assert run["releases"][-1] == [run["noise_multiplier"], run["sample_rate"], record["kept_step"]]
    assert [path.name for path in folder.parent.iterdir()] == ["model"]
    assert len(model.generate(5)) == 5


def test_a_resumed_run_takes_no_step_twice_and_draws_no_second_plan(few, tmp_path, monkeypatch):
    steps, plans = [], []
    backward, make_plan = PrivateTask.backward, private_train.make_plan

    def killed_once(task, network, step):
        steps.append(step)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        backward(task, network, step)

    def counted(*arguments, **options):
        plans.append(options)
        return make_plan(*arguments, **options)

    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_TIME_SHARE", 1e9)
    monkeypatch.setattr(PrivateTask, "backward", killed_once)
    monkeypatch.setattr(private_train, "make_plan", counted)
    with pytest.raises(KeyboardInterrupt):
        luteal.train(few, epsilon=4, epochs=1, out=tmp_path / "model")
    model = luteal.train(few, epsilon=4, epochs=1, out=tmp_path / "model")
    assert len(plans) == 1
    assert steps[:3] + steps[4:] == list(range(model.training["steps"]))


def test_budgets_add_up_through_a_private_parent(private, few):
    child = luteal.train(few, parent=private[0], epsilon=1, delta=1e-6, minutes=0.005)
    assert child.training["privacy"]["epsilon"] == 9
    assert child.training["privacy"]["delta"] == pytest.approx(1.1e-5)
    assert "privacy" not in luteal.train(few, parent=private[0], minutes=0.001).training


def test_only_a_simulated_parent_is_free(model, simulated, few):
    real = relabelled(few, "real")
    adapted = luteal.train(real, parent=model, epsilon=2, minutes=0.005)
    assert adapted.training["privacy"]["epsilon"] == 2
    for origin in ("real", "synthetic"):
        parent = luteal.train(relabelled(few, origin), minutes=0.001)
        grandchild = luteal.train(simulated, parent=parent, minutes=0.001)
        for start in (parent, grandchild):
            with pytest.raises(luteal.LutealError, match="no guarantee"):
                luteal.train(real, parent=start, epsilon=2)
    with pytest.raises(luteal.LutealError, match="no guarantee"):
        luteal.train(simulated, parent=model, epsilon=2)


@pytest.mark.parametrize(
    "options",
    [{"epsilon": value} for value in (0, -1, math.nan, math.inf, 1e-9)]
    + [{"delta": 1e-6}, {"epsilon": 1, "delta": 0}, {"epsilon": 1, "delta": 1}],
)
def test_bad_budgets_are_refused(few, options):
    with pytest.raises(luteal.LutealError, match=r"epsilon|delta"):
        luteal.train(few, **options)


def test_continuations_are_refused(few):
    with pytest.raises(luteal.LutealError, match="one person many times"):
        luteal.train(relabelled(few, "real-derived"), epsilon=1)


def test_opacus_leaves_the_programs_logging_alone():
    code = "import logging, luteal.training.opacus_parts; assert not logging.root.handlers"
    subprocess.run([sys.executable, "-c", code], check=True)
