"""What the event model is trained to do: predict the next token and this cycle's length."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from luteal.events.machine import EARLIEST, UNSCORED, Inputs, Targets
from luteal.events.network import Network, rows_where

LENGTH_WEIGHT = 0.25
SHORTEST_CYCLE = 4
"""In tokens: CS, a bleed, CE and a gap."""


def surprises(
    network: Network,
    hidden: Tensor,
    inputs: Inputs,
    targets: Targets,
    *,
    masked: bool,
    fixed_shapes: bool = False,
) -> tuple[Tensor, Tensor]:
    """At each position's next token and at its cycle's length; 0 where unscored."""
    most_closing, most_asked = (
        (len(hidden) // SHORTEST_CYCLE, len(hidden)) if fixed_shapes else (None, None)
    )
    logits = network.logits(hidden, inputs, most_closing)
    if masked:
        logits = torch.where(inputs.allowed, logits, -math.inf)
    tokens = F.cross_entropy(logits, targets.tokens, ignore_index=UNSCORED, reduction="none")
    lengths = torch.zeros_like(tokens)
    if network.cycle_head:
        is_asked = targets.length_bounds[:, 0] > 0
        rows = rows_where(is_asked, most_asked)
        clock, bounds = inputs.clock[rows], targets.length_bounds[rows].clamp(min=1)
        length = network.cycle_head(hidden.index_select(0, rows), clock)
        lengths = lengths.index_add(0, rows, length.loss(bounds, clock[:, EARLIEST])) * is_asked
    return tokens, lengths


def summed(tokens: Tensor, lengths: Tensor) -> Tensor:
    return tokens.sum() + LENGTH_WEIGHT * lengths.sum()
