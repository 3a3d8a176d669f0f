import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from logs import cohort_of, periods
from torch.nn import functional

import luteal
from luteal.cohort import Cohort
from luteal.cohort.readings import SENSORS
from luteal.cohort.split import TRAIN, split_of
from luteal.cycle import find_cycles
from luteal.errors import LutealError
from luteal.ovulation.days import find_days
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.presets import THESIS_PRESETS, settings_for
from luteal.ovulation.thesis import batches
from luteal.ovulation.thesis.architectures import Attentive, Downsampler
from luteal.ovulation.train import lessons_of
from luteal.training import distributed

SMALL = {"width": 8, "window": 10}


def first_days(shard, count):
    return shard.as_of(shard.first_day + count)


def shortened(cohort, count):
    return Cohort.collect([first_days(shard, count) for shard in cohort.shards()], cohort.origin)


@pytest.fixture(scope="module")
def basal():
    return shortened(luteal.simulate(60, sensor="basal", seed=1), 300)


@pytest.fixture(scope="module")
def lessons(basal):
    return list(lessons_of(basal.select(basal.users["user_id"][:8]).shards(), "labels"))


@pytest.fixture(scope="module")
def trained(basal):
    return luteal.fertility.train(basal, preset="lstm", resolution=1, width=24, epochs=2)


def prepared(preset, lessons, **changes):
    torch.manual_seed(0)
    network = settings_for(preset, **SMALL | changes).build()
    return network, network.course(lessons, lessons, 0, None)


def estimates(network, shard, last):
    cycles = find_cycles(shard)
    return np.array(network.estimate(shard, cycles, find_days(shard, cycles, last))).T


@pytest.mark.parametrize(
    ("preset", "sensor"), [*zip(THESIS_PRESETS, SENSORS[::-1], strict=True), ("lstm", "core")]
)
def test_nothing_after_nine_changes_that_day_or_an_earlier_one(preset, sensor, lessons):
    shard = first_days(next(luteal.simulate(1, sensor=sensor, seed=4).shards()), 100)
    network, _ = prepared(preset, lessons)
    whole = estimates(network, shard, shard.last_entry)
    assert np.isfinite(whole).all()
    starts = find_cycles(shard).start
    for today in (starts[0] + 1, starts[1] - 1, starts[1], starts[1] + 16):
        known = shard.as_of(np.array([today]))
        in_time = known.readings.second <= 86_400 * int(today) + 9 * 3600
        known = replace(known, readings=known.readings.keep(in_time))
        early = estimates(network, known, np.array([today + 6]))
        count = today - starts[0] + 1
        np.testing.assert_allclose(early[:count], whole[:count], atol=1e-6)
        assert np.abs(early - whole[: len(early)]).max() > 1e-5  # later days do notice


def test_it_learns_the_fertile_days_and_when_ovulation_is_over(trained):
    others = luteal.simulate(12, sensor="basal", seed=2)
    table = luteal.fertility.predict(others, trained).dropna()
    truth = others.truth[["user_id", "start", "ovulation"]].sort_values("start")
    table = pd.merge_asof(
        table.sort_values("date"), truth, left_on="date", right_on="start", by="user_id"
    ).dropna()
    until = (table["ovulation"] - table["date"]).dt.days
    fertile = until.between(0, 5)
    assert table["p_fertile"][fertile].mean() > 2 * table["p_fertile"][~fertile].mean()
    assert table["p_fertile"].mean() == pytest.approx(fertile.mean(), abs=0.06)
    assert ((table["ovulation_over"] > 0.5) == (until <= 0)).mean() > 0.8


def test_scalers_come_from_training_people_and_survive_adapting(basal, trained):
    ages = basal.users["age"].where(split_of(basal.users["user_id"]) == TRAIN, 1000)
    [shard] = basal.shards()
    altered = Cohort.collect([replace(shard, users=shard.users.assign(age=ages))], "simulated")
    again = luteal.fertility.train(altered, preset="lstm", resolution=1, minutes=1e-6, **SMALL)
    adapted = luteal.fertility.train(shortened(basal, 150), parent=trained, minutes=1e-6)
    for model in (again, adapted):
        torch.testing.assert_close(
            model.network.inputs.state_dict(), trained.network.inputs.state_dict()
        )


@pytest.mark.parametrize("preset", THESIS_PRESETS)
def test_a_stored_model_rebuilds_and_needs_no_readings(preset, lessons, tmp_path):
    changes = {"features": ["temperature", "static"], "offset": 3, "curve": "wilcox-clinical"}
    network, _ = prepared(preset, lessons, resolution=12, layers=2, **changes)
    model = FertilityModel(network, {"saw_real_data": False})
    model.save(tmp_path / "model")
    assert luteal.fertility.load(tmp_path / "model").network.settings == network.settings
    people = cohort_of({"a": periods(0, 28), "no period": [(3, "pain:cramps")]})
    table = luteal.fertility.predict(people, tmp_path / "model", ahead=5)
    pd.testing.assert_frame_equal(table, luteal.fertility.predict(people, model, ahead=5))
    assert table["fertility"].between(0, 0.29).sum() == 31 + 5
    assert len(luteal.fertility.predict(people.select(["no period"]), model)) == 1


