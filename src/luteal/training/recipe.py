"""How to train, and for how long."""

from dataclasses import dataclass, replace
from typing import Literal

Keep = Literal["best", "last"]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    learning_rate: float
    """For AdamW."""
    matrix_rate: float | None = None
    """For Muon on the hidden matrices; without it, AdamW takes those too."""
    weight_decay: float = 0.03
    warmup_steps: int = 20
    decay_share: float = 0.7
    """The last part of the run, over which the rates fall to zero."""
    average: bool = True
    """Validate and keep a running average of the weights, not the last step's."""
    patience: int | None = 6
    """Stop after this many epochs without a better validation loss."""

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
