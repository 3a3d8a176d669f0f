"""Scalers and imputation means, fitted on training people and stored with the weights."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from luteal.cohort.schema import Array
from luteal.ovulation.thesis.features import ROBUST, STANDARD

FARTHEST = 6.0
"""No scaled value goes beyond this, however odd the person."""


class Scaler(nn.Module):
    """For the last axis. A missing value becomes the training mean."""

    mean: Tensor
    centre: Tensor
    gain: Tensor

    def __init__(self, kinds: Iterable[str]) -> None:
        super().__init__()
        self.kinds = list(kinds)
        for name in ("mean", "centre", "gain"):
            self.register_buffer(name, torch.zeros(len(self.kinds)))

    def fit(self, values: Array) -> None:
        """A feature that was absent or constant keeps a gain of 0: nothing was learnt about it."""
        for index, column in enumerate(values.reshape(-1, len(self.kinds)).T):
            if len(known := column[np.isfinite(column)].astype(float)) and np.ptp(known):
                centre, spread = _centre_and_spread(known, self.kinds[index])
                self.mean[index], self.centre[index] = known.mean(), centre
                self.gain[index] = 1 / (spread or known.std())

    def forward(self, values: Tensor) -> Tensor:
        filled = torch.where(values.isnan(), self.mean, values)
        return filled.sub_(self.centre).mul_(self.gain).clamp_(-FARTHEST, FARTHEST)


def _centre_and_spread(values: Array, kind: str) -> tuple[float, float]:
    if kind == STANDARD:
        return values.mean(), values.std()
    if kind == ROBUST:
        low, middle, high = np.quantile(values, [0.25, 0.5, 0.75])
        return middle, high - low
    return values.min(), np.ptp(values)
