from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from logs import periods, shard_of
from scipy import stats

import luteal
from luteal.cycle import find_cycles
from luteal.events import sampler
from luteal.events.codec import decode, encode
from luteal.events.decoder import Decoder
from luteal.events.generate import first_cycles
from luteal.events.machine import draw_next
from luteal.events.network import Network
from luteal.events.presets import PRESETS
from luteal.events.readout import read_out
from luteal.events.sampler import Limits, sample
from luteal.events.tokens import CS, END, PROMPT_LENGTH, START, STEP, Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.training import device


def untrained(preset, vocabulary):
    torch.manual_seed(0)
    shape = replace(
        PRESETS[preset].architecture, layers=2, width=48, head_size=8, mlp_width=64, context=48
    )
    network = Network(shape, vocabulary).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    return network


def blank(people):
    return Timelines.from_tokens(np.full((people, 1), START))


@pytest.mark.parametrize("preset", ["tiny", "paper"])
@torch.no_grad()
def test_cached_logits_equal_a_plain_forward_pass(preset, simulated, model):
    network = untrained(preset, model.vocabulary)
    everyone = encode(next(simulated.shards()), model.vocabulary)
    people = np.flatnonzero(everyone.lengths > 200)[:3]
    which, slots, lengths = np.array([0, 1, 1, 2]), np.array([4, 0, 2, 1]), np.array([1, 30, 95])
    decoder = Decoder(network, 5)
    decoder.load(everyone.take(people, lengths), which, slots)
    for ahead in range(70):  # far enough for every window to roll
        decoder.roll(np.flatnonzero(decoder.is_full()))
        cached = decoder.step(slots, np.zeros(4, bool)).log()
        hidden, inputs = read_out(network, everyone.take(people, lengths + ahead))
        plain = network.logits(hidden, inputs).where(inputs.allowed, -np.inf).log_softmax(1)
        torch.testing.assert_close(cached, plain[which], atol=2e-4, rtol=1e-4)
        following = everyone.steps[everyone.offsets[people] + lengths + ahead][which]
        decoder.draw(
            slots,
            np.eye(len(model.vocabulary), dtype=np.float32)[following["token"]],
            None,
            np.random.default_rng(0),
        )
        decoder.histories[slots, decoder.lengths[slots] - 1] = following


def vocabularies():
    flows = {f"p{i}": [(0, "period:light"), (1, "period:heavy")] for i in range(5)}
    mixed = {
        who: [*log, (0, "a:x"), (0, "a:y"), (2, "period:spotting"), (2, "z:x")]
        for who, log in flows.items()
    }
    first_days = shard_of({who: periods(0, days=1) for who in flows}, period_length_known=False)
    return [Vocabulary.fit([shard]) for shard in (shard_of(flows), shard_of(mixed), first_days)]


@pytest.mark.parametrize("vocabulary", vocabularies(), ids=["flows", "symptoms", "first days"])
def test_even_an_untrained_network_writes_only_valid_timelines(vocabulary):
    network = untrained("tiny", vocabulary)
    with torch.no_grad():
        network.head.bias[END] -= 2
    drawn = sample(
        network, blank(200), np.random.default_rng(0), limits=Limits(new_tokens=150), slots=32
    )
    users = pd.DataFrame({"user_id": [str(i) for i in range(200)]})
    shard = decode(drawn, vocabulary, users, np.zeros(200, int))
    # Valid means that the cycle rule and the encoder, given the log, write the very same tokens.
    again = encode(shard, vocabulary)
    assert drawn.count(CS).sum() == len(find_cycles(shard).start) > 200
    for person in range(200):
        assert again[person][PROMPT_LENGTH:].tolist() == drawn[person][PROMPT_LENGTH:].tolist()
    assert not shard.events().query("category == 'period'").duplicated(["user_id", "date"]).any()


