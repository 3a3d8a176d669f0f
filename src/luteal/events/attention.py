"""Causal attention within each of many windows that lie end to end, and none between them."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

Attention = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""Layer, queries, keys and values, each [tokens, heads, size], to what was attended, flat."""


def suits_flash(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    return device.type == "cuda" and dtype == torch.bfloat16 and head_size % 8 == 0


@dataclass(frozen=True)
class FlashAttention:
    """All windows in one kernel, on a GPU. Windows may be empty, so that shapes can repeat."""

    offsets: Tensor
    longest: int

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        # The kernel of `varlen_attn`, which in PyTorch 2.11 has no option for shared keys.
        attended, *_ = torch.ops.aten._flash_attention_forward(
            *(queries, keys, values, self.offsets, self.offsets, self.longest, self.longest),
            dropout_p=0.0,
            is_causal=True,
            return_debug_mask=False,
        )
        return attended.flatten(1)


@dataclass(frozen=True)
class PackedAttention:
    """On any device. Without flash attention, equal neighbours run as one."""

    sizes: list[int]

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if suits_flash(queries.device, queries.dtype, queries.shape[-1]):
            return self._flash(layer, queries, keys, values)
        runs = [(len(list(run)), size) for size, run in itertools.groupby(self.sizes)]
        parts = (x.split([count * size for count, size in runs]) for x in (queries, keys, values))
        attended = []
        for run, *windows in zip(runs, *parts, strict=True):
            q, k, v = (x.unflatten(0, run).transpose(1, 2) for x in windows)
            # Expanded rather than grouped, so that the backward pass can share out the heads.
            out = F.scaled_dot_product_attention(q, k.expand_as(q), v.expand_as(q), is_causal=True)
            attended.append(out.transpose(1, 2).flatten(0, 1))
        return torch.cat(attended).flatten(1)

    @cached_property
    def _flash(self) -> FlashAttention:
        offsets = [0, *itertools.accumulate(self.sizes)]
        longest = max(*self.sizes, 2)  # 1 would be taken for a decoding step
        return FlashAttention(torch.tensor(offsets, dtype=torch.int32, device="cuda"), longest)
