"""Training steps that keep a GPU busy.

Threads pack the coming batches and send them over. Each is padded a little, to one of a few
shapes, so that its forward and backward pass can be replayed as one CUDA graph.
"""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from luteal.cohort.schema import Array
from luteal.events.loss import summed, surprises
from luteal.events.machine import UNSCORED, Inputs, Targets
from luteal.events.network import Network
from luteal.events.tokens import Timelines
from luteal.events.training_kernel import attend
from luteal.events.windows import Batch, pack
from luteal.progress import log
from luteal.training.device import precision
from luteal.training.graphs import Graphs, padded

ROWS_AT_A_TIME = 256
PACKERS, STEPS_AHEAD = 3, 6


@dataclass(eq=False)  # PyTorch 2.11 cannot compile one that hashes its fields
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
        self.loss = _compiled_loss if compiled else _loss
        if compiled:
            log.info("Compiling the network for this long run, which takes about a minute.")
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
        with precision(self.network):
            loss = self.loss(self.network, *tensors)
        torch._foreach_copy_(self.gradients, torch.autograd.grad(self.weight * loss, self.weights))


def _loss(network: Network, *tensors: Tensor) -> Tensor:
    *columns, tokens, bounds, stops = tensors
    inputs, targets, masked = Inputs(*columns), Targets(tokens, bounds), network.shape.grammar
    hidden = network(inputs, TiledAttention(inputs.positions.int(), stops))
    return summed(*surprises(network, hidden, inputs, targets, masked=masked, fixed_shapes=True))


def _compiled_loss(network: Network, *tensors: Tensor) -> Tensor:
    """Compiled once, for any number of rows: each graph then fixes that number."""
    for tensor in tensors:
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
    return torch.compile(_loss)(network, *tensors)