@pytest.mark.parametrize(
    ("top_k", "expected"), [(4, [0.1, 0, 0.6, 0.3]), (2, [0, 0, 2 / 3, 1 / 3])]
)
def test_draws_follow_the_chances(top_k, expected):
    rows = 20_000
    chances = np.tile(np.float32([0.1, 0, 0.6, 0.3]), (rows, 1))
    histories = np.zeros((rows, 1), STEP)
    draw_next(
        chances, top_k, np.random.default_rng(0), histories, np.zeros(rows, int), np.arange(rows)
    )
    shares = np.bincount(histories["token"][:, 0], minlength=4) / rows
    assert shares == pytest.approx(expected, abs=0.01)
    assert ((shares == 0) == (np.array(expected) == 0)).all()


def test_refilling_does_not_favour_short_histories(model):
    limits = Limits(new_tokens=400)
    rng = np.random.default_rng(0)
    refilled = [
        sample(model.network, blank(50), rng, limits=limits, slots=32).lengths for _ in range(6)
    ]
    at_once = sample(model.network, blank(600), rng, limits=limits, slots=600).lengths
    assert stats.mannwhitneyu(np.concatenate(refilled), at_once).pvalue > 0.01


def test_a_cycle_limit_stops_after_that_many(simulated, model):
    _, prompts = first_cycles(encode(next(simulated.shards()), model.vocabulary), 2)
    drawn = sample(
        model.network,
        prompts.take(np.arange(20)),
        np.random.default_rng(0),
        rollouts=3,
        limits=Limits(new_cycles=2),
    )
    assert len(drawn) == 60
    assert drawn.count(CS).max() == 5
    assert drawn[4][: prompts.lengths[1]].tolist() == prompts[1].tolist()


def test_a_seed_repeats_a_cohort(model):
    first, again, other = (model.generate(20, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.events, again.events)
    pd.testing.assert_frame_equal(first.users, again.users)
    assert first.event_count != other.event_count
    assert first.origin == "synthetic"
    assert first.details["generation"]["tokens"] > first.event_count


def test_a_subgroup_is_what_was_asked_for(model):
    users = model.generate(30, age="21-24", birth_control="Combined_Pill").users
    assert users["age"].between(21, 24).all()
    assert users["age"].nunique() > 1
    assert set(users["birth_control"]) == {"combined_pill"}
    with pytest.raises(luteal.LutealError, match="no people of that age"):
        model.generate(1, age=99)


def test_continuations_hold_generated_days_only(simulated, model, tmp_path):
    some = simulated.select(simulated.users["user_id"][:40])
    futures = model.continue_from(some, prompt_cycles=3, out=tmp_path / "futures")
    fourth_start = luteal.cycles(some).groupby("user_id").nth(3).set_index("user_id")["start"]
    pd.testing.assert_series_equal(
        futures.events.groupby("user_id")["date"].min(), fourth_start, check_names=False
    )
    assert futures.origin == "real-derived"
    assert futures.details["generation"]["people_left_out"] == 40 - len(fourth_start)
    assert (tmp_path / "futures").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("preset", ["tiny", "paper"])
def test_sampling_runs_in_bfloat16_where_that_is_fast(preset, model, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: True)
    monkeypatch.setattr(device, "NARROWEST_REDUCED", 1)
    network, seen = untrained(preset, model.vocabulary), set()
    network.blocks[0].mlp_in.register_forward_hook(lambda *call: seen.add(call[2].dtype))
    drawn = sample(network, blank(4), np.random.default_rng(0), limits=Limits(new_tokens=60))
    assert seen == {torch.bfloat16}
    assert (drawn.count(END) == 1).all()


def test_lanes_repeat_a_seed_and_stop_on_an_error(model, monkeypatch):
    monkeypatch.setattr(sampler, "lanes_for", lambda device, most: 3)
    threads, limits = torch.get_num_threads(), Limits(new_tokens=30)
    first, again = (
        sample(model.network, blank(20), np.random.default_rng(0), limits=limits) for _ in "12"
    )
    assert first.steps.tolist() == again.steps.tolist()
    assert len({first[person].tobytes() for person in range(20)}) == 20
    with pytest.raises(ZeroDivisionError):
        sample(model.network, blank(20), np.random.default_rng(0), on_finished=lambda n: n / 0)
    assert torch.get_num_threads() == threads
