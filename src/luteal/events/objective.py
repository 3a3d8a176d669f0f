"""The event model's task for the training loop: which windows make each step, and their loss."""

import math
import zlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from luteal.cohort.schema import Array
from luteal.events.attention import PackedAttention, suits_kernels
from luteal.events.loss import summed, surprises
from luteal.events.machine import UNSCORED
from luteal.events.network import Network
from luteal.events.tokens import Timelines
from luteal.events.windows import Batch, all_windows, in_batches, pack, window_sizes
from luteal.training import distributed
from luteal.training.device import fast_dtype, precision, to_device

if TYPE_CHECKING:
    from luteal.events.gpu_steps import GpuSteps

MIN_STEPS_PER_EPOCH = 12
"""Batches shrink for a small cohort, so that validation can catch it being memorised."""
VALIDATION_BATCHES, VALIDATION_BATCH_TOKENS = 48, 2048
CPU_VALIDATION_WORK = 5e11
"""Tokens times weights: on a CPU, a large network validates on less, in about the same seconds."""
GPU_VALIDATION_BATCH_TOKENS = 1 << 15


def losses(network: Network, batch: Batch, *, masked: bool) -> tuple[Tensor, Tensor]:
    """Each position's surprise at the next token and at the cycle's length; 0 where unscored."""
    inputs = to_device(batch.inputs, network.device)
    targets = to_device(batch.targets, network.device)
    hidden = network(inputs, PackedAttention(batch.sizes))
    return surprises(network, hidden, inputs, targets, masked=masked)


def total_loss(network: Network, batch: Batch) -> Tensor:
    return summed(*losses(network, batch, masked=network.shape.grammar))


class NextEventTask:
    """Shuffled windows of the training people, in batches of equal numbers of tokens."""

    def __init__(
        self,
        training: Timelines,
        validation: Timelines,
        *,
        context: int,
        batch_tokens: int,
        seed: int,
    ) -> None:
        self.training, self.validation, self.seed = training, validation, seed
        self.windows = all_windows(training.lengths - 1, context)  # nothing follows END
        sizes = window_sizes(self.windows)
        self.epoch_tokens = int(sizes.sum())
        self.batch_tokens = max(
            min(batch_tokens, self.epoch_tokens // MIN_STEPS_PER_EPOCH), int(sizes.max())
        )
        self.steps_per_epoch = math.ceil(self.epoch_tokens / self.batch_tokens)
        held_out = np.random.default_rng(0).permutation(
            all_windows(validation.lengths - 1, context)
        )
        self.validation_batches = in_batches(held_out, VALIDATION_BATCH_TOKENS)[:VALIDATION_BATCHES]
        self.compiles = False
        """Whether a GPU's steps are worth compiling; see `pace.worth_compiling`."""
        self._epoch: tuple[int, list[Array]] = (-1, [])
        self._gpu_steps: GpuSteps | None = None
        self._on_gpu: list[Batch] = []

    def backward(self, network: Network, step: int) -> None:
        # A fixed divisor: every token weighs the same, whatever shares its batch.
        weight = distributed.world_size() / self.batch_tokens
        dtype = fast_dtype(network.tokens.weight)
        if suits_kernels(network.device, dtype, network.shape.head_size):
            from luteal.events.gpu_steps import GpuSteps

            if not self._gpu_steps or self._gpu_steps.network is not network:
                self._gpu_steps = GpuSteps(network, self.training, weight, self.compiles)
            self._gpu_steps.backward(step, self.windows_of)
        elif len(windows := self.windows_of(step)):
            with precision(network):
                loss = total_loss(network, pack(self.training, windows, network.rules))
            (weight * loss).backward()

    def windows_of(self, step: int) -> Array:
        """This process's share, the longest first: a GPU then ends on its shortest jobs."""
        epoch, index = divmod(step, self.steps_per_epoch)
        windows = self._batches(epoch)[index]
        return distributed.share_of(windows[np.argsort(window_sizes(windows))[::-1]])

    def validation_loss(self, network: Network) -> float:
        total, scored = 0.0, 0
        for batch in self._validating(network):
            total += total_loss(network, batch).item()
            scored += int((batch.targets.tokens != UNSCORED).sum())
        all_loss, all_scored = distributed.total(total, scored)
        return all_loss / all_scored

    @property
    def order(self) -> int:
        """A checksum of what, beside the seed, decides who is in which batch."""
        return zlib.crc32(self.training.lengths.tobytes())

    def people_seen(self, steps: int) -> Array:
        """The training people who are in any of the first `steps` batches."""
        return np.unique(np.concatenate([self.windows[:0], *self._batches(0)[:steps]])["person"])

    def _batches(self, epoch: int) -> list[Array]:
        if self._epoch[0] != epoch:
            windows = np.random.default_rng([self.seed, epoch]).permutation(self.windows)
            self._epoch = epoch, in_batches(windows, self.batch_tokens)
        return self._epoch[1]

    def _validating(self, network: Network) -> Iterable[Batch]:
        if network.device.type == "cpu":
            work = VALIDATION_BATCH_TOKENS * sum(each.numel() for each in network.parameters())
            affordable = self.validation_batches[: math.ceil(CPU_VALIDATION_WORK / work)]
            ours = distributed.share_of(affordable)
            return (pack(self.validation, windows, network.rules) for windows in ours)
        if not self._on_gpu:
            windows = distributed.share_of(np.concatenate(self.validation_batches))
            for some in in_batches(windows, GPU_VALIDATION_BATCH_TOKENS):
                batch = pack(self.validation, some, network.rules)
                self._on_gpu.append(batch._replace(inputs=to_device(batch.inputs, network.device)))
        return self._on_gpu
