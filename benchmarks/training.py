"""Time to a validation loss: `small` beside a Hugging Face GPT-2 of its depth, width and weights.

The peer trains for a fixed time at each rate and batch size, and its best loss is the target.
Luteal then gets ever smaller shares of that time, each a whole run with its own schedule, until
it misses. Both use the same loop, windows and targets, and are judged by the same loss: nats a
token on other people, with the tokens that the grammar rules out masked for both.
"""

import argparse
import itertools
import math

import numpy as np
import torch
from gpt2 import PeerTask, gpt2, rows_of, simulated_tokens, timed_fit
from torch.nn import functional as F

from luteal.events.machine import UNSCORED
from luteal.events.network import Network
from luteal.events.objective import NextEventTask, losses
from luteal.events.presets import PRESETS
from luteal.events.windows import all_windows, in_batches, pack, window_sizes
from luteal.training.device import choose_device, to_device
from luteal.training.recipe import Budget, Recipe

SMALL = PRESETS["small"]
SHARES = (0.45, 1 / 3, 1 / 4, 1 / 6, 1 / 8, 1 / 12, 1 / 16, 1 / 24, 1 / 32)
DEFAULTS = {
    "cuda": {"people": 60_000, "seconds": 15, "rates": [1e-3, 2e-3], "batches": [32768, 65536]},
    "cpu": {
        "people": 5_000,
        "seconds": 120,
        "rates": [1.25e-4, 2.5e-4, 5e-4, 1e-3],
        "batches": [1024],
    },
}
HELD_OUT = {"cuda": 2_000, "cpu": 150}
PEER_WARMUP_SHARE = 0.05


class Contest:
    def __init__(self, device, vocabulary, training, held_out):
        self.device, self.vocabulary, self.training = device, vocabulary, training
        self.held_out, self.shape = held_out, SMALL.architecture
        network = Network(self.shape, vocabulary)
        self.rules, self.weights = network.rules, sum(w.numel() for w in network.parameters())
        # GPT-2's usual feed-forward layers would make it half as large again, and so slower.
        excess = gpt2(self.shape, vocabulary, device).num_parameters() - self.weights
        narrowed = 4 * self.shape.width - excess / (2 * self.shape.layers * self.shape.width)
        self.peer_mlp_width = 64 * round(narrowed / 64)

    def ours(self, budget, preset=SMALL):
        torch.manual_seed(0)
        network = Network(preset.architecture, self.vocabulary).to(self.device)
        options = {"context": self.shape.context, "batch_tokens": preset.batch_tokens, "seed": 0}
        task = NextEventTask(self.training, self.held_out, **options)
        return network, *timed_fit(network, task, preset.recipe, budget)

    def peer_task(self, batch_tokens, dtype):
        return PeerTask(self.training, self.shape.context, batch_tokens, self.device, dtype)

    def theirs(self, task, rate, budget, warmup=1):
        peer = gpt2(self.shape, self.vocabulary, self.device, n_inner=self.peer_mlp_width)
        recipe = Recipe(learning_rate=rate, warmup_steps=warmup, average=False)
        return peer, *timed_fit(peer, task, recipe, budget)

    def step_seconds(self, task, steps):
        self.theirs(task, 1e-3, Budget(steps=1))
        return self.theirs(task, 1e-3, Budget(steps=steps))[1] / steps

    @torch.no_grad()
    def loss(self, model):
        total = scored = 0
        windows = all_windows(self.held_out.lengths - 1, self.shape.context)
        for some in in_batches(windows[np.argsort(window_sizes(windows))], 4096):
            batch = pack(self.held_out, some, self.rules)
            scored += (batch.targets.tokens != UNSCORED).sum()
            if isinstance(model, Network):
                total += losses(model, batch, masked=True)[0].sum().item()
                continue
            inputs, targets = (to_device(it, self.device) for it in (batch.inputs, batch.targets))
            tokens = torch.from_numpy(rows_of(self.held_out, some)[0]).to(self.device).long()
            rows = zip(model(tokens).logits, batch.sizes, strict=True)
            logits = torch.cat([row[:size] for row, size in rows]).where(inputs.allowed, -math.inf)
            each = F.cross_entropy(logits, targets.tokens, ignore_index=UNSCORED, reduction="none")
            total += each.sum().item()
        return total / scored


def best_peer(contest, options):
    on_gpu, results = contest.device.type == "cuda", []
    pace = {
        dtype: contest.step_seconds(contest.peer_task(options.batches[0], dtype), 2)
        for dtype in ([] if on_gpu else [torch.bfloat16, torch.float32])
    }
    for dtype, seconds in pace.items():
        print(f"Hugging Face in {dtype}: {seconds:.2f} s a step", flush=True)
    for batch_tokens in options.batches:
        task = contest.peer_task(batch_tokens, min(pace, key=pace.get, default=torch.bfloat16))
        planned = options.seconds / contest.step_seconds(task, 40 if on_gpu else 4)
        for rate in options.rates:
            budget, warmup = Budget(seconds=options.seconds), 1 + int(PEER_WARMUP_SHARE * planned)
            peer, seconds, steps = contest.theirs(task, rate, budget, warmup)
            results.append((loss := contest.loss(peer), seconds))
            setting = f"rate {rate:g}, batches of {batch_tokens}"
            print(
                f"Hugging Face, {setting}: {loss:.4f} in {seconds:.1f} s, {steps} steps", flush=True
            )
    print(f"Hugging Face has {peer.num_parameters():,} weights")
    return min(results)


def main():
    device = choose_device()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int)
    parser.add_argument("--seconds", type=float, help="for each of the peer's runs")
    parser.add_argument("--rates", type=float, nargs="+", help="the peer's")
    parser.add_argument("--batches", type=int, nargs="+", help="the peer's, in tokens")
    parser.add_argument("--mlp-width", type=int, help="the peer's; by default, for equal weights")
    parser.set_defaults(**DEFAULTS[device.type])
    options = parser.parse_args()
    contest = Contest(device, *simulated_tokens(options.people, HELD_OUT[device.type]))
    contest.peer_mlp_width = options.mlp_width or contest.peer_mlp_width

    contest.ours(Budget(steps=3))  # loads the kernels, as was done for the peer
    print(f"Luteal has {contest.weights:,} weights")
    target, their_seconds = best_peer(contest, options)

    def reaches(share):
        network, seconds, steps = contest.ours(Budget(seconds=share * options.seconds))
        loss = contest.loss(network)
        print(f"Luteal: {loss:.4f} in {seconds:.1f} s, {steps} steps", flush=True)
        return seconds if loss <= target else None

    if reached := list(itertools.takewhile(bool, map(reaches, SHARES))):
        print(f"Luteal reaches {target:.4f} at least {their_seconds / reached[-1]:.1f}x sooner")
    else:
        print(f"Luteal does not reach {target:.4f} in {SHARES[0]:.0%} of the time")


if __name__ == "__main__":
    main()
