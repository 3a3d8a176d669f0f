"""How to train, and for how long."""

import math
from dataclasses import dataclass, replace
from typing import Literal

Keep = Literal["best", "last"]
CYCLE_PEAK, CYCLE_FIRST_RATE, CYCLE_LAST_RATE = 0.3, 1 / 25, 1 / 25e4


@dataclass(frozen=True, kw_only=True)
class Recipe:
    learning_rate: float
    """For AdamW."""
    matrix_rate: float | None = None
    """For Muon on the hidden matrices; without it, AdamW takes those too."""
    weight_decay: float = 0.03
    schedule: Literal["plateau", "one-cycle"] = "plateau"
    """`one-cycle` is the rate of PyTorch's OneCycleLR, and ignores the next two fields."""
    warmup_steps: int = 20
    decay_share: float = 0.7
    """The last part of the run, over which the rates fall to zero."""
    average: bool = True
    """Validate and keep a running average of the weights, not the last step's."""
    patience: int | None = 6
    """Stop after this many epochs without a better validation loss."""

    def rate(self, steps: int, spent: float) -> float:
        """The share of the full rates to use, after these steps and this share of the budget."""
        if self.schedule == "plateau":
            return min((steps + 1) / self.warmup_steps, 1) * min((1 - spent) / self.decay_share, 1)
        edge, lowest = (0, CYCLE_FIRST_RATE) if spent < CYCLE_PEAK else (1, CYCLE_LAST_RATE)
        height = (1 - math.cos(math.pi * (spent - edge) / (CYCLE_PEAK - edge))) / 2
        return lowest + (1 - lowest) * height

    def slowed(self, factor: float) -> "Recipe":
        return replace(
            self,
            learning_rate=factor * self.learning_rate,
            matrix_rate=self.matrix_rate and factor * self.matrix_rate,
        )


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The run ends at whichever limit comes first."""

    steps: int | None = None
    seconds: float | None = None
    keep: Keep = "best"

    def spent(self, steps: int, seconds: float) -> float:
        """The share that is used up."""
        limits = ((steps, self.steps), (seconds, self.seconds))
        return max(used / limit for used, limit in limits if limit is not None)
