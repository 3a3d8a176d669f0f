"""Membership attacks on the weights: is a person less surprising than she should be?"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LinearRegression

from luteal.auditing.privacy.measures import can_compare, membership_figures
from luteal.auditing.privacy.people import Groups, first
from luteal.cohort.schema import Array
from luteal.events.machine import UNSCORED
from luteal.events.network import Network
from luteal.events.objective import NextEventTask, losses
from luteal.events.presets import PRESETS
from luteal.events.tokens import FIRST_GAP, FIRST_PROMPT, Timelines
from luteal.events.windows import all_windows, in_batches, pack
from luteal.training.device import precision, seeded
from luteal.training.loop import fit
from luteal.training.recipe import Budget

TARGETS = 2_500
BATCH_TOKENS = 4096
REFERENCE_EPOCHS, MOST_REFERENCE_STEPS = 3, 150
KINDS = 4  # of token: markers, gaps, prompt words and items


def loss_attacks(network: Network, groups: Groups, rng: np.random.Generator) -> dict[str, Any]:
    """By her loss per token, and by how far it falls short of what a reference model suggests."""
    if not can_compare(groups.members, groups.non_members) or not len(groups.reference):
        return {"loss": None, "calibrated_loss": None}
    targets = groups.targets(TARGETS)
    reference = train_reference(network, groups.reference, int(rng.integers(1 << 31)))
    (surprise, tokens), (expected, _) = (
        np.concatenate([surprises(scorer, group) for group in targets], axis=1)
        for scorer in (network, reference)
    )
    total, members = surprise.sum(1), len(targets[0])
    # Fitted without knowing who is a member, so it cannot itself set the groups apart.
    predictability, variance = np.hstack([expected, tokens]), 1 + expected.sum(1)
    usual = LinearRegression().fit(predictability, total, 1 / variance).predict(predictability)
    scores = {
        "loss": -total / np.maximum(tokens.sum(1), 1),
        "calibrated_loss": (usual - total) / np.sqrt(variance),
    }
    return {
        name: membership_figures(score[:members], score[members:], rng)
        for name, score in scores.items()
    }


@torch.no_grad()
def surprises(network: Network, timelines: Timelines) -> Array:
    """Each person's loss in nats, then her scored tokens, by kind of token: [2, people, KINDS]."""
    sums = np.zeros((2, len(timelines), KINDS))
    edges = [FIRST_GAP, FIRST_PROMPT, network.vocabulary.first_item]
    everyone = all_windows(timelines.lengths - 1, network.shape.context)
    for windows in in_batches(everyone, BATCH_TOKENS):
        batch = pack(timelines, windows, network.rules)
        with precision(network):
            loss = losses(network, batch, masked=True)[0].cpu().numpy()
        scored = batch.targets.tokens != UNSCORED
        person = np.repeat(windows["person"], batch.sizes)
        cell = (person[scored], np.digitize(batch.targets.tokens[scored], edges))
        np.add.at(sums[0], cell, loss[scored])
        np.add.at(sums[1], cell, 1)
    return sums


def train_reference(like: Network, people: Timelines, seed: int) -> Network:
    """A small model of people who are in neither group: how predictable is anyone, unseen?"""
    preset = PRESETS["tiny"]
    with seeded(seed):
        network = Network(preset.architecture, like.vocabulary).to(like.device)
    task = NextEventTask(
        people,
        first(people, 1),
        context=network.shape.context,
        batch_tokens=preset.batch_tokens,
        seed=seed,
    )
    steps = min(REFERENCE_EPOCHS * task.steps_per_epoch, MOST_REFERENCE_STEPS)
    recipe = replace(preset.recipe, warmup_steps=5)
    fit(network, task, recipe, Budget(steps=steps, keep="last"), seed=seed)
    return network
