"""Continuing many timelines at once, under the grammar, with the batch kept full.

Every prompt that is started is run to its END, so the order of finishing selects nobody.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events.cache import KeyValueCache
from luteal.events.machine import Inputs, Readers, draw_next, read_next
from luteal.events.network import Network
from luteal.events.tokens import CS, END, STEP, Timelines
from luteal.events.windows import in_batches, last_windows, pack, window_sizes
from luteal.training.device import fast_dtype, precision, to_device

MOST_TOKENS = 200_000
MOST_DAYS = 60 * 365
SLOTS = {"cpu": 1024, "cuda": 4096}
CACHE_BYTES = {"cpu": 1 << 30, "cuda": 16 << 30}
PREFILL_TOKENS = 2048
REFILL_SHARE = 1 / 32
"""Free slots cost nothing, so they wait until this many can share one prefill."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A timeline that reaches a limit gets END at the first place the grammar allows it."""

    new_tokens: Array | int = MOST_TOKENS
    """One number, or one per prompt."""
    new_cycles: int = MOST_TOKENS
    """Cycles closed, counting any that the prompt leaves open."""


def sample(
    network: Network,
    prompts: Timelines,
    rng: np.random.Generator,
    *,
    rollouts: int = 1,
    top_k: int | None = None,
    limits: Limits | None = None,
    slots: int | None = None,
    on_finished: Callable[[int], None] = lambda count: None,
) -> Timelines:
    """Each prompt with what follows it, `rollouts` times in a row."""
    total, kind = len(prompts) * rollouts, network.device.type
    if slots is None:
        slots = min(SLOTS[kind], CACHE_BYTES[kind] // KeyValueCache.bytes_per_slot(network.shape))
    limits = limits or Limits()
    decoder = Decoder(network, max(min(slots, total), 1))
    last_step = prompts.lengths + limits.new_tokens
    last_block = prompts.count(CS) + limits.new_cycles
    job = np.zeros(decoder.slots, np.int64)
    busy = np.zeros(decoder.slots, bool)
    done: list[Array] = [np.zeros(0, STEP)] * total
    started = finished = 0

    with torch.inference_mode(), precision(network.device):
        while finished < total:
            free, full = np.flatnonzero(~busy)[: total - started], busy & decoder.is_full()
            running = np.flatnonzero(busy & ~full)
            if len(free) + full.sum() > REFILL_SHARE * len(running):
                job[free], busy[free] = started + np.arange(len(free)), True
                started += len(free)
                fresh, which = np.unique(job[free] // rollouts, return_inverse=True)
                decoder.load(prompts.take(fresh), which, free)
                decoder.roll(np.flatnonzero(full))
                running = np.flatnonzero(busy)

            logits, inputs = decoder.step(running)
            prompt, states = job[running] // rollouts, decoder.readers.states
            over = decoder.lengths[running] >= last_step[prompt]
            over |= states["blocks"][running] >= last_block[prompt]
            over |= states["elapsed"][running] >= MOST_DAYS
            chances = torch.where(inputs.allowed, logits, -math.inf)
            if over.any():
                chances[torch.from_numpy(over).to(network.device) & inputs.allowed[:, END], END] = (
                    1e9
                )
            decoder.draw(running, chances.softmax(-1).cpu().numpy(), top_k, rng)

            ended = running[decoder.last_tokens(running) == END]
            for slot in ended:
                done[job[slot]] = decoder.history(slot).copy()
            busy[ended] = False
            finished += len(ended)
            on_finished(len(ended))
    return Timelines.join(done)


class Decoder:
    """A fixed number of slots, each with a timeline of which all but the last step is cached."""

    def __init__(self, network: Network, slots: int) -> None:
        self.network, self.rules, self.slots = network, network.rules, slots
        self.cache = KeyValueCache(network.shape, slots, network.device, fast_dtype(network.device))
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
