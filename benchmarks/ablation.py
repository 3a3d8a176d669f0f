"""What each of the model's choices buys, and how much the order within a day matters.

Every variant of `tiny` takes the same steps on the same simulated people, from several seeds.
Losses are in nats, on other people: per token, under the grammar, and per forecast of a cycle's
length. Each model also generates people, whose cycle lengths, and changes from one length to the
next, are compared with those other people's by the Jensen-Shannon distance.
"""

import argparse
import multiprocessing
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from gpt2 import simulated_tokens, timed_fit
from scipy.spatial.distance import jensenshannon

from luteal.cohort import ragged
from luteal.events.machine import UNSCORED
from luteal.events.network import Network
from luteal.events.objective import NextEventTask, losses
from luteal.events.presets import PRESETS
from luteal.events.sampler import sample
from luteal.events.tokens import CS, START, Timelines
from luteal.events.windows import all_windows, in_batches, pack
from luteal.training.device import choose_device
from luteal.training.recipe import Budget

TINY = PRESETS["tiny"]
CHOICES = ("modern", "cues", "habits", "aim", "cycle_head", "grammar")
VARIANTS = {
    "tiny": TINY,
    "AdamW alone": replace(TINY, recipe=replace(TINY.recipe, matrix_rate=None)),
    **{
        f"without {choice}": replace(
            TINY, architecture=replace(TINY.architecture, **{choice: False})
        )
        for choice in CHOICES
    },
}
ORDERS = ("alphabetical", "reversed", "shuffled")
PEOPLE, OTHERS, SCORED, GENERATED = 15_000, 15_000, 1_000, 2_500
LONGEST = 90


@cache
def corpus():
    return simulated_tokens(PEOPLE, OTHERS)


def trained(preset, training, steps, seed, **rules):
    torch.manual_seed(seed)
    network = Network(preset.architecture, corpus()[0]).to(choose_device())
    network.rules = network.rules._replace(**rules)
    options = {"context": network.shape.context, "batch_tokens": preset.batch_tokens, "seed": seed}
    timed_fit(
        network, NextEventTask(training, training, **options), preset.recipe, Budget(steps=steps)
    )
    return network.cpu()  # several runs may share a GPU, and would queue for each small step


@torch.no_grad()
def mean_losses(network, timelines):
    sums, counts = np.zeros(2), np.zeros(2)
    windows = all_windows(timelines.lengths[:SCORED] - 1, network.shape.context)
    for some in in_batches(windows, 4096):
        batch = pack(timelines, some, network.rules)
        sums += [part.sum().item() for part in losses(network, batch, masked=True)]
        counts += (
            (batch.targets.tokens != UNSCORED).sum(),
            (batch.targets.length_bounds[:, 0] > 0).sum(),
        )
    return sums / counts


def cycle_histograms(timelines):
    opens = np.flatnonzero(timelines.steps["token"] == CS)
    lengths = np.diff(np.cumsum(timelines.steps["days"], dtype=np.int64)[opens])
    is_hers = np.diff(np.searchsorted(timelines.offsets, opens, side="right")) == 0
    counts = is_hers & ~timelines.steps["excluded"][opens[:-1] + 1]
    changes = np.abs(np.diff(lengths))[counts[1:] & counts[:-1]]
    return [np.bincount(x.clip(max=LONGEST), None, LONGEST + 1) for x in (lengths[counts], changes)]


def distances(timelines, others):
    pairs = zip(cycle_histograms(timelines), cycle_histograms(others), strict=True)
    return [jensenshannon(ours, theirs, base=2) for ours, theirs in pairs]


def choice(variant, steps, seed):
    _, training, others = corpus()
    network = trained(VARIANTS[variant], training, steps, seed)
    blank = Timelines.from_tokens(np.full((GENERATED, 1), START))
    drawn = sample(network, blank, np.random.default_rng(seed))
    return [*mean_losses(network, others), *distances(drawn, others)]


def reordered(timelines, order):
    token = timelines.steps["token"].astype(np.int64)
    is_event = token >= corpus()[0].first_item
    day = np.cumsum(ragged.run_starts(is_event) | ~is_event)
    keys = {"alphabetical": token, "reversed": -token}
    key = keys.get(order, np.random.default_rng(0).random(len(token)))
    return Timelines(timelines.steps[np.lexsort((key, day))], timelines.offsets)


def ordering(order, steps, seed):
    vocabulary, training, others = corpus()
    any_order = np.ones(len(vocabulary.items), np.int64)
    network = trained(TINY, reordered(training, order), steps, seed, successor=any_order)
    return np.concatenate([mean_losses(network, reordered(others, other)) for other in ORDERS])


def report(name, runs):
    means, errors = np.mean(runs, 0), np.std(runs, 0, ddof=1) / len(runs) ** 0.5
    print(f"{name}:", ", ".join(map("{:.4f} ± {:.4f}".format, means, errors)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("choices", "ordering"))
    parser.add_argument("--steps", type=int, default=2_000)
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 7))
    parser.add_argument("--workers", type=int, default=1, help="runs at once, a core each")
    options = parser.parse_args()
    run, names = (choice, VARIANTS) if options.what == "choices" else (ordering, ORDERS)
    spawning, seeds = multiprocessing.get_context("spawn"), range(options.seeds)
    with spawning.Pool(options.workers, torch.set_num_threads, [1]) as pool:
        runs = {
            name: pool.starmap_async(run, [(name, options.steps, seed) for seed in seeds], 1)
            for name in names
        }
        _, training, others = corpus()
        if run is choice:
            print("Token loss, length loss, distance of lengths and of changes; ± standard errors")
            real = (training.take(np.arange(GENERATED) + seed * GENERATED) for seed in seeds)
            report("distances of real people", [distances(some, others) for some in real])
        else:
            is_event = others.steps["token"] >= corpus()[0].first_item
            per_day = np.bincount(np.cumsum(ragged.run_starts(is_event))[is_event])
            print(f"{(per_day > 1).sum() / (per_day > 0).sum():.1%} of days hold several events")
            print(f"Trained on each order: token and length loss when reading {', '.join(ORDERS)}")
        for name, results in runs.items():
            report(name, results.get())


if __name__ == "__main__":
    main()
