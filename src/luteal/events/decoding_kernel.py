# mypy: allow-untyped-defs
"""One decoding step of attention on a GPU, each row reading only its own positions.

PyTorch's flash attention would fill a tile of 128 queries with padding, at four times the cost.
"""

import triton
import triton.language as tl
from torch import Tensor

KEYS_AT_A_TIME = 32


@triton.jit
def _attend(
    Q, NewK, NewV, K, V, Slots, Positions, Out,
    CONTEXT: tl.constexpr, KV_HEADS: tl.constexpr, SIZE: tl.constexpr, TILE: tl.constexpr,
):  # fmt: skip
    """`Q`, `NewK` and `NewV` are each a pointer and the stride of its rows."""
    head, heads, row = tl.program_id(0), tl.num_programs(0), tl.program_id(1)
    own = head * SIZE + tl.arange(0, SIZE)
    shared = head * KV_HEADS // heads * SIZE + tl.arange(0, SIZE)
    q = tl.load(Q[0] + row * Q[1] + own).to(tl.float32) * SIZE**-0.5
    k, v = tl.load(NewK[0] + row * NewK[1] + shared), tl.load(NewV[0] + row * NewV[1] + shared)
    slot = tl.load(Slots + row) * (CONTEXT * KV_HEADS * SIZE) + shared
    position = tl.load(Positions + row)
    tl.store(K + slot + position * (KV_HEADS * SIZE), k)
    tl.store(V + slot + position * (KV_HEADS * SIZE), v)
    top, total, out = tl.sum(q * k), 1.0, v.to(tl.float32)
    for first in range(0, position, TILE):
        earlier = first + tl.arange(0, TILE)
        cells, seen = slot[None, :] + earlier[:, None] * (KV_HEADS * SIZE), earlier < position
        keys, values = tl.load(K + cells, seen[:, None], 0), tl.load(V + cells, seen[:, None], 0)
        scores = tl.where(seen, tl.sum(keys * q[None, :], 1), -1e30)
        new_top = tl.maximum(top, tl.max(scores))
        weights, fade = tl.exp(scores - new_top), tl.exp(top - new_top)
        out = out * fade + tl.sum(weights[:, None] * values, 0)
        top, total = new_top, total * fade + tl.sum(weights)
    tl.store(Out + row * heads * SIZE + own, out / total)


def attend(
    new: tuple[Tensor, Tensor, Tensor], keys: Tensor, values: Tensor, slots: Tensor, at: Tensor
) -> Tensor:
    """Store the `new` keys and values `at` their positions, and attend with the new queries."""
    out = new[0].new_empty(new[0].shape)
    arguments = (*((x, x.stride(0)) for x in new), keys, values, slots, at, out)
    _attend[out.shape[1], len(out)](*arguments, *keys.shape[1:], KEYS_AT_A_TIME, num_warps=1)
    return out.flatten(1)
