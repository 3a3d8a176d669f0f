from types import SimpleNamespace

import numpy as np
import pytest
import torch
from logs import periods, shard_of
from scipy import stats

from luteal.events import pace
from luteal.events.attention import PackedAttention
from luteal.events.codec import encode
from luteal.events.cycle_head import CycleLength
from luteal.events.loss import summed, surprises
from luteal.events.machine import NEVER, TYPICAL, UNSCORED
from luteal.events.network import Network
from luteal.events.objective import losses
from luteal.events.presets import PRESETS
from luteal.events.tokens import END, PROMPT_LENGTH, RESUME, START
from luteal.events.windows import all_windows, pack
from luteal.training.device import to_device
from luteal.training.recipe import Budget


def whole(timelines, model, context=1024):
    return pack(timelines, all_windows(timelines.lengths - 1, context), model.network.rules)


@pytest.fixture(scope="module")
def timelines(simulated, model):
    return encode(next(simulated.shards()), model.vocabulary)


def test_the_paper_preset_has_the_parameters_of_gpt2(model):
    with torch.device("meta"):
        network = Network(PRESETS["paper"].architecture, model.vocabulary)
    gpt2_small, gpt2_words = 124_439_808, 50_257
    size = sum(parameter.numel() for parameter in network.parameters())
    assert size == gpt2_small - (gpt2_words - len(model.vocabulary)) * 768


def test_nobody_attends_to_anyone_else(model, timelines):
    def loss_of(people):
        return losses(
            model.network, whole(timelines.take(np.array(people)), model, 128), masked=True
        )[0]

    alone = loss_of([2])
    torch.testing.assert_close(loss_of([0, 1, 2])[-len(alone) :], alone, atol=1e-4, rtol=0)


def test_windows_score_every_token_once_and_repeat_the_prompt(model, timelines):
    long = timelines.take(np.array([timelines.lengths.argmax()]))
    cut, uncut = whole(long, model, 40), whole(long, model, 10**6)
    scored, expected = (batch.targets.tokens != UNSCORED for batch in (cut, uncut))
    assert max(cut.sizes) == 40
    assert cut.targets.tokens[scored].tolist() == uncut.targets.tokens[expected].tolist()
    assert np.array_equal(cut.inputs.statistics[scored], uncut.inputs.statistics[expected])
    prompts = np.flatnonzero(cut.inputs.positions == 0)[:, None] + np.arange(PROMPT_LENGTH)
    assert cut.inputs.tokens[prompts[:, 0]].tolist() == [START] + [RESUME] * (len(prompts) - 1)
    assert (cut.inputs.tokens[prompts[:, 1:]] == long[0]["token"][1:PROMPT_LENGTH]).all()
    assert not scored[prompts[1:]].any()


def test_the_grammar_allows_what_people_really_log(model, timelines):
    batch = whole(timelines, model, 10**6)
    following = np.delete(timelines.steps, timelines.offsets[:-1])
    allowed = batch.inputs.allowed[np.arange(len(following)), following["token"]]
    assert (allowed | (following["days"] > model.vocabulary.longest_gap)).mean() > 0.9999


def test_length_targets_skip_excluded_cycles_and_censor_the_open_one(model):
    log = [*periods(0, 30, 100, 128, days=1), (145, "pain:cramps")]
    batch = whole(encode(shard_of({"a": log}, [("a", 50, 60, "hidden")]), model.vocabulary), model)
    bounds = batch.targets.length_bounds
    assert bounds[bounds[:, 0] > 0].tolist() == [[30, 30], [28, 28], [18, NEVER], [18, NEVER]]
    names = [model.vocabulary.names[t] for t in batch.targets.tokens if t != UNSCORED]
    assert "W10" not in names
    assert batch.targets.tokens[-1] == END


def test_a_missed_period_does_not_move_her_typical_length(model):
    timelines = encode(shard_of({"a": periods(0, 27, 81, 108, 135)}), model.vocabulary)
    assert whole(timelines, model).inputs.clock[-1, TYPICAL] == 27


def test_length_chances_match_scipy():
    rows = ([[0.7, 0.3]], [[28.0, 40.0]], [[0.1, 0.2]])
    weight, centre, scale = (torch.tensor(row, dtype=torch.float64) for row in rows)
    length = CycleLength(weight.log(), centre.log(), scale, torch.zeros(1, 1))
    shortest, longest = np.array([[20.0, 28, 61, 400]]), np.array([[20.0, 28, 62, 900]])
    expected = sum(
        w
        * (
            stats.fisk.sf(shortest - 0.5, 1 / s, scale=c)
            - stats.fisk.sf(longest + 0.5, 1 / s, scale=c)
        )
        for w, c, s in zip(*(row[0] for row in rows), strict=True)
    )
    found = length.log_chance(torch.tensor(shortest), torch.tensor(longest)).exp()
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def test_bfloat16_gives_the_same_loss(model, timelines):
    network = Network(model.network.shape, model.vocabulary)
    network.load_state_dict(model.network.state_dict())
    batch = whole(timelines.take(np.arange(2)), model, 128)
    with torch.autocast("cpu", torch.bfloat16):
        reduced = sum(part.sum() for part in losses(network, batch, masked=True))
    reduced.backward()
    exact = sum(part.sum() for part in losses(network, batch, masked=True))
    assert reduced.item() == pytest.approx(exact.item(), rel=0.02)
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


def test_fixed_shapes_change_neither_the_loss_nor_its_gradient(model, timelines):
    network = model.network
    shortest = encode(shard_of({"a": periods(*range(0, 1200, 28), days=1)}), model.vocabulary)
    for people in (timelines.take(np.arange(3)), shortest):
        batch, results = whole(people, model, 128), []
        inputs, targets = (to_device(it, network.device) for it in (batch.inputs, batch.targets))
        for fixed in (False, True):
            hidden = network(inputs, PackedAttention(batch.sizes))
            parts = surprises(network, hidden, inputs, targets, masked=True, fixed_shapes=fixed)
            results.append([*parts, *torch.autograd.grad(summed(*parts), network.parameters())])
        torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    ("preset", "device", "gigabytes", "tokens", "expected"),
    [
        ("paper", "cuda", 80, 4e8, 32768),
        ("paper", "cuda", 24, 4e8, 16384),
        ("paper", "cuda", 80, 4e6, 8192),
        ("paper", "cpu", 80, 4e8, 8192),
        ("small", "cuda", 80, 4e8, 4096),
    ],
)
def test_batches_grow_only_where_cohort_and_card_have_room(
    preset, device, gigabytes, tokens, expected, monkeypatch
):
    card = SimpleNamespace(total_memory=gigabytes * 1e9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    assert pace.batch_tokens(PRESETS[preset], tokens, torch.device(device)) == expected


def test_only_a_long_run_of_a_wide_network_is_compiled(model):
    with torch.device("meta"):
        paper = Network(PRESETS["paper"].architecture, model.vocabulary)
    assert pace.worth_compiling(paper, 8192, Budget(steps=100_000))
    assert not pace.worth_compiling(paper, 8192, Budget(steps=2_000))
    assert not pace.worth_compiling(paper, 8192, Budget(steps=100_000, seconds=60))
    assert not pace.worth_compiling(model.network, 4096, Budget(seconds=3600))


def test_the_machine_gives_the_same_uncompiled(model, timelines):
    some = timelines.take(np.arange(4))
    windows = all_windows(some.lengths - 1, 64)
    fast, plain = (pack(some, windows, model.network.rules, compiled=it) for it in (True, False))
    for ours, theirs in zip(fast.inputs + fast.targets, plain.inputs + plain.targets, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
