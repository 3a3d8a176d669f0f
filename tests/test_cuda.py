"""The GPU's path against the CPU's, which the other tests check. Skipped without a GPU."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import luteal
from luteal.cohort import ragged
from luteal.events.attention import PackedAttention
from luteal.events.codec import decode, encode
from luteal.events.decoder import Decoder, for_decoding
from luteal.events.network import Network
from luteal.events.objective import NextEventTask
from luteal.events.presets import PRESETS
from luteal.events.sampler import sample
from luteal.events.tokens import PROMPT_LENGTH, START, Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.training import loop
from luteal.training.device import precision
from luteal.training.muon import Muon

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
GPU = "cuda"


@pytest.fixture(autouse=True)
def float32_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)


@pytest.fixture(scope="module")
def corpus(simulated):
    shard = next(simulated.shards())
    vocabulary = Vocabulary.fit([shard])
    return vocabulary, encode(shard, vocabulary)


@pytest.fixture(scope="module")
def trained(simulated):
    return luteal.train(simulated, preset="tiny", epochs=6, device=GPU)


def on_both(preset, vocabulary, **changes):
    """Weights that start at zero are moved off it, so that every part has a say."""
    torch.manual_seed(0)
    shape = replace(PRESETS[preset].architecture, **{"layers": 2, "dropout": 0.0, **changes})
    network = Network(shape, vocabulary)
    with torch.no_grad():
        for weight in network.parameters():
            weight.add_(0.3 * shape.width**-0.5 * torch.randn_like(weight))
    return network, copy.deepcopy(network).to(GPU)


def task_for(network, timelines):
    few = timelines.take(np.arange(10))
    return NextEventTask(timelines, few, context=network.shape.context, batch_tokens=2048, seed=0)


def gradients(task, network, step):
    network.zero_grad()
    task.backward(network, step)
    return {name: weight.grad.cpu().clone() for name, weight in network.named_parameters()}


def error(found, expected):
    return ((found.cpu() - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize(
    ("preset", "compiles"), [("tiny", False), ("small", False), ("paper", False), ("paper", True)]
)
def test_loss_and_gradients_equal_the_cpus(preset, compiles, corpus):
    vocabulary, timelines = corpus
    cpu, gpu = on_both(preset, vocabulary)
    plain, fast = task_for(cpu, timelines), task_for(gpu, timelines)
    fast.compiles = compiles
    with torch.no_grad(), precision(gpu):
        assert fast.validation_loss(gpu) == pytest.approx(plain.validation_loss(cpu), rel=2e-3)
    for step in range(24):
        found = gradients(fast, gpu, step)
        if step in (0, 22, 23):  # the last are replays of what other batches captured
            for name, expected in gradients(plain, cpu, step).items():
                assert error(found[name], expected) < 0.08, name
    assert fast._gpu_steps.graphs.captured


@pytest.mark.parametrize(("kv_heads", "size"), [(3, 64), (1, 32), (1, 16)])
def test_the_training_kernel_equals_attention_window_by_window(kv_heads, size):
    from luteal.events.gpu_steps import TiledAttention

    sizes = np.array([1, 63, 64, 65, 200, 7, 2, 110])
    positions, stops = ragged.expand(sizes)[1], np.cumsum(sizes).repeat(sizes)
    tiled = TiledAttention(*(torch.tensor(x, device=GPU).int() for x in (positions, stops)))
    torch.manual_seed(0)
    qkv, pull = (torch.randn(512, n * size).bfloat16() for n in (3 + 2 * kv_heads, 3))
    results = []
    for attention, x in ((PackedAttention(sizes.tolist()), qkv.double()), (tiled, qkv.to(GPU))):
        parts = x.requires_grad_().view(512, -1, size).split([3, kv_heads, kv_heads], 1)
        out = attention(0, *parts)
        results.append([out.detach(), *torch.autograd.grad(out, parts, pull.to(out))])
    assert all(error(found, expected) < 0.01 for expected, found in zip(*results, strict=True))


def test_a_replayed_step_equals_the_eager_one_and_draws_new_dropout(corpus):
    vocabulary, timelines = corpus
    _, network = on_both("paper", vocabulary, dropout=0.1)
    task, found = task_for(network, timelines), []
    for seed in (1, 1, 1, 2):
        torch.manual_seed(seed)
        found.append(gradients(task, network, 0)["blocks.0.qkv.weight"])
    eager, captured, replayed, other = found
    assert max(error(captured, eager), error(replayed, eager)) < 0.005 < 0.05 < error(other, eager)


def test_muon_moves_as_on_the_cpu():
    shapes, moved = [(64, 32), (32, 96), (64, 32)], []
    for device in ("cpu", GPU):
        torch.manual_seed(0)
        matrices = [torch.zeros(shape, device=device) for shape in shapes]
        muon = Muon(matrices, lr=0.1, weight_decay=0.1)
        for _ in range(4):
            for matrix in matrices:
                matrix.grad = torch.randn(matrix.shape).to(device)
            muon.step()
        moved.append(matrices)
    assert all(error(found, expected) < 0.05 for expected, found in zip(*moved, strict=True))


@pytest.mark.parametrize(("preset", "head_size"), [("small", 32), ("paper", 64), ("tiny", 4)])
def test_decoding_equals_the_cpus_and_graphs_equal_eager(preset, head_size, corpus):
    vocabulary, everyone = corpus
    cpu, gpu = (net.eval() for net in on_both(preset, vocabulary, context=160, head_size=head_size))
    people = np.flatnonzero(everyone.lengths > 400)[:3]
    which, slots, lengths = np.array([0, 1, 1, 2]), np.array([4, 0, 2, 1]), np.array([1, 120, 290])

    def chances(network, graphs=True):
        decoder = Decoder(for_decoding(network), 6)
        decoder.graphs = decoder.graphs if graphs else None
        decoder.load(everyone.take(people, lengths), which, slots)
        decoder._make_room(400)
        for ahead in range(60):  # far enough for a window to roll
            decoder.roll(np.flatnonzero(decoder.is_full()))
            yield decoder.step(slots, np.zeros(4, bool)).cpu().clone()
            following = everyone.steps[everyone.offsets[people] + lengths + ahead]
            decoder.histories[slots, decoder.lengths[slots]] = following[which]
            decoder.lengths[slots] += 1

    with torch.inference_mode():
        expected = torch.cat([*chances(cpu)])
        with precision(gpu):
            replayed, eager = (torch.cat([*chances(gpu, graphs)]) for graphs in (True, False))
    assert (replayed - expected).abs().sum(1).max() < 0.05
    assert (replayed - eager).abs().sum(1).max() < 0.02


def test_timelines_are_valid_and_a_seed_repeats_them(trained):
    prompts = Timelines.from_tokens(np.full((600, 1), START))
    drawn, again = (
        sample(trained.network, prompts, np.random.default_rng(0), slots=100) for _ in "12"
    )
    assert drawn.steps.tobytes() == again.steps.tobytes()
    users = pd.DataFrame({"user_id": [str(i) for i in range(600)]})
    log = decode(drawn, trained.vocabulary, users, np.zeros(600, int))
    encoded = encode(log, trained.vocabulary)
    for person in range(600):
        assert encoded[person][PROMPT_LENGTH:].tolist() == drawn[person][PROMPT_LENGTH:].tolist()


def test_a_model_trained_there_means_the_same_on_a_cpu(trained, simulated, tmp_path):
    trained.save(tmp_path / "model")
    here = luteal.load(tmp_path / "model", device="cpu")
    assert trained.training["validation_loss"] < 0.6 * trained.training["curve"][0][2]
    for verb in (luteal.embed, luteal.forecast):
        found, expected = (verb(simulated, model, today="last") for model in (trained, here))
        pd.testing.assert_frame_equal(found, expected, atol=1e-3, rtol=0)
    ours, theirs = (luteal.cycles(it.generate(500))["length"] for it in (trained, here))
    assert ours.median() == pytest.approx(theirs.median(), abs=1)


def test_a_stored_model_gives_what_it_gave():
    stored = Path(__file__).parent / "stored/v1"
    model, cohort = luteal.load(stored / "model", device=GPU), luteal.read(stored / "cohort")
    expected = pd.read_parquet(stored / "embeddings.parquet")
    found = luteal.embed(cohort, model, today="last")
    pd.testing.assert_frame_equal(found, expected, atol=1e-3, rtol=0)
    assert model.generate(5).event_count > 0


def test_the_starter_adapts_and_continues_people(simulated):
    adapted = luteal.train(simulated, epochs=2, device=GPU)
    assert adapted.network.device.type == GPU
    assert adapted.training["validation_loss"] < adapted.training["curve"][0][2]
    futures = adapted.continue_from(simulated, rollouts=2)
    assert len(futures) == 2 * (600 - futures.details["generation"]["people_left_out"]) > 600


def test_a_killed_run_resumes(trained, simulated, tmp_path, monkeypatch):
    steps, step = [], loop._Run.step

    def killed_once(run):
        steps.append(run.history.steps)
        if len(steps) == 30:
            raise KeyboardInterrupt
        step(run)

    monkeypatch.setattr(loop._Run, "step", killed_once)
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "CHECKPOINT_TIME_SHARE", 1e9)
    options = {"preset": "tiny", "epochs": 6, "device": GPU, "out": tmp_path / "model"}
    with pytest.raises(KeyboardInterrupt):
        luteal.train(simulated, **options)
    resumed = luteal.train(simulated, **options).training
    assert steps[29:31] == [29, 29]
    assert resumed["validation_loss"] == pytest.approx(
        trained.training["validation_loss"], abs=0.01
    )


@pytest.mark.parametrize(
    "preset", ["default", "lstm", "transformer", "conv-lstm", "conv-transformer"]
)
def test_a_fertility_model_trains_here_and_agrees_with_a_processor(preset, tmp_path):
    cohort = luteal.simulate(40, sensor="basal", seed=4)
    luteal.fertility.train(cohort, preset=preset, minutes=0.02, device="cuda", out=tmp_path / "m")
    one = cohort.select(cohort.users["user_id"][:1])
    here, there = (
        luteal.fertility.predict(one, luteal.fertility.load(tmp_path / "m", device=device))
        for device in ("cuda", "cpu")
    )
    assert (here["fertility"] - there["fertility"]).abs().max() < 0.01
