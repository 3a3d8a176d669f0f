"""What each of the model's choices buys, and how much the order within a day matters.

Every variant of `tiny` trains for the same time on the same simulated people. Losses are in nats,
on other simulated people: per token, under the grammar, and per forecast of a cycle length.
"""

import argparse
from dataclasses import replace

import numpy as np
import torch

import luteal
from luteal.cohort import ragged
from luteal.events.codec import encode
from luteal.events.machine import UNSCORED
from luteal.events.network import Network
from luteal.events.objective import NextEventTask, losses
from luteal.events.presets import PRESETS
from luteal.events.store import store
from luteal.events.tokens import Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.events.windows import all_windows, in_batches, pack
from luteal.training.loop import fit
from luteal.training.recipe import Budget

TINY = PRESETS["tiny"]
CHOICES = ("modern", "cues", "habits", "aim", "cycle_head", "grammar")
ORDERS = ("alphabetical", "reversed", "shuffled")


def trained(network, training, held_out, seconds, recipe=TINY.recipe):
    options = {"context": network.shape.context, "batch_tokens": TINY.batch_tokens, "seed": 0}
    task = NextEventTask(training, held_out.take(np.arange(8)), **options)
    fit(network, task, recipe, Budget(seconds=seconds, keep="last"))
    return network


@torch.no_grad()
def mean_losses(network, timelines):
    sums, counts = np.zeros(2), np.zeros(2)
    for windows in in_batches(all_windows(timelines.lengths - 1, network.shape.context), 4096):
        batch = pack(timelines, windows, network.rules)
        sums += [part.sum().item() for part in losses(network, batch, masked=True)]
        counts += (
            (batch.targets.tokens != UNSCORED).sum(),
            (batch.targets.length_bounds[:, 0] > 0).sum(),
        )
    return "token {:.3f}, length {:.3f}".format(*sums / counts)


def reordered(timelines, vocabulary, order):
    token = timelines.steps["token"].astype(np.int64)
    is_event = token >= vocabulary.first_item
    day = np.cumsum(ragged.run_starts(is_event) | ~is_event)
    keys = {"alphabetical": token, "reversed": -token}
    key = keys.get(order, np.random.default_rng(0).random(len(token)))
    return Timelines(timelines.steps[np.lexsort((key, day))], timelines.offsets)


def new_network(vocabulary, **changes):
    torch.manual_seed(0)
    return Network(replace(TINY.architecture, **changes), vocabulary)


def choices(vocabulary, training, held_out, seconds):
    variants = {
        "tiny": ({}, TINY.recipe),
        "AdamW alone": ({}, replace(TINY.recipe, matrix_rate=None)),
    }
    variants |= {f"without {choice}": ({choice: False}, TINY.recipe) for choice in CHOICES}
    for name, (changes, recipe) in variants.items():
        network = trained(new_network(vocabulary, **changes), training, held_out, seconds, recipe)
        print(f"{name}: {mean_losses(network, held_out)}", flush=True)


def ordering(vocabulary, training, held_out, seconds):
    is_event = held_out.steps["token"] >= vocabulary.first_item
    per_day = np.bincount(np.cumsum(ragged.run_starts(is_event))[is_event])
    print(f"{(per_day > 1).sum() / (per_day > 0).sum():.1%} of logged days hold several events")
    for order in ORDERS:
        network = new_network(vocabulary)
        # A grammar in which events may come in any order.
        network.rules = network.rules._replace(successor=np.ones_like(network.rules.successor))
        trained(network, reordered(training, vocabulary, order), held_out, seconds)
        for other in ORDERS:
            found = mean_losses(network, reordered(held_out, vocabulary, other))
            print(f"trained {order}, read {other}: {found}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("choices", "ordering"))
    parser.add_argument("--seconds", type=float, default=60, help="of training, for each variant")
    options = parser.parse_args()
    *shards, other = luteal.simulate(15_600, seed=1).shards()
    vocabulary = Vocabulary.fit(shards)
    training = store(encode(shard, vocabulary) for shard in shards)
    run = choices if options.what == "choices" else ordering
    run(vocabulary, training, encode(other, vocabulary), options.seconds)


if __name__ == "__main__":
    main()
