"""Cutting histories into windows that fit the context.

A window is her prompt followed by the steps from `start` up to `stop`. One that begins
mid-history opens with RESUME and repeats a quarter of a context, with no loss before `scored`.
Every step is scored in exactly one window, and sampling and forecasting see it in that same one.
"""

from typing import NamedTuple

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events import uncompiled
from luteal.events.machine import Inputs, Readers, Rules, Targets, read_windows
from luteal.events.tokens import PROMPT_LENGTH, Timelines

WINDOW = np.dtype([(name, np.int64) for name in ("person", "start", "scored", "stop")])


class Batch(NamedTuple):
    """Windows packed end to end, with no padding."""

    sizes: list[int]
    inputs: Inputs
    targets: Targets
    readers: Readers


def all_windows(lengths: Array, context: int) -> Array:
    """The windows that cover the first `lengths` steps of each timeline."""
    person, index = ragged.expand(_last_index(lengths, context) + 1)
    return _windows(person, index, lengths[person], context)


def last_windows(lengths: Array, context: int) -> Array:
    """For each timeline, the window in which its step `lengths - 1` is scored."""
    return _windows(np.arange(len(lengths)), _last_index(lengths, context), lengths, context)


def window_sizes(windows: Array) -> Array:
    return windows["stop"] - windows["start"] + PROMPT_LENGTH


def in_batches(windows: Array, tokens: int) -> list[Array]:
    """Split windows, in order, into batches of about this many tokens."""
    batch = (np.cumsum(window_sizes(windows)) - 1) // tokens
    return np.split(windows, np.flatnonzero(ragged.run_starts(batch)))[1:]


def pack(timelines: Timelines, windows: Array, rules: Rules, *, compiled: bool = True) -> Batch:
    sizes = window_sizes(windows).tolist()
    inputs, targets = Inputs.empty(sum(sizes), rules), Targets.empty(sum(sizes))
    readers = Readers.blank(len(windows), rules)
    read = read_windows if compiled else uncompiled.read_windows
    read(timelines.steps, timelines.offsets, windows, rules, readers, inputs, targets)
    return Batch(sizes, inputs, targets, readers)


def _stride(context: int) -> int:
    return context - PROMPT_LENGTH - context // 4


def _last_index(lengths: Array, context: int) -> Array:
    return np.maximum((lengths - 1 - context) // _stride(context) + 1, 0)


def _windows(person: Array, index: Array, lengths: Array, context: int) -> Array:
    shift = index * _stride(context)
    windows = np.empty(len(person), WINDOW)
    windows["person"] = person
    windows["start"] = PROMPT_LENGTH + shift
    windows["scored"] = np.where(index > 0, context + shift - _stride(context), 0)
    windows["stop"] = np.minimum(context + shift, lengths)
    return windows
