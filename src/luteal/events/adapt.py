"""Carrying a model's weights over to another vocabulary."""

import torch

from luteal.events.network import Network
from luteal.events.vocabulary import Vocabulary

BY_TOKEN = ("tokens.", "head.")
BY_HABIT = ("habits.",)


def adapt(parent: Network, new: Vocabulary) -> Network:
    """Shared tokens keep their weights; a new one starts as the mean of its category."""
    network, old = Network(parent.shape, new), parent.vocabulary
    by_token = _sources(old.names, new.names)
    by_habit = _sources(_habit_names(old), _habit_names(new))
    weights = network.state_dict()
    for name, inherited in parent.state_dict().items():
        if not name.startswith(BY_TOKEN + BY_HABIT):
            weights[name].copy_(inherited)
            continue
        for row, sources in enumerate(by_token if name.startswith(BY_TOKEN) else by_habit):
            if sources:
                weights[name][row] = torch.mean(inherited[sources], 0)
    return network


def _habit_names(vocabulary: Vocabulary) -> list[str]:
    by_category = (
        f"<{odds}:{name}>" for odds in ("rate", "never") for name in vocabulary.categories
    )
    return [*map(str, vocabulary.items), *by_category]


def _sources(old: list[str], new: list[str]) -> list[list[int]]:
    """For each new name, the old rows that it starts from."""
    same = {name: [row] for row, name in enumerate(old)}
    kin: dict[str, list[int]] = {}
    for row, name in enumerate(old):
        kin.setdefault(name.partition(":")[0], []).append(row)
    return [same.get(name) or kin.get(name.partition(":")[0], []) for name in new]
