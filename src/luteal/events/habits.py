"""What her own counts say about what she will log next.

Attention could average a history, but slowly, and only within its window. Logging is close to an
urn: she tracks some categories and never others, each at her own rate and with her own favourite
values. Those three log odds are given to the network, which learns how far to trust each.
"""

import numpy as np
import torch
from torch import Tensor, nn

from luteal.events.machine import SYMPTOM_DAYS, Inputs, Rules

SCALE = 0.1
"""Keeps these weights' steps small beside the others'."""
INITIAL_TRUST = 0.8


class Habits(nn.Module):
    """Its rows are the items, then the categories' rates, then the categories never yet logged."""

    members: Tensor

    def __init__(self, width: int, rules: Rules) -> None:
        super().__init__()
        self.items = len(rules.category)
        members = np.arange(rules.category.max() + 1)[:, None] == rules.category
        self.register_buffer("members", torch.from_numpy(members).float(), persistent=False)
        rows = self.items + 2 * len(members)
        self.embedding = nn.Parameter(torch.zeros(rows, width))
        self.trust = nn.Linear(width, rows)
        nn.init.zeros_(self.trust.weight)
        nn.init.constant_(self.trust.bias, INITIAL_TRUST / SCALE)

    def odds(self, inputs: Inputs) -> Tensor:
        days = inputs.clock[:, SYMPTOM_DAYS, None]
        with torch.autocast(days.device.type, enabled=False):
            by_category = inputs.counts @ self.members.T
            even_share = by_category @ (self.members / self.members.sum(1, keepdim=True))
        seen = by_category.sign()
        favourite = ((inputs.counts + 1) / (even_share + 1)).log()
        rate = seen * (4 * (by_category + 0.5) / (days + 2)).log()
        return torch.cat([favourite, rate, (seen - 1) * (1 + days.sqrt())], 1)

    def embed(self, inputs: Inputs) -> Tensor:
        return SCALE * self.odds(inputs).clamp(min=-4) @ self.embedding

    def forward(self, hidden: Tensor, inputs: Inputs) -> Tensor:
        """What to add to the items' logits."""
        pull = self.trust(hidden) * self.odds(inputs)
        favourite, rate, never = pull.split([self.items, *[len(self.members)] * 2], 1)
        return SCALE * favourite.addmm(rate + never, self.members)
