"""Causal attention within each of many windows that lie end to end, and none between them."""

import itertools
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec

import torch
from torch import Tensor
from torch.nn import functional as F

Attention = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""Layer, queries, keys and values, each [tokens, heads, size], to what was attended, flat."""


def suits_kernels(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    """Whether our own GPU kernels can run. Without them there are no CUDA graphs either."""
    return _is_reduced_gpu(device, dtype) and head_size in (16, 32, 64) and _has_triton()


def _is_reduced_gpu(device: torch.device, dtype: torch.dtype) -> bool:
    return device.type == "cuda" and dtype == torch.bfloat16


@cache
def _has_triton() -> bool:
    compilers = (os.environ.get("CC", "gcc"), "clang")  # it builds its launchers with one
    return find_spec("triton") is not None and any(map(shutil.which, compilers))


@dataclass(frozen=True)
class PackedAttention:
    """On any device. Without flash attention, equal neighbours run as one."""

    sizes: list[int]

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        if _is_reduced_gpu(queries.device, queries.dtype) and queries.shape[-1] % 8 == 0:
            return self._flash(queries, keys, values)
        runs = [(len(list(run)), size) for size, run in itertools.groupby(self.sizes)]
        parts = (x.split([count * size for count, size in runs]) for x in (queries, keys, values))
        attended = []
        for run, *windows in zip(runs, *parts, strict=True):
            q, k, v = (x.unflatten(0, run).transpose(1, 2) for x in windows)
            # Expanded rather than grouped, so that the backward pass can share out the heads.
            out = F.scaled_dot_product_attention(q, k.expand_as(q), v.expand_as(q), is_causal=True)
            attended.append(out.transpose(1, 2).flatten(0, 1))
        return torch.cat(attended).flatten(1)

    def _flash(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """The kernel of `varlen_attn`, which in PyTorch 2.11 has no option for shared keys."""
        longest = max(*self.sizes, 2)  # 1 would be taken for a decoding step
        attended, *_ = torch.ops.aten._flash_attention_forward(
            *(queries, keys, values, self._offsets, self._offsets, longest, longest),
            dropout_p=0.0,
            is_causal=True,
            return_debug_mask=False,
        )
        return attended.flatten(1)

    @cached_property
    def _offsets(self) -> Tensor:
        offsets = [0, *itertools.accumulate(self.sizes)]
        return torch.tensor(offsets, dtype=torch.int32, device="cuda")
