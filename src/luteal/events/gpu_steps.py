"""Training steps that keep a GPU busy.

Threads pack the coming batches and send them over. Each is padded a little, to one of a few
shapes, so that its forward and backward pass can be replayed as one CUDA graph.
"""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from luteal.cohort.schema import Array
from luteal.events.attention import Attention
from luteal.events.loss import summed, surprises
from luteal.events.machine import UNSCORED, Inputs, Targets
from luteal.events.network import Block, Network, Through, through_block
from luteal.events.tokens import Timelines
from luteal.events.training_kernel import attend
from luteal.events.windows import Batch, pack
from luteal.training.device import precision
from luteal.training.graphs import Graphs, padded

ROWS_AT_A_TIME = 256
PACKERS, STEPS_AHEAD = 3, 6


@dataclass(frozen=True)
class TiledAttention:
    positions: Tensor
    stops: Tensor

    def __call__(self, layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        keys, values = keys.expand_as(queries), values.expand_as(queries)
        return attend(queries, keys, values, self.positions, self.stops)[0].flatten(1)


def in_fixed_shapes(batch: Batch) -> list[Tensor]:
    """The inputs, the targets and each row's window's stop. Padding is alone and unscored."""
    rows = ROWS_AT_A_TIME * math.ceil(sum(batch.sizes) / ROWS_AT_A_TIME)
    return [
        *(padded(column, rows) for column in batch.inputs),
        padded(batch.targets.tokens, rows, UNSCORED),
        padded(batch.targets.length_bounds, rows, 0),
        padded(np.cumsum(batch.sizes, dtype=np.int32).repeat(batch.sizes), rows, rows),
    ]


class GpuSteps:
    def __init__(
        self, network: Network, training: Timelines, weight: float, compiled: bool
    ) -> None:
        """`weight` multiplies the summed loss."""
        self.network, self.training, self.weight = network, training, weight
        self.through = _compiled() if compiled else through_block
        self.weights = list(network.parameters())
        self.gradients = [torch.zeros_like(each) for each in self.weights]
        self.graphs = Graphs(network.device)
        self.sending = torch.cuda.Stream(network.device, priority=-1)
        self.packers = ThreadPoolExecutor(PACKERS)
        self.coming: dict[int, Future[list[Tensor]]] = {}

    def backward(self, step: int, windows_of: Callable[[int], Array]) -> None:
        self.coming = {
            later: self.coming.get(later) or self.packers.submit(self._send, windows_of(later))
            for later in range(step, step + STEPS_AHEAD)
        }
        if not (tensors := self.coming[step].result()):
            return
        for tensor in tensors:
            tensor.record_stream(torch.cuda.current_stream())
        self.graphs.run(self._differentiate, tensors)
        for weight, gradient in zip(self.weights, self.gradients, strict=True):
            weight.grad = gradient

    def _send(self, windows: Array) -> list[Tensor]:
        if not len(windows):
            return []
        with torch.cuda.stream(self.sending):
            tensors = in_fixed_shapes(pack(self.training, windows, self.network.rules))
            sent = [tensor.to(self.network.device, non_blocking=True) for tensor in tensors]
        self.sending.synchronize()
        return sent

    def _differentiate(self, *tensors: Tensor) -> None:
        network, (*columns, tokens, bounds, stops) = self.network, tensors
        inputs, targets = Inputs(*columns), Targets(tokens, bounds)
        attention = TiledAttention(inputs.positions.int(), stops)
        with precision(network):
            hidden = network(inputs, attention, self.through)
            parts = surprises(
                network, hidden, inputs, targets, masked=network.shape.grammar, fixed_shapes=True
            )
        gradients = torch.autograd.grad(self.weight * summed(*parts), self.weights)
        torch._foreach_copy_(self.gradients, gradients)


@cache
def _compiled() -> Through:
    """Compiled once for all layers and all numbers of rows; the graphs then fix the shapes."""
    compiled = torch.compile(through_block, fullgraph=True)

    def through(
        block: Block, x: Tensor, turns: Tensor | None, attention: Attention, layer: int
    ) -> Tensor:
        assert isinstance(attention, TiledAttention)
        for tensor in (x, attention.positions, attention.stops) + (
            () if turns is None else (turns,)
        ):
            torch._dynamo.maybe_mark_dynamic(tensor, 0)
        return compiled(block, x, turns, attention, 0)

    return through
