"""What the event model is trained to do: predict the next token and this cycle's length."""

import math
import zlib
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from luteal.cohort.schema import Array
from luteal.events.machine import EARLIEST, UNSCORED
from luteal.events.network import Network, PackedAttention
from luteal.events.tokens import Timelines
from luteal.events.windows import Batch, all_windows, in_batches, pack, window_sizes
from luteal.training import distributed
from luteal.training.device import precision, to_device

LENGTH_WEIGHT = 0.25
MIN_STEPS_PER_EPOCH = 12
"""Batches shrink for a small cohort, so that validation can catch it being memorised."""
VALIDATION_BATCHES, VALIDATION_BATCH_TOKENS = 48, 2048
CPU_VALIDATION_WORK = 5e11
"""Tokens times weights: on a CPU, a large network validates on less, in about the same seconds."""


def losses(network: Network, batch: Batch, *, masked: bool) -> tuple[Tensor, Tensor]:
    """Each position's surprise at the next token and at the cycle's length; 0 where unscored."""
    inputs = to_device(batch.inputs, network.device)
    targets = to_device(batch.targets, network.device)
    hidden = network(inputs, PackedAttention(batch.sizes))
    logits = network.logits(hidden, inputs)
    if masked:
        logits = torch.where(inputs.allowed, logits, -math.inf)
    tokens = F.cross_entropy(logits, targets.tokens, ignore_index=UNSCORED, reduction="none")
    lengths = torch.zeros_like(tokens)
    if network.cycle_head:
        asked = torch.nonzero(targets.length_bounds[:, 0])[:, 0]
        clock = inputs.clock[asked]
        length = network.cycle_head(hidden.index_select(0, asked), clock)
        lengths[asked] = length.loss(targets.length_bounds[asked], clock[:, EARLIEST])
    return tokens, lengths


def total_loss(network: Network, batch: Batch) -> Tensor:
    tokens, lengths = losses(network, batch, masked=network.shape.grammar)
    return tokens.sum() + LENGTH_WEIGHT * lengths.sum()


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
        self._epoch = lru_cache(maxsize=1)(self._shuffle)

    def backward(self, network: Network, step: int) -> None:
        epoch, index = divmod(step, self.steps_per_epoch)
        windows = self._epoch(epoch)[index]
        windows = distributed.share_of(windows[np.argsort(window_sizes(windows))])
        if not len(windows):
            return
        batch = pack(self.training, windows, network.rules)
        with precision(network):
            loss = total_loss(network, batch)
        # A fixed divisor: every token weighs the same, whatever shares its batch.
        (loss * distributed.world_size() / self.batch_tokens).backward()

    def validation_loss(self, network: Network) -> float:
        total, scored = 0.0, 0
        work = VALIDATION_BATCH_TOKENS * sum(weight.numel() for weight in network.parameters())
        affordable = math.ceil(CPU_VALIDATION_WORK / work) if network.device.type == "cpu" else None
        for windows in distributed.share_of(self.validation_batches[:affordable]):
            batch = pack(self.validation, windows, network.rules)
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
        return np.unique(np.concatenate([self.windows[:0], *self._epoch(0)[:steps]])["person"])

    def _shuffle(self, epoch: int) -> list[Array]:
        windows = np.random.default_rng([self.seed, epoch]).permutation(self.windows)
        return in_batches(windows, self.batch_tokens)
