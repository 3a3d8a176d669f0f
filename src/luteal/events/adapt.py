"""Carrying a model's weights over to another vocabulary."""

import torch

from luteal.events.network import Network
from luteal.events.vocabulary import Vocabulary

BY_TOKEN = ("tokens.", "head.")
BY_ITEM = ("habits.", "habit_gate.")


def adapt(parent: Network, new: Vocabulary) -> Network:
    """Shared tokens keep their weights; a new one starts as the mean of its category."""
    network, old = Network(parent.shape, new), parent.vocabulary
    by_token = _sources(old.names, new.names)
    by_item = _sources(old.names[old.first_item :], new.names[new.first_item :])
    weights = network.state_dict()
    for name, inherited in parent.state_dict().items():
        if not name.startswith(BY_TOKEN + BY_ITEM):
            weights[name].copy_(inherited)
            continue
        for row, sources in enumerate(by_token if name.startswith(BY_TOKEN) else by_item):
            if sources:
                weights[name][row] = torch.mean(inherited[sources], 0)
    return network


def _sources(old: list[str], new: list[str]) -> list[list[int]]:
    """For each new name, the old rows that it starts from."""
    same = {name: [row] for row, name in enumerate(old)}
    kin: dict[str, list[int]] = {}
    for row, name in enumerate(old):
        kin.setdefault(name.partition(":")[0], []).append(row)
    return [same.get(name) or kin.get(name.partition(":")[0], []) for name in new]
