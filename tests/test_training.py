import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from logs import cohort_of, periods

import luteal
from luteal.cohort.split import FOLDS, split_of
from luteal.events import train as training
from luteal.events.adapt import adapt
from luteal.events.presets import PRESETS
from luteal.training import loop
from luteal.training.muon import orthogonalise
from luteal.training.recipe import Recipe


@pytest.fixture(scope="module")
def few():
    return luteal.simulate(60, seed=3)


def same_weights(one, other):
    weights = other.network.state_dict()
    return all(
        torch.equal(value, weights[name]) for name, value in one.network.state_dict().items()
    )


def test_the_split_is_60_10_30_and_folds_test_everyone():
    ids = [str(number) for number in range(20_000)]
    shares = pd.Series(split_of(ids)).value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({"train": 0.6, "validation": 0.1, "test": 0.3}, abs=0.01)
    assert np.any([split_of(ids, fold) == "test" for fold in range(FOLDS)], axis=0).all()


def test_test_people_change_nothing(few):
    ids = few.users["user_id"]
    without = few.select(ids[split_of(ids) != "test"])
    assert same_weights(*(luteal.train(c, preset="tiny", epochs=1) for c in (few, without)))


def test_a_small_cohort_is_stopped_before_it_is_memorised(few):
    record = luteal.train(few, preset="tiny", epochs=200).training
    losses = [loss for _, _, loss in record["curve"]]
    assert record["epochs"] < 50
    assert record["validation_loss"] == min(losses) < losses[-1] < losses[0]


def test_a_killed_run_resumes_to_the_same_weights(few, tmp_path, monkeypatch, caplog):
    whole = luteal.train(few, preset="tiny", epochs=2)
    steps, step = [], loop._Run.step

    def killed_once(run):
        steps.append(run.history.steps)
        if len(steps) == 15:
            raise KeyboardInterrupt
        step(run)

    monkeypatch.setattr(loop._Run, "step", killed_once)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_TIME_SHARE", 1e9)
    with pytest.raises(KeyboardInterrupt):
        luteal.train(few, preset="tiny", epochs=2, out=tmp_path / "model")
    [checkpoint] = tmp_path.iterdir()
    assert checkpoint.stat().st_mode & 0o077 == 0
    assert f"resumes from {checkpoint}" in caplog.text
    resumed = luteal.train(few, preset="tiny", epochs=2, out=tmp_path / "model")
    assert steps[14:16] == [14, 14]
    assert same_weights(resumed, whole)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_minutes_end_a_run(simulated):
    assert luteal.train(simulated, preset="tiny", minutes=0.01, epochs=99).training["epochs"] < 9


def test_a_model_folder_opens_unchanged_and_names_nobody(model, simulated, tmp_path):
    model.save(tmp_path / "model")
    opened = luteal.load(tmp_path / "model")
    assert same_weights(opened, model)
    assert opened.vocabulary == model.vocabulary
    text = (tmp_path / "model/config.json").read_text()
    assert {"format_version", "kind", "layers", "width", "heads"} <= set(json.loads(text))
    assert not any(who in text for who in simulated.users["user_id"])
    (tmp_path / "model/model.safetensors").write_bytes(b"cut short")
    with pytest.raises(luteal.LutealError, match="not a whole Luteal model"):
        luteal.load(tmp_path / "model")


def test_an_adapted_model_speaks_its_own_cohorts_vocabulary(model, tmp_path):
    rng = np.random.default_rng(0)
    starts = {f"p{i}": np.cumsum(rng.integers(26, 31, 6)) for i in range(60)}
    cohort = cohort_of(
        {
            who: [*periods(*days), *((d, "migraine:aura") for d in days)]
            for who, days in starts.items()
        }
    )
    adapted = luteal.train(cohort, parent=model, epochs=2, out=tmp_path / "model")
    assert set(adapted.generate(30).events["category"]) == {"period", "migraine"}
    assert (tmp_path / "model").stat().st_mode & 0o077 == 0

    carried = adapt(model.network, adapted.vocabulary)
    for name in ("period:medium", "D27"):
        old, new = (m.vocabulary.names.index(name) for m in (model, adapted))
        assert torch.equal(carried.tokens.weight[new], model.network.tokens.weight[old])


def test_the_paper_recipe_takes_five_epochs_of_people_with_three_cycles():
    logs = {f"p{i}": periods(*range(0, 28 * (3 + i % 2), 28)) for i in range(80)}
    paper = PRESETS["paper"]
    shape = replace(paper.architecture, layers=1, width=24, head_size=2, mlp_width=32)
    model = training.train(cohort_of(logs), replace(paper, architecture=shape))
    assert model.training["epochs"] == 5
    assert model.training["people"]["train"] == (split_of(list(logs)[1::2]) == "train").sum()
    assert model.generate(5).event_count > 0


def test_one_cycle_follows_pytorchs():
    steps, recipe = 2000, Recipe(learning_rate=1, schedule="one-cycle")
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    theirs = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=1, total_steps=steps)
    for step in range(steps):
        # Theirs peaks and ends one step sooner.
        assert recipe.rate(step, step / steps) == pytest.approx(theirs.get_last_lr()[0], abs=2e-3)
        optimizer.step()
        theirs.step()


def test_orthogonalising_keeps_the_singular_vectors():
    matrix = torch.randn(40, 16, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalise(matrix[None])[0].float() @ right.T
    torch.testing.assert_close(core, torch.eye(16), atol=0.35, rtol=0)
