# mypy: allow-untyped-defs
"""Flash attention (Dao et al., 2022) over packed windows, for training on a GPU.

PyTorch's kernel cuts each window into tiles of 128 by 128. Most of our windows are under two
tiles long, so it would mostly multiply padding. Here tiles are smaller and run across windows.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE = 64
"""The rows of a training batch must be a multiple of this."""
OPTIONS = {"num_warps": 4, "num_stages": 3}


@triton.jit
def _cells(x, rows, SIZE: tl.constexpr):
    """Of this program's head. `x` is a pointer and the strides of its rows and heads."""
    return x[0] + tl.program_id(0) * x[2] + rows[:, None] * x[1] + tl.arange(0, SIZE)[None, :]


@triton.jit
def _scores(a, b, behind, position, SIZE: tl.constexpr):
    """In base two. A query sees the keys that are 0 to `position` rows behind it."""
    scores = tl.dot(a, tl.trans(b)) * (1.4426950409 * SIZE**-0.5)
    return tl.where(behind.to(tl.uint32) <= position.to(tl.uint32), scores, -1e30)


@triton.jit
def _forward(Q, K, V, Out, LogSums, Positions, SIZE: tl.constexpr, TILE: tl.constexpr):
    first = tl.program_id(1) * TILE
    rows = first + tl.arange(0, TILE)
    q, position = tl.load(_cells(Q, rows, SIZE)), tl.load(Positions + rows)[:, None]
    top, total = tl.full([TILE], -1e30, tl.float32), tl.zeros([TILE], tl.float32)
    out = tl.zeros([TILE, SIZE], tl.float32)
    for back in range(0, tl.load(Positions + first).to(tl.int32) + TILE, TILE):
        keys = rows - back
        k, v = tl.load(_cells(K, keys, SIZE)), tl.load(_cells(V, keys, SIZE))
        scores = _scores(q, k, rows[:, None] - keys[None, :], position, SIZE)
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, fade = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        out = tl.dot(weights.to(v.dtype), v, out * fade[:, None])
        top, total = new_top, total * fade + tl.sum(weights, 1)
    tl.store(_cells(Out, rows, SIZE), out / total[:, None])
    tl.store(LogSums + tl.program_id(0) * tl.num_programs(1) * TILE + rows, top + tl.log2(total))


@triton.jit
def _backward_queries(
    Q, K, V, Out, dOut, dQ, LogSums, Means, Positions, SIZE: tl.constexpr, TILE: tl.constexpr
):
    first, head = tl.program_id(1) * TILE, tl.program_id(0) * tl.num_programs(1) * TILE
    rows = first + tl.arange(0, TILE)
    q, position = tl.load(_cells(Q, rows, SIZE)), tl.load(Positions + rows)[:, None]
    d_out, log_sum = tl.load(_cells(dOut, rows, SIZE)), tl.load(LogSums + head + rows)[:, None]
    mean = tl.sum(d_out.to(tl.float32) * tl.load(_cells(Out, rows, SIZE)), 1)
    tl.store(Means + head + rows, mean)
    dq = tl.zeros([TILE, SIZE], tl.float32)
    for back in range(0, tl.load(Positions + first).to(tl.int32) + TILE, TILE):
        keys = rows - back
        k, v = tl.load(_cells(K, keys, SIZE)), tl.load(_cells(V, keys, SIZE))
        weights = tl.exp2(_scores(q, k, rows[:, None] - keys[None, :], position, SIZE) - log_sum)
        d_scores = weights * (tl.dot(d_out, tl.trans(v)) - mean[:, None])
        dq = tl.dot(d_scores.to(k.dtype), k, dq)
    tl.store(_cells(dQ, rows, SIZE), dq * SIZE**-0.5)


@triton.jit
def _backward_keys(
    Q, K, V, dOut, dK, dV, LogSums, Means, Positions, Stops, SIZE: tl.constexpr, TILE: tl.constexpr
):
    first, head = tl.program_id(1) * TILE, tl.program_id(0) * tl.num_programs(1) * TILE
    keys = first + tl.arange(0, TILE)
    k, v = tl.load(_cells(K, keys, SIZE)), tl.load(_cells(V, keys, SIZE))
    dk, dv = tl.zeros([TILE, SIZE], tl.float32), tl.zeros([TILE, SIZE], tl.float32)
    for ahead in range(0, tl.load(Stops + first + TILE - 1) - first, TILE):
        rows = keys + ahead
        q, d_out = tl.load(_cells(Q, rows, SIZE)), tl.load(_cells(dOut, rows, SIZE))
        position, mean = tl.load(Positions + rows)[None, :], tl.load(Means + head + rows)[None, :]
        scores = _scores(k, q, rows[None, :] - keys[:, None], position, SIZE)
        weights = tl.exp2(scores - tl.load(LogSums + head + rows)[None, :])
        dv = tl.dot(weights.to(v.dtype), d_out, dv)
        dk = tl.dot((weights * (tl.dot(v, tl.trans(d_out)) - mean)).to(k.dtype), q, dk)
    tl.store(_cells(dK, keys, SIZE), dk * SIZE**-0.5)
    tl.store(_cells(dV, keys, SIZE), dv)


def _launch(kernel: triton.JITFunction, *tensors: Tensor) -> None:
    rows, heads, size = tensors[0].shape
    arguments = ((x, x.stride(0), x.stride(1)) if x.ndim == 3 else x for x in tensors)
    kernel[heads, rows // TILE](*arguments, size, TILE, **OPTIONS)


def _outputs(q: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:
    return q.new_empty(q.shape), q.new_empty(q.shape[1], q.shape[0], dtype=torch.float32)


def _gradients(d_out: Tensor, saved: list[Tensor]) -> Tensor:
    """Of queries, keys and values side by side, as their projection wants them."""
    return d_out.new_empty(d_out.shape[0], 3 * d_out.shape[1], d_out.shape[2])


@torch.library.custom_op("luteal::attend", mutates_args=())
def attend(
    q: Tensor, k: Tensor, v: Tensor, positions: Tensor, stops: Tensor
) -> tuple[Tensor, Tensor]:
    """Each row gives its position in its window, and the row at which that window stops."""
    out, log_sums = _outputs(q)
    _launch(_forward, q, k, v, out, log_sums, positions)
    return out, log_sums


@torch.library.custom_op("luteal::attend_backward", mutates_args=())
def _attend_backward(d_out: Tensor, saved: list[Tensor]) -> Tensor:
    q, k, v, positions, stops, out, log_sums = saved
    dq, dk, dv = (gradients := _gradients(d_out, saved)).chunk(3, 1)
    d_out, means = d_out.contiguous(), torch.empty_like(log_sums)
    _launch(_backward_queries, q, k, v, out, d_out, dq, log_sums, means, positions)
    _launch(_backward_keys, q, k, v, d_out, dk, dv, log_sums, means, positions, stops)
    return gradients


def _differentiate(ctx, d_out, _):
    gradients = _attend_backward(d_out, list(ctx.saved_tensors))
    return *gradients.split([d_out.shape[1]] * 3, 1), None, None


attend.register_fake(_outputs)
_attend_backward.register_fake(_gradients)
attend.register_autograd(
    _differentiate,
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs, *output),
)
