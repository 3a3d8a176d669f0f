"""Useful tokens a second: Luteal's sampler beside Hugging Face `generate`, in one run.

Both get the same prompts, must write the same number of tokens after each, draw from the top 100,
and are timed with their prefill. Speed does not depend on the weights, so both are untrained.
The peer is a GPT-2 of the same depth, width and vocabulary. Its prompts are sorted by length, its
dtype and cache are searched, and its batch is doubled until that gains nothing or
would not fit. It is timed on the middle batch of the sorted prompts, since all of them would
take an hour.
"""

import argparse

import numpy as np
import torch
from gpt2 import clock, gpt2, simulated_tokens

import luteal
from luteal.events.codec import encode
from luteal.events.generate import PAPER_TOP_K, first_cycles
from luteal.events.network import Network
from luteal.events.presets import PRESETS
from luteal.events.sampler import Limits, sample
from luteal.events.tokens import END, FIRST_GAP, FIRST_PROMPT
from luteal.events.vocabulary import Vocabulary
from luteal.training.device import choose_device

CONTEXT = 1024
EQUAL_PROMPT, EQUAL_NEW = 64, 192
FIRST_BATCH = {"cpu": {"uneven": 32, "equal": 64}, "cuda": {"uneven": 512, "equal": 1024}}
LEAST_GAIN = 1.05
CACHES = ("dynamic", "static")


def workloads(timelines, people):
    """Prompts, and how many tokens to write after each."""
    person, prompts = first_cycles(timelines, 3)
    remaining = np.minimum(timelines.lengths[person], CONTEXT) - prompts.lengths
    chosen = np.flatnonzero(prompts.lengths < CONTEXT // 2)[:people]
    yield "uneven", prompts.take(chosen), remaining[chosen]
    chosen = np.flatnonzero(timelines.lengths > EQUAL_PROMPT)[:people]
    prompts = timelines.take(chosen, np.full(len(chosen), EQUAL_PROMPT))
    yield "equal", prompts, np.full(len(chosen), EQUAL_NEW)


def hold_open(network):
    """Make END and long gaps unlikely, so that each timeline runs to the length it is given."""
    logits = network.logits
    penalty = torch.zeros(len(network.vocabulary), device=network.device)
    penalty[END] = penalty[FIRST_GAP + 20 : FIRST_PROMPT] = 1e3
    network.logits = lambda *arguments: logits(*arguments) - penalty


def our_rate(network, prompts, lengths):
    began, rng = clock(), np.random.default_rng(0)
    drawn = sample(network, prompts, rng, top_k=PAPER_TOP_K, limits=Limits(new_tokens=lengths))
    seconds = clock() - began
    assert (drawn.lengths - prompts.lengths >= lengths).all()
    return lengths.sum() / seconds


def peer_rate(network, prompts, lengths, dtype, cache, batch):
    torch.compiler.reset()  # each setting is compiled for its own shapes
    # A new one each time: it would keep its longest cache. A padded batch outruns its rows.
    peer = gpt2(network.shape, network.vocabulary, network.device, n_positions=2 * CONTEXT)
    peer = peer.to(dtype).eval()
    rows = np.argsort(prompts.lengths, kind="stable")[(len(prompts) - batch) // 2 :][:batch]
    tokens = torch.full((batch, prompts.lengths[rows].max()), END)
    for at, row in enumerate(rows):
        tokens[at, -prompts.lengths[row] :] = torch.tensor(prompts[row]["token"].tolist())
    tokens = tokens.to(network.device)
    options = {
        "attention_mask": tokens != END,
        "max_new_tokens": int(lengths[rows].max()),
        "do_sample": True,
        "top_k": PAPER_TOP_K,
        "cache_implementation": cache,
        "pad_token_id": END,
    }
    if tokens.is_cuda:  # there it compiles itself for a static cache, which is not counted

        def enough(so_far, scores):
            return so_far.new_full([batch], so_far.shape[1] > tokens.shape[1] + 4, dtype=bool)

        peer.generate(tokens, stopping_criteria=[enough], **options)
    began = clock()
    peer.generate(tokens, **options)
    return lengths[rows].sum() / (clock() - began)


def fits(network, prompts, lengths, batch):
    """Whether the peer's cache would leave room on a GPU for its prefill."""
    shape, positions = network.shape, np.median(prompts.lengths) + lengths.max()
    needed = 4 * shape.layers * shape.width * positions * batch
    return network.device.type == "cpu" or needed < 0.7 * torch.cuda.mem_get_info()[1]


def best_peer_rate(network, prompts, lengths, batch, caches):
    def rate(lengths, *setting):
        found = peer_rate(network, prompts, lengths, *setting)
        print(f"  Hugging Face {setting}, up to {lengths.max()} new: {found:,.0f}", flush=True)
        return found

    dtype, short = torch.bfloat16, np.minimum(lengths, 4)
    if network.device.type == "cpu":
        dtype = max(dtype, torch.float32, key=lambda dtype: rate(short, dtype, "dynamic", 16))
    while batch > len(prompts) or not fits(network, prompts, lengths, batch):
        batch //= 2
    best, cache = max((rate(lengths, dtype, cache, batch), cache) for cache in caches)
    while (batch := 2 * batch) <= len(prompts) and fits(network, prompts, lengths, batch):
        best, before = max(best, rate(lengths, dtype, cache, batch)), best
        if best < LEAST_GAIN * before:
            break
    return best


def compare(shape, vocabulary, timelines, people, caches=CACHES):
    network = Network(shape, vocabulary).eval().to(choose_device())
    hold_open(network)
    for name, prompts, lengths in workloads(timelines, people):
        print(f"{name}: prompts of {prompts.lengths.mean():.0f}, then {lengths.mean():.0f} tokens")
        our_rate(network, prompts.take(np.arange(8)), np.full(8, 4))  # loads the kernels
        ours = our_rate(network, prompts, lengths)
        print(f"  Luteal, on {len(prompts):,} people: {ours:,.0f}", flush=True)
        first = FIRST_BATCH[network.device.type][name]
        theirs = best_peer_rate(network, prompts, lengths, first, caches)
        print(f"{name}: {ours:,.0f} against {theirs:,.0f} tokens a second, {ours / theirs:.1f}x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="small", choices=PRESETS)
    parser.add_argument("--source", help="a cohort to take prompts from; by default, simulated")
    parser.add_argument("--people", type=int, default=2048)
    options = parser.parse_args()
    if options.source:
        shard = next(luteal.read(options.source).shards())
        vocabulary = Vocabulary.fit([shard])
        timelines = encode(shard, vocabulary)
    else:
        vocabulary, timelines, _ = simulated_tokens(2 * options.people, held_out=1)
    compare(PRESETS[options.preset].architecture, vocabulary, timelines, options.people)


if __name__ == "__main__":
    main()
