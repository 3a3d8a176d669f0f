"""The time-to-event head: a distribution over the length of the cycle in progress.

A true cycle is a mixture of log-logistics: three around her own typical length, and one for a
pause of many months. Each period then goes unlogged with some chance, which stretches the logged
cycle to a multiple. With zero weights this is already a fair forecaster, so a cohort of a hundred
people only has to teach it corrections.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from luteal.events.machine import NEVER, SPREAD, TYPICAL, USUAL_LENGTH

MOST_UNLOGGED = 2  # periods in a row
PAUSE_DAYS, PAUSE_SCALE = 300.0, 0.3
PRIOR_WEIGHTS = (0.55, 0.37, 0.075, 0.005)
PRIOR_SCALES = (0.45, 0.7, 1.5)  # in units of her own spread
PRIOR_SHIFTS = (0.0, 0.01, 0.1)
PRIOR_UNLOGGED_LOGIT = -4.0


class CycleLength(NamedTuple):
    """Mixtures over log days, a row per position and a column per component."""

    log_weight: Tensor
    centre: Tensor
    scale: Tensor
    unlogged_logit: Tensor

    def as_logged(self) -> "CycleLength":
        """The days from this logged start to the next logged one."""
        skips = torch.arange(MOST_UNLOGGED + 1.0, device=self.centre.device)[:, None]
        log_chance = (skips * F.logsigmoid(self.unlogged_logit)[:, None]).log_softmax(1)
        return CycleLength(
            (self.log_weight[:, None] + log_chance).flatten(1),
            (self.centre[:, None] + skips.log1p()).flatten(1),
            (self.scale[:, None] * (skips + 1).rsqrt()).flatten(1),
            self.unlogged_logit,
        )

    def without_pause(self) -> "CycleLength":
        """Given that her cycles go on. A pause is a pregnancy, or months without the app."""
        log_weight, centre, scale = (part[:, :-1] for part in self[:3])
        return CycleLength(log_weight.log_softmax(1), centre, scale, self.unlogged_logit)

    def log_chance(self, shortest: Tensor, longest: Tensor) -> Tensor:
        """That the length is in each range of whole days, ends included: [rows, ranges]."""
        centre, scale = self.centre[:, None], self.scale[:, None]
        low = ((shortest - 0.5).log()[..., None] - centre) / scale
        width = torch.log1p((longest - shortest + 1) / (shortest - 0.5))[..., None] / scale
        # sigmoid(low + width) - sigmoid(low), in a form that survives far into the tails
        mass = F.logsigmoid(low + width) + F.logsigmoid(-low) + (-torch.expm1(-width)).log()
        return (self.log_weight[:, None] + mass).logsumexp(-1)

    def loss(self, bounds: Tensor, earliest: Tensor) -> Tensor:
        """Each row's surprise at a length within `bounds`, given that it reached `earliest`."""
        shortest = torch.stack([bounds[:, 0], earliest], 1)
        longest = torch.stack([bounds[:, 1], torch.full_like(earliest, NEVER)], 1)
        seen, possible = self.as_logged().log_chance(shortest, longest).unbind(1)
        return possible - seen


class CycleHead(nn.Module):
    prior: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 4 * len(PRIOR_WEIGHTS) + 1)
        prior = [
            [math.log(weight) for weight in PRIOR_WEIGHTS],
            [math.log(USUAL_LENGTH) + shift for shift in PRIOR_SHIFTS] + [math.log(PAUSE_DAYS)],
            [*PRIOR_SCALES, 0.0],
            [1.0] * len(PRIOR_SCALES) + [0.0],
        ]
        self.register_buffer("prior", torch.tensor(prior), persistent=False)

    def forward(self, hidden: Tensor, clock: Tensor) -> CycleLength:
        with torch.autocast(hidden.device.type, enabled=False):
            out = self.linear(hidden.float())
        weight, shift, shrink, stretch, unlogged = out.split(len(PRIOR_WEIGHTS), -1)
        typical, spread = clock[:, TYPICAL, None], clock[:, SPREAD, None]
        log_weight, centre, spreads, personal = self.prior.unbind()
        centre = centre + (typical / USUAL_LENGTH).log() * (personal - 0.25 * shrink) + 0.05 * shift
        scale = spreads * spread / typical + (1 - personal) * PAUSE_SCALE
        return CycleLength(
            (weight + log_weight).log_softmax(-1),
            centre,
            scale * (0.5 * stretch).clamp(-4, 3).exp(),
            unlogged + PRIOR_UNLOGGED_LOGIT,
        )
