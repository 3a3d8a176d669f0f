"""Useful tokens a second: Luteal's sampler beside Hugging Face `generate`, in one run.

Both get the same prompts, must write the same number of tokens after each, draw from the top 100,
and are timed with their prefill. Speed does not depend on the weights, so both are untrained.
The peer is a GPT-2 of the same depth, width and vocabulary. Its prompts are sorted by length, and
its dtype, cache and batch size are searched one after the other. It is timed on evenly spaced
batches of the sorted prompts, since all of them would take an hour.
"""

import argparse
import time

import numpy as np
import torch
from transformers import GPT2Config, GPT2LMHeadModel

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
BATCH_SIZES = {"uneven": (16, 4, 32), "equal": (64, 128, 256)}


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
    began, rng = time.perf_counter(), np.random.default_rng(0)
    drawn = sample(network, prompts, rng, top_k=PAPER_TOP_K, limits=Limits(new_tokens=lengths))
    seconds = time.perf_counter() - began
    assert (drawn.lengths - prompts.lengths >= lengths).all()
    return lengths.sum() / seconds


def peer_rate(peer, prompts, lengths, people, dtype, cache, batch):
    peer, order = peer.to(dtype), np.argsort(prompts.lengths, kind="stable")
    batches = order[: len(order) // batch * batch].reshape(-1, batch)
    count = max(people // batch, 1)
    useful, began = 0, time.perf_counter()
    for rows in batches[((np.arange(count) + 0.5) * len(batches) / count).astype(int)]:
        width = prompts.lengths[rows].max()
        tokens = torch.full((batch, width), END)
        for at, row in enumerate(rows):
            tokens[at, -prompts.lengths[row] :] = torch.tensor(prompts[row]["token"].tolist())
        peer.generate(
            tokens.to(peer.device),
            attention_mask=(tokens != END).to(peer.device),
            max_new_tokens=int(lengths[rows].max()),
            do_sample=True,
            top_k=PAPER_TOP_K,
            cache_implementation=cache,
            pad_token_id=END,
        )
        useful += lengths[rows].sum()
    return useful / (time.perf_counter() - began)


def best_peer_rate(peer, prompts, lengths, batch_sizes, people):
    def rate(lengths, people, *setting):
        found = peer_rate(peer, prompts, lengths, people, *setting)
        print(f"  Hugging Face {setting}, up to {lengths.max()} new: {found:,.0f}", flush=True)
        return found

    first = batch_sizes[0]
    dtypes, short = (torch.bfloat16, torch.float32), np.minimum(lengths, 4)
    dtype = max(dtypes, key=lambda dtype: rate(short, 16, dtype, "dynamic", 16))
    rates = {cache: rate(lengths, people, dtype, cache, first) for cache in ("dynamic", "static")}
    cache = max(rates, key=rates.get)
    others = [(cache, size) for size in batch_sizes[1:]]
    if lengths.std():  # alone, a row waits for no longer one
        others.append(("dynamic", 1))
    return max(rates[cache], *(rate(lengths, people, dtype, *other) for other in others))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", default="small", choices=PRESETS)
    parser.add_argument("--source", help="a cohort to take prompts from; by default, simulated")
    parser.add_argument("--people", type=int, default=2048)
    parser.add_argument("--peer-people", type=int, default=32, help="timed for each setting")
    options = parser.parse_args()

    cohort = luteal.read(options.source) if options.source else luteal.simulate(5_000, seed=11)
    shard, shape = next(cohort.shards()), PRESETS[options.preset].architecture
    vocabulary, device = Vocabulary.fit([shard]), choose_device()
    network = Network(shape, vocabulary).eval().to(device)
    hold_open(network)
    config = GPT2Config(
        vocab_size=len(vocabulary),
        n_positions=2 * CONTEXT,  # a padded batch outruns each of its rows
        n_embd=shape.width,
        n_layer=shape.layers,
        n_head=shape.heads,
        bos_token_id=None,
        eos_token_id=None,
    )
    peer = GPT2LMHeadModel(config).eval().to(device)

    for name, prompts, lengths in workloads(encode(shard, vocabulary), options.people):
        print(f"{name}: prompts of {prompts.lengths.mean():.0f}, then {lengths.mean():.0f} tokens")
        our_rate(network, prompts.take(np.arange(8)), np.full(8, 4))  # compiles the kernels
        ours = our_rate(network, prompts, lengths)
        print(f"  Luteal: {ours:,.0f}", flush=True)
        theirs = best_peer_rate(peer, prompts, lengths, BATCH_SIZES[name], options.peer_people)
        print(f"{name}: {ours:,.0f} against {theirs:,.0f} tokens a second, {ours / theirs:.1f}x")


if __name__ == "__main__":
    main()
