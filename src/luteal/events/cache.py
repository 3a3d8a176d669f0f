"""The keys and values of every timeline being sampled, a slot each, allocated once."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events import attention_kernel
from luteal.events.attention import Attention, suits_kernels
from luteal.events.presets import Architecture

CPU_BYTES = 1 << 30
GPU_SHARE, MOST_OF_FREE = 0.5, 0.8


def affordable_slots(shape: Architecture, device: torch.device, dtype: torch.dtype) -> int:
    numbers = 2 * shape.layers * shape.kv_heads * shape.context * shape.head_size
    if device.type == "cpu":
        return CPU_BYTES // (4 * numbers)
    torch.cuda.empty_cache()
    free, total = torch.cuda.mem_get_info(device)
    # By the card's size where there is room, so that a seed repeats whatever else it holds.
    return int(min(GPU_SHARE * total, MOST_OF_FREE * free)) // (dtype.itemsize * numbers)


class KeyValueCache:
    def __init__(
        self, shape: Architecture, slots: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.shape = shape
        shares_keys = (shape.heads, shape.kv_heads) == (attention_kernel.HEADS, 1)
        self.has_cpu_kernel = device.type == "cpu" and shares_keys
        self.has_gpu_kernel = suits_kernels(device, dtype, shape.head_size)
        size = (2, shape.layers, slots, shape.context, shape.kv_heads, shape.head_size)
        # The kernels read nothing unwritten, so untouched pages cost nothing.
        if self.has_cpu_kernel:
            self.keys, self.values = torch.from_numpy(np.empty(size, np.float32))
        else:
            allocate = torch.empty if self.has_gpu_kernel else torch.zeros
            self.keys, self.values = allocate(size, device=device, dtype=dtype)

    def fill(
        self, layers: list[tuple[Tensor, Tensor]], sizes: Array, window: Array, slots: Array
    ) -> None:
        """Copy packed windows in: `slots[i]` gets `window[i]`, so rollouts share one prefill."""
        row, position = ragged.expand(sizes[window])
        cells = ragged.offsets_of(sizes)[window][row], slots[row] * self.shape.context
        source, target = torch.from_numpy(np.stack(cells) + position).to(self.keys.device)
        for layer, (keys, values) in enumerate(layers):
            self._store(layer, target, keys.index_select(0, source), values.index_select(0, source))

    def attention(self, slots: Tensor, positions: Tensor) -> Attention:
        """Attention for one new token in each of these slots, which it also stores."""
        if self.has_cpu_kernel:
            return self._on_cpu(slots.numpy(), positions.numpy())
        return (self._on_gpu if self.has_gpu_kernel else self._padded)(slots, positions)

    def _on_cpu(self, slots: Array, positions: Array) -> Attention:
        kernel = attention_kernel.kernel(self.shape.head_size)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            out = torch.empty(queries.shape)
            new = (x.float().contiguous().numpy() for x in (queries, keys[:, 0], values[:, 0]))
            stored = (x[layer, :, :, 0].numpy() for x in (self.keys, self.values))
            kernel(*new, *stored, slots, positions, out.numpy())
            return out.flatten(1)

        return attend

    def _on_gpu(self, slots: Tensor, positions: Tensor) -> Attention:
        from luteal.events.decoding_kernel import attend

        return lambda layer, *new: attend(
            new, self.keys[layer], self.values[layer], slots, positions
        )

    def _padded(self, slots: Tensor, positions: Tensor) -> Attention:
        rows, length = int(slots.max()) + 1, int(positions.max()) + 1
        reach = positions.new_zeros(rows).index_copy_(0, slots, positions)
        visible = torch.arange(length, device=slots.device) <= reach[:, None, None, None]

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            self._store(layer, slots * self.shape.context + positions, keys, values)
            # Heads that share a key are laid out as that key's several queries.
            grouped = queries.unflatten(1, (self.shape.kv_heads, -1)).to(self.keys.dtype)
            spread = grouped.new_zeros(rows, *grouped.shape[1:]).index_copy_(0, slots, grouped)
            k, v = (x[layer, :rows, :length].transpose(1, 2) for x in (self.keys, self.values))
            return F.scaled_dot_product_attention(spread, k, v, visible)[slots].flatten(1)

        return attend

    def _store(self, layer: int, cells: Tensor, keys: Tensor, values: Tensor) -> None:
        for stored, new in ((self.keys, keys), (self.values, values)):
            stored[layer].flatten(0, 1).index_copy_(0, cells, new.to(stored.dtype))
