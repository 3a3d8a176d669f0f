"""From PyTorch networks to ONNX graphs that take any number of steps or days."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from luteal.cohort.schema import Array
from luteal.events.cycle_head import CycleHead
from luteal.events.machine import Inputs
from luteal.events.network import Network
from luteal.portable.runtime import Graph, Run

OPSET = 18


class OneWindow(nn.Module):
    """The time-to-event head's answer at the end of one person's last window."""

    def __init__(self, network: Network, head: CycleHead) -> None:
        super().__init__()
        self.network, self.head = network, head

    def forward(
        self, tokens: Tensor, cues: Tensor, statistics: Tensor, habits: Tensor, clock: Tensor
    ) -> tuple[Tensor, ...]:
        positions = torch.arange(len(tokens))
        inputs = Inputs(tokens, positions, cues, statistics, habits, clock, allowed=None)
        return tuple(self.head(self.network(inputs, _attention)[-1:], clock[-1:]))


def _attention(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    q, k, v = (x.expand_as(queries).transpose(0, 1)[None] for x in (queries, keys, values))
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)[0].transpose(0, 1).flatten(1)


class _SummedRows(nn.Module):
    """An EmbeddingBag, which PyTorch would export as a slow loop."""

    def __init__(self, bag: nn.EmbeddingBag) -> None:
        super().__init__()
        self.weight = bag.weight

    def forward(self, rows: Tensor) -> Tensor:
        return F.embedding(rows, self.weight).sum(1)


class _NativeLstm(nn.Module):
    """ONNX's own operator. PyTorch's tracing of an LSTM fixes the number of days."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.width = lstm.hidden_size
        self.layers = nn.ModuleList()
        for layer in lstm.all_weights:
            # PyTorch's gates run input, forget, cell, output; ONNX's input, output, forget, cell.
            new, old, *biases = (w.unflatten(0, (4, -1))[[0, 3, 1, 2]].flatten(0, 1) for w in layer)
            self.layers.append(nn.ParameterList([new[None], old[None], torch.cat(biases)[None]]))

    def forward(self, days: Tensor) -> tuple[Tensor, None]:
        x = days.transpose(0, 1)
        for weights in self.layers:
            x = torch.onnx.ops.symbolic(
                "LSTM",
                [x, *weights.parameters()],
                {"hidden_size": self.width},
                dtype=x.dtype,
                shape=(x.shape[0], 1, x.shape[1], self.width),
                version=OPSET,
            ).squeeze(1)
        return x.transpose(0, 1), None


STAND_INS = {nn.EmbeddingBag: _SummedRows, nn.LSTM: _NativeLstm}


def in_pytorch(network: nn.Module) -> Run:
    @torch.no_grad()
    def run(*inputs: Array) -> list[Array]:
        return [output.numpy() for output in network(*map(torch.from_numpy, inputs))]

    return run


def to_onnx(network: nn.Module, graph: Graph, example: Sequence[Array]) -> bytes:
    network = copy.deepcopy(network)
    for name, module in list(network.named_modules()):
        if type(module) in STAND_INS:
            network.set_submodule(name, STAND_INS[type(module)](module))
    # An axis of length 1, or as long as another, would be taken for fixed.
    free = (5, 3)[: len(graph.axes)]
    arguments = tuple(torch.from_numpy(np.resize(x, free + x.shape[len(free) :])) for x in example)
    shapes = [dict.fromkeys(range(len(free)), torch.export.Dim.DYNAMIC)] * len(arguments)
    # Only strict tracing leaves `len(x)` free, and only the other kind takes an ONNX operator.
    strict = isinstance(network, OneWindow)
    with _quietly():
        program = torch.onnx.export(
            torch.export.export(network, arguments, dynamic_shapes=shapes, strict=strict),
            dynamic_shapes=[dict(enumerate(graph.axes))] * len(arguments),
            input_names=graph.inputs,
            output_names=graph.outputs,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for part in (model.graph, *model.graph.node):
        del part.metadata_props[:]  # stack traces, with this machine's paths
    return model.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of PyTorch's own affairs. What it makes is checked afterwards."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)
