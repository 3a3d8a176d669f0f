"""Cached decoding, one token at a time, of the timelines in a fixed number of slots."""

import numpy as np
from torch import Tensor

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events.cache import KeyValueCache
from luteal.events.machine import Inputs, Readers, draw_next, read_next
from luteal.events.network import Network
from luteal.events.tokens import STEP, Timelines
from luteal.events.windows import in_batches, last_windows, pack, window_sizes
from luteal.training.device import fast_dtype, to_device

PREFILL_TOKENS = 2048


class Decoder:
    """Each slot holds a timeline, of which all but the last step is cached."""

    def __init__(self, network: Network, slots: int) -> None:
        self.network, self.rules, self.slots = network, network.rules, slots
        self.cache = KeyValueCache(
            network.shape, slots, network.device, fast_dtype(network.tokens.weight)
        )
        self.readers = Readers.blank(slots, self.rules)
        self.histories = np.zeros((slots, network.shape.context), STEP)
        self.lengths = np.zeros(slots, np.int64)
        self.positions = np.zeros(slots, np.int64)
        """Where in its window each last step stands."""

    def history(self, slot: int) -> Array:
        return self.histories[slot, : self.lengths[slot]]

    def last_tokens(self, slots: Array) -> Array:
        return self.histories["token"][slots, self.lengths[slots] - 1]

    def is_full(self) -> Array:
        return self.positions >= self.network.shape.context

    def load(self, timelines: Timelines, which: Array, slots: Array) -> None:
        """Put timeline `which[i]` in `slots[i]`. `which` must be in order."""
        self._make_room(timelines.lengths.max(initial=0))
        self.lengths[slots] = timelines.lengths[which]
        row, place = ragged.expand(self.lengths[slots])
        self.histories[slots[row], place] = timelines.take(which).steps

        windows = last_windows(timelines.lengths, self.network.shape.context)
        windows["stop"] -= 1
        self.positions[slots] = window_sizes(windows)[which]
        for group in in_batches(windows, PREFILL_TOKENS):
            batch = pack(timelines, group, self.rules)
            here = slice(*np.searchsorted(which, group["person"][[0, -1]] + [0, 1]))
            window = which[here] - group["person"][0]
            for ours, theirs in zip(self.readers, batch.readers, strict=True):
                ours[slots[here]] = theirs[window]
            if any(batch.sizes):
                inputs = to_device(batch.inputs, self.network.device)
                layers = self.network.keys_and_values(inputs, [n for n in batch.sizes if n])
                self.cache.fill(layers, np.array(batch.sizes), window, slots[here])

    def roll(self, slots: Array) -> None:
        """Move these timelines on to their next window."""
        timelines = Timelines.join([self.history(slot) for slot in slots])
        self.load(timelines, np.arange(len(slots)), slots)

    def step(self, slots: Array) -> tuple[Tensor, Inputs]:
        """Read these slots' last steps; return the logits of the next, and what they saw."""
        inputs = Inputs.empty(len(slots), self.rules)
        read_next(self.histories, self.lengths, slots, self.rules, self.readers, inputs)
        inputs.positions[:] = self.positions[slots]
        attention = self.cache.attention(slots, inputs.positions)
        self.positions[slots] += 1
        inputs = to_device(inputs, self.network.device)
        return self.network.logits(self.network(inputs, attention), inputs), inputs

    def draw(
        self, slots: Array, chances: Array, top_k: int | None, rng: np.random.Generator
    ) -> None:
        self._make_room(self.lengths[slots].max() + 1)
        draw_next(chances, top_k or chances.shape[1], rng, self.histories, self.lengths, slots)

    def _make_room(self, length: int) -> None:
        if length > self.histories.shape[1]:
            grown = np.zeros((self.slots, 2 * length), STEP)
            grown[:, : self.histories.shape[1]] = self.histories
            self.histories = grown
