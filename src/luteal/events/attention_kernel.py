"""One decoding step of shared-key attention on a CPU, each row reading only its own positions.

PyTorch has no CPU attention for rows of unequal length: it pads them all to the longest.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit

from luteal.cohort.schema import Array

HEADS = 4
"""Four query heads share each key and value that is loaded."""


@njit(cache=True, fastmath=True, inline="always")
def _softmax(scores: Array, powers: Array) -> None:
    """In place. libm's exp does not vectorise, so 2**x is built from its exponent bits."""
    top = scores[0]
    for at in range(len(scores)):
        top = max(top, scores[at])
    for at in range(len(scores)):
        x = max(scores[at] - top, np.float32(-100))
        whole = np.floor(x + np.float32(0.5))
        y = (x - whole) * np.float32(np.log(2))
        series = np.float32(1 / 24) + y * (np.float32(1 / 120) + y * np.float32(1 / 720))
        series = np.float32(1 / 2) + y * (np.float32(1 / 6) + y * series)
        scores[at] = np.float32(1) + y * (np.float32(1) + y * series)
        powers[at] = (np.int32(whole) + np.int32(127)) << np.int32(23)
    scale, total = powers.view(np.float32), np.float32(0)
    for at in range(len(scores)):
        scores[at] *= scale[at]
        total += scores[at]
    share = np.float32(1) / total
    for at in range(len(scores)):
        scores[at] *= share


@cache
def kernel(size: int) -> Callable[..., None]:
    """The kernel for heads of this size, which must be a constant for its loops to unroll."""
    to_base_two = np.float32(np.log2(np.e) / np.sqrt(size))

    @njit(cache=True, fastmath=True, nogil=True)
    def attend(
        queries: Array,  # [rows, HEADS, size]
        new_keys: Array,  # [rows, size]
        new_values: Array,
        keys: Array,  # [slots, context, size]
        values: Array,
        slots: Array,
        positions: Array,
        out: Array,  # [rows, HEADS, size]
    ) -> None:
        weights = np.empty((HEADS, keys.shape[1]), np.float32)
        powers = np.empty(keys.shape[1], np.int32)
        q, sums = np.empty((HEADS, size), np.float32), np.empty((HEADS, size), np.float32)
        for row in range(len(slots)):
            k, v, length = keys[slots[row]], values[slots[row]], positions[row] + 1
            for j in range(size):
                k[length - 1, j], v[length - 1, j] = new_keys[row, j], new_values[row, j]
            for head in range(HEADS):
                for j in range(size):
                    q[head, j], sums[head, j] = queries[row, head, j] * to_base_two, 0
            _score(q, k, length, weights, size)
            for head in range(HEADS):
                _softmax(weights[head, :length], powers)
            _gather(weights, v, length, sums, size)
            for head in range(HEADS):
                for j in range(size):
                    out[row, head, j] = sums[head, j]

    return attend


@njit(cache=True, fastmath=True, inline="always")
def _score(q: Array, k: Array, length: int, scores: Array, size: int) -> None:
    for at in range(length):
        s0 = s1 = s2 = s3 = np.float32(0)
        for j in range(size):
            key = k[at, j]
            s0 += q[0, j] * key
            s1 += q[1, j] * key
            s2 += q[2, j] * key
            s3 += q[3, j] * key
        scores[0, at], scores[1, at], scores[2, at], scores[3, at] = s0, s1, s2, s3


@njit(cache=True, fastmath=True, inline="always")
def _gather(weights: Array, v: Array, length: int, sums: Array, size: int) -> None:
    for at in range(length):
        w0, w1, w2, w3 = weights[0, at], weights[1, at], weights[2, at], weights[3, at]
        for j in range(size):
            value = v[at, j]
            sums[0, j] += w0 * value
            sums[1, j] += w1 * value
            sums[2, j] += w2 * value
            sums[3, j] += w3 * value
