"""The event model's task under differential privacy: a Poisson sample of people per step."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from luteal.events.network import Network
from luteal.events.objective import total_loss
from luteal.events.tokens import CE, CS, START, Timelines, gap_token
from luteal.events.windows import all_windows, pack
from luteal.training import entropy
from luteal.training.device import precision
from luteal.training.private_gradient import private_backward

MOST_TOKENS = 640
"""Of one person in one step; of a longer history, random windows stand for the whole."""
TYPICAL_TOKENS = 256
"""Assumed, not measured: it scales her loss, and turns minutes into steps."""
CLIP = 0.5
"""A little under the median length of a simulated person's gradient."""


@dataclass(frozen=True, kw_only=True)
class PrivateTask:
    training: Timelines
    sample_rate: float
    expected_batch: float
    noise_multiplier: float

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(1 / self.sample_rate)

    def backward(self, network: Network, step: int) -> None:
        people = np.flatnonzero(entropy.uniform(len(self.training)) < self.sample_rate)
        private_backward(
            network,
            self.losses(network, people),
            clip=CLIP,
            noise=self.noise_multiplier,
            expected=self.expected_batch,
        )

    def validation_loss(self, network: Network) -> None:
        """Validation people are protected too, so nothing is measured on them."""

    def losses(self, network: Network, people: Iterable[int]) -> Iterable[Tensor]:
        """One for each person, from a pass that holds nobody else."""
        context = network.shape.context
        for person in people:
            windows = all_windows(np.diff(self.training.offsets[person : person + 2]) - 1, context)
            windows["person"] = person
            chosen = windows[entropy.choose(len(windows), max(MOST_TOKENS // context, 1))]
            with precision(network):
                loss = total_loss(network, pack(self.training, chosen, network.rules))
            yield loss * (len(windows) / len(chosen) / TYPICAL_TOKENS)


def seconds_per_person(network: Network) -> float:
    """Timed on a made-up history, since the time that real ones take would tell of them."""
    vocabulary = network.vocabulary
    bleed = vocabulary.first_item + network.rules.last_bleeding
    cycles = [CS, bleed, CE, gap_token(np.array(28))] * (TYPICAL_TOKENS // 4)
    made_up = Timelines.from_tokens(np.array([[START, *vocabulary.slot_starts[:-1], *cycles]]))
    task = PrivateTask(training=made_up, sample_rate=1, expected_batch=1, noise_multiplier=1)

    def timed(people: int) -> float:
        began = time.perf_counter()
        private_backward(network, task.losses(network, [0] * people), clip=1, noise=1, expected=1)
        return (time.perf_counter() - began) / people

    warm_up = timed(1), timed(1)
    return timed(math.ceil(min(1 / min(warm_up), 64)))
