"""The time-to-event head's answer as plain arrays, whether PyTorch or ONNX Runtime gave it."""

from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import Array
from luteal.cycle import SAME_PERIOD_DAYS


class Lengths(NamedTuple):
    """The fields of `CycleLength`, and the clock at which it was read. A row per person."""

    log_weight: Array
    centre: Array
    scale: Array
    unlogged_logit: Array
    clock: Array

    def take(self, rows: Array) -> "Lengths":
        return Lengths(*(part[rows] for part in self))

    @property
    def p_missed(self) -> Array:
        """[people, 1]: that any one period goes unlogged."""
        return 1 / (1 + np.exp(-self.unlogged_logit))

    @property
    def pause_odds(self) -> Array:
        weight = np.exp(self.log_weight)
        return weight[:, -1] / weight[:, :-1].sum(1)

    def daily_chances(self, horizon: int) -> Array:
        """Column d: that a true cycle lasts d days, if hers go on. The last column: any longer."""
        edges = np.log(np.arange(horizon + 1).clip(SAME_PERIOD_DAYS + 1) - 0.5)
        at_least = np.zeros((len(self.centre), len(edges)))
        for part in range(self.centre.shape[1] - 1):
            excess = (edges - self.centre[:, part, None]) / self.scale[:, part, None]
            at_least += np.exp(self.log_weight[:, part, None]) / (1 + np.exp(excess.clip(max=700)))
        return -np.diff(at_least, append=0) / at_least[:, :1]
