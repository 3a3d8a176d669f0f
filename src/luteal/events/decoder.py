"""Cached decoding, one token at a time, of the timelines in a fixed number of slots."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events.cache import KeyValueCache
from luteal.events.machine import Inputs, Readers, draw_next, read_next
from luteal.events.network import Network
from luteal.events.tokens import END, STEP, Timelines
from luteal.events.windows import in_batches, last_windows, pack, window_sizes
from luteal.training.device import fast_dtype, to_device
from luteal.training.graphs import Graphs, padded

PREFILL_TOKENS = {"cpu": 2048, "cuda": 16384}
FEWEST_GRAPH_ROWS = 32


def for_decoding(network: Network) -> Network:
    """A copy whose blocks hold their weights in the fast type, sparing a cast at every step."""
    if (dtype := fast_dtype(network.tokens.weight)) == torch.float32:
        return network
    network = copy.deepcopy(network)
    for module in network.blocks.modules():
        if isinstance(module, nn.Linear):
            module.to(dtype)
    return network


class Decoder:
    """Each slot holds a timeline, of which all but the last step is cached."""

    def __init__(self, network: Network, slots: int) -> None:
        self.network, self.rules, self.slots = network, network.rules, slots
        dtype = fast_dtype(network.tokens.weight)
        # The last slot is for the rows that pad a graph's batch.
        self.cache = KeyValueCache(network.shape, slots + 1, network.device, dtype)
        self.graphs = Graphs(network.device) if self.cache.has_gpu_kernel else None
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
        for group in in_batches(windows, PREFILL_TOKENS[self.network.device.type]):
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

    def step(self, slots: Array, ending: Array) -> Tensor:
        """Read these slots' last steps, and return the chances of the next.

        The rows marked `ending` get END if the grammar allows it. A GPU is not waited for.
        """
        inputs = Inputs.empty(len(slots), self.rules)
        read_next(self.histories, self.lengths, slots, self.rules, self.readers, inputs)
        inputs.positions[:] = self.positions[slots]
        self.positions[slots] += 1
        if not self.graphs:
            arrays = (slots, ending, *inputs)
            return self._chances(*(torch.as_tensor(x, device=self.network.device) for x in arrays))
        rows = min(max(1 << (len(slots) - 1).bit_length(), FEWEST_GRAPH_ROWS), self.slots)
        tensors = [
            padded(slots, rows, self.slots),
            *(padded(x, rows, 0) for x in (ending, *inputs)),
        ]
        return self.graphs.run(self._chances, tensors)[: len(slots)]

    def draw(
        self, slots: Array, chances: Array, top_k: int | None, rng: np.random.Generator
    ) -> None:
        self._make_room(self.lengths[slots].max() + 1)
        draw_next(chances, top_k or chances.shape[1], rng, self.histories, self.lengths, slots)

    def _chances(self, slots: Tensor, ending: Tensor, *columns: Tensor) -> Tensor:
        inputs = Inputs(*columns)
        hidden = self.network(inputs, self.cache.attention(slots, inputs.positions))
        logits = self.network.logits(hidden, inputs, len(slots) if self.graphs else None)
        logits[:, END].add_(ending, alpha=1e9)
        return torch.where(inputs.allowed, logits, -math.inf).softmax(-1)

    def _make_room(self, length: int) -> None:
        if length > self.histories.shape[1]:
            grown = np.zeros((self.slots, 2 * length), STEP)
            grown[:, : self.histories.shape[1]] = self.histories
            self.histories = grown