def test_a_damaged_config_is_one_line(trained, tmp_path):
    trained.save(tmp_path / "model")
    path = tmp_path / "model" / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"width": 10**9}))
    with pytest.raises(LutealError, match="width is 1000000000"):
        luteal.fertility.load(tmp_path / "model")


def test_the_gradient_is_the_same_in_pieces_and_between_processes(lessons, monkeypatch):
    network, (task, *_) = prepared("lstm", lessons, batch_size=21, hidden_share=0.5)

    def gradient():
        network.zero_grad()
        task.backward(network, 3)
        return torch.cat([weight.grad.flatten() for weight in network.parameters()])

    whole, task.at_once = gradient(), 4
    torch.testing.assert_close(gradient(), whole)
    monkeypatch.setattr(distributed, "world_size", lambda: 2)
    shares = []
    for rank in (0, 1):
        monkeypatch.setattr(distributed, "rank", lambda rank=rank: rank)
        shares.append(gradient())
    assert not torch.allclose(*shares)
    torch.testing.assert_close(sum(shares) / 2, whole)


def test_the_recipe_is_the_thesis_s(lessons):
    _, small = prepared("lstm", lessons, batch_size=16)
    _, large = prepared("lstm", lessons, batch_size=32)
    assert large.recipe.learning_rate == 2 * small.recipe.learning_rate
    assert (small.recipe.schedule, small.epochs) == ("one-cycle", 30)
    store = small.task.training
    assert store.rows["earlier_days"][store.scored].min() == 3


def test_the_batch_fits_memory_the_machine_and_the_cohort():
    weight = torch.ones(1, requires_grad=True)
    cpu, gpu = torch.device("cpu"), torch.device("cuda")
    megabyte_each = batches.windows_that_fit(lambda n: weight * torch.ones(n, 1 << 18), cpu)
    assert megabyte_each == batches.CPU_BYTES >> 20
    assert batches.batch_size(2048, 10**6, gpu) == 2048
    assert batches.batch_size(256, 10**6, gpu) == 256
    assert batches.batch_size(2048, 10**6, cpu) < 2048
    assert batches.batch_size(2048, 7000, gpu) == 64


def test_downsampling_is_convolution_then_adaptive_pooling():
    torch.manual_seed(0)
    downsampler, steps = Downsampler(5), torch.randn(2, 288, 5)
    expected = steps.transpose(1, 2)
    for kernel, bias, size in zip(downsampler.kernels, downsampler.biases, (96, 48), strict=True):
        kernel.data.normal_(), bias.data.normal_()
        convolved = functional.conv1d(functional.pad(expected, (2, 0)), kernel, bias)
        expected = functional.adaptive_avg_pool1d(convolved, size)
    torch.testing.assert_close(downsampler(steps), expected.transpose(1, 2))


def test_the_transformer_ignores_padding():
    encoder = Attentive(3, settings_for("transformer", window=10, resolution=1)).eval()
    steps, real = torch.randn(1, 10, 3), torch.arange(10)[None] >= 6
    torch.testing.assert_close(encoder(steps, real), encoder(steps * real[..., None], real))


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("default", {"width": "wide"}, "width is 'wide'; give a whole number from 2 to 1024"),
        ("default", {"layers": True}, "layers is True"),
        ("default", {"learning_rate": float("nan")}, "learning_rate is nan"),
        ("default", {"batch_size": None}, "batch_size is None"),
        ("default", {"window": 20}, "default has no setting 'window'"),
        ("default", {"curve": ["a"]}, "give a name"),
        ("lstm", {"heads": 2}, "lstm has no setting 'heads'"),
        ("lstm", {"window": 20.5}, "whole number from 10 to 160"),
        ("lstm", {"resolution": 5}, "give one of 1, 2, 3, 4, 6"),
        ("lstm", {"aggregation": "sum"}, "no aggregation 'sum'"),
        ("lstm", {"features": []}, "one or more names"),
        ("lstm", {"features": "static,mood"}, "no feature 'mood'"),
        ("conv-lstm", {"resolution": 4}, "give one of 6, 12"),
        ("transformer", {"heads": 0}, "heads is 0"),
        ("transformer", {"width": 30, "heads": 4}, "multiple of heads"),
    ],
)
def test_a_bad_setting_is_refused(preset, changes, message):
    with pytest.raises(LutealError, match=message):
        settings_for(preset, **changes)
