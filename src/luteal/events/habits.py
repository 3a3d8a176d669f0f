"""What her own counts say about what she will log next.

Attention could average a history, but slowly, and only within its window. Logging is close to an
urn: she tracks some categories and never others, each at her own rate and with her own favourite
values. Those three log odds are given to the network, which learns how far to trust each.
"""

import numpy as np
import torch
from torch import Tensor, nn

from luteal.events.machine import Inputs, Rules

SCALE = 0.1
"""Keeps these weights' steps small beside the others'."""
INITIAL_TRUST = 0.8


class Habits(nn.Module):
    members: Tensor

    def __init__(self, width: int, rules: Rules) -> None:
        super().__init__()
        self.items = len(rules.category)
        members = np.arange(rules.categories)[:, None] == rules.category
        self.register_buffer("members", torch.from_numpy(members).float(), persistent=False)
        rows = rules.habits
        self.embedding = nn.Parameter(torch.zeros(rows, width))
        self.trust = nn.Linear(width, rows)
        nn.init.zeros_(self.trust.weight)
        nn.init.constant_(self.trust.bias, INITIAL_TRUST / SCALE)

    def embed(self, inputs: Inputs) -> Tensor:
        return SCALE * inputs.habits.clamp(min=-4) @ self.embedding

    def forward(self, hidden: Tensor, inputs: Inputs) -> Tensor:
        """What to add to the items' logits."""
        pull = self.trust(hidden) * inputs.habits
        favourite, rate, never = pull.split([self.items, *[len(self.members)] * 2], 1)
        return SCALE * favourite.addmm(rate + never, self.members)
