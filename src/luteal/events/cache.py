"""The keys and values of every timeline being sampled, a slot each, allocated once."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events import attention_kernel
from luteal.events.network import Attention
from luteal.events.presets import Architecture


class KeyValueCache:
    def __init__(
        self, shape: Architecture, slots: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.shape = shape
        shares_keys = (shape.heads, shape.kv_heads) == (attention_kernel.HEADS, 1)
        self.has_kernel = device.type == "cpu" and shares_keys
        size = (2, shape.layers, slots, shape.kv_heads, shape.context, shape.head_size)
        if self.has_kernel:  # it reads nothing unwritten, so untouched pages cost nothing
            self.keys, self.values = torch.from_numpy(np.empty(size, np.float32))
        else:
            self.keys, self.values = torch.zeros(size, device=device, dtype=dtype)

    @staticmethod
    def bytes_per_slot(shape: Architecture) -> int:
        return 8 * shape.layers * shape.kv_heads * shape.context * shape.head_size

    def fill(
        self, layers: list[tuple[Tensor, Tensor]], sizes: Array, window: Array, slots: Array
    ) -> None:
        """Copy packed windows in: `slots[i]` gets `window[i]`, so rollouts share one prefill."""
        row, position = ragged.expand(sizes[window])
        source = self._index(ragged.offsets_of(sizes)[window][row] + position)
        at = (self._index(slots[row]), slice(None), self._index(position))
        for layer, (keys, values) in enumerate(layers):
            self.keys[layer][at] = keys[source].to(self.keys.dtype)
            self.values[layer][at] = values[source].to(self.keys.dtype)

    def attention(self, slots: Array, positions: Array) -> Attention:
        """Attention for one new token in each of these slots, which it also stores."""
        return (self._ragged if self.has_kernel else self._padded)(slots, positions)

    def _ragged(self, slots: Array, positions: Array) -> Attention:
        kernel = attention_kernel.kernel(self.shape.head_size)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            out = torch.empty(queries.shape)
            new = (x.float().contiguous().numpy() for x in (queries, keys[:, 0], values[:, 0]))
            stored = (x[layer, :, 0].numpy() for x in (self.keys, self.values))
            kernel(*new, *stored, slots, positions, out.numpy())
            return out.flatten(1)

        return attend

    def _padded(self, slots: Array, positions: Array) -> Attention:
        rows, length = int(slots.max()) + 1, int(positions.max()) + 1
        reach = np.zeros(rows, np.int64)
        reach[slots] = positions
        visible = self._index(np.arange(length)) <= self._index(reach)[:, None, None, None]
        slot, position = self._index(slots), self._index(positions)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            self.keys[layer][slot, :, position] = keys.to(self.keys.dtype)
            self.values[layer][slot, :, position] = values.to(self.keys.dtype)
            # Heads that share a key are laid out as that key's several queries.
            grouped = queries.unflatten(1, (self.shape.kv_heads, -1)).to(self.keys.dtype)
            spread = grouped.new_zeros(rows, *grouped.shape[1:]).index_copy_(0, slot, grouped)
            k, v = (x[layer, :rows, :, :length] for x in (self.keys, self.values))
            return F.scaled_dot_product_attention(spread, k, v, visible)[slot].flatten(1)

        return attend

    def _index(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.keys.device)
