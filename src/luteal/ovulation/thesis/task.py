"""How a window model learns: shuffled windows, scored by the squared error of both targets."""

import math
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from luteal.cohort.schema import Array
from luteal.ovulation.curves import CURVES, given_ovulation
from luteal.ovulation.thesis import batches
from luteal.ovulation.thesis.store import Store
from luteal.ovulation.thesis.windows import cut, hide_readings
from luteal.training import distributed
from luteal.training.device import precision
from luteal.training.loop import MOST_STEPS_BETWEEN_VALIDATIONS

if TYPE_CHECKING:
    from luteal.ovulation.thesis.network import WindowNetwork

OVER_WEIGHT = 0.5
VALIDATED_SHARE, FEWEST_VALIDATED = 0.4, 256
"""Windows validated, for each one trained on since the last time."""


class WindowTask:
    def __init__(
        self, network: "WindowNetwork", training: Store, validation: Store, seed: int
    ) -> None:
        self.settings, self.seed = network.settings, seed
        self.training, self.validation = training, validation
        windows = len(training.scored)
        self.at_once = batches.windows_that_fit(
            lambda count: self._errors(network.train(), training, np.zeros(count, int)),
            network.device,
        )
        self.batch_size = self.settings.batch_size or batches.batch_size(
            self.at_once, windows, network.device
        )
        self.steps_per_epoch = math.ceil(windows / self.batch_size)
        between = self.batch_size * min(self.steps_per_epoch, MOST_STEPS_BETWEEN_VALIDATIONS)
        count = max(int(VALIDATED_SHARE * between), FEWEST_VALIDATED)
        self.validated = np.random.default_rng(seed).permutation(len(validation.scored))[:count]
        self.epoch, self.order = -1, np.zeros(0, int)

    def backward(self, network: "WindowNetwork", step: int) -> None:
        chosen = self._batch(step)
        rng = np.random.default_rng([self.seed, step, 1])
        hidden_days = rng.integers(1, 2 * self.settings.window, len(chosen))
        hidden_days *= rng.random(len(chosen)) < self.settings.hidden_share
        share = distributed.share_of(np.arange(len(chosen)))
        for part in self._parts(share):
            fertility, over = self._errors(network, self.training, chosen[part], hidden_days[part])
            (fertility + OVER_WEIGHT * over).backward()
        # Divided last: cuDNN may run an LSTM in float16, where a mean's gradients would vanish.
        for weight in network.parameters():
            if weight.grad is not None:
                weight.grad *= distributed.world_size() / len(chosen)

    def validation_loss(self, network: "WindowNetwork") -> float:
        """Fertility's MSE over all kinds of day, with the curve's peak as 1."""
        parts = self._parts(self.validated)
        total = sum(self._errors(network, self.validation, part)[0] for part in parts)
        return float(total) / len(self.validated)

    def _batch(self, step: int) -> Array:
        epoch, place = divmod(step, self.steps_per_epoch)
        if epoch != self.epoch:
            rng = np.random.default_rng([self.seed, epoch])
            self.epoch, self.order = epoch, rng.permutation(len(self.training.scored))
        return self.order.take(place * self.batch_size + np.arange(self.batch_size), mode="wrap")

    def _parts(self, items: Array) -> list[Array]:
        return [items[at : at + self.at_once] for at in range(0, len(items), self.at_once)]

    def _errors(
        self,
        network: "WindowNetwork",
        store: Store,
        chosen: Array,
        hidden_days: Array | None = None,
    ) -> Tensor:
        """The summed squared error of each target."""
        windows = cut(store.rows, store.scored[chosen], self.settings)
        if hidden_days is not None and hidden_days.any():
            hide_readings(windows, hidden_days)
        curve = self.settings.curve
        actual = given_ovulation(store.until_ovulation[chosen], curve)
        targets = np.column_stack([actual.fertility / max(CURVES[curve]), actual.ovulation_over])
        with precision(network):
            outputs = network(windows)
        return (outputs - torch.from_numpy(targets).to(outputs)).square().sum(0)
