"""CUDA graphs. A step is hundreds of small kernels, which take longer to launch than to run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

Shapes = tuple[torch.Size, ...]


class Graphs:
    """One function of tensors, with a graph for each set of shapes that comes a second time.

    The function must not wait for the GPU or copy from the host. What it returns holds only
    until the next call, since the graphs share their memory.
    """

    def __init__(self, device: torch.device) -> None:
        self.device, self.stream = device, torch.cuda.Stream(device)
        self.pool = torch.cuda.graph_pool_handle()
        self.inputs: dict[Shapes, list[Tensor]] = {}
        self.captured: dict[Shapes, tuple[torch.cuda.CUDAGraph, Any]] = {}

    def run(self, function: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
        # Given the function each time: keeping its owner would be a cycle, which holds GPU memory.
        shapes = tuple(tensor.shape for tensor in tensors)
        if is_new := shapes not in self.inputs:
            self.inputs[shapes] = [torch.empty_like(each, device=self.device) for each in tensors]
        inputs = self.inputs[shapes]
        for ours, theirs in zip(inputs, tensors, strict=True):
            ours.copy_(theirs, non_blocking=True)
        if is_new:  # libraries set themselves up on a first call, which a graph cannot hold
            with self._aside():
                return function(*inputs)
        if shapes not in self.captured:
            self._make_room(shapes)
            self.captured[shapes] = self._capture(function, inputs)
        graph, output = self.captured[shapes]
        graph.replay()
        return output

    def _make_room(self, shapes: Shapes) -> None:
        """A graph fits in the memory of a larger one, and cannot claim what lies idle elsewhere."""
        if all(shapes[0] > other[0] for other in self.captured):
            self.captured, self.pool = {}, torch.cuda.graph_pool_handle()
        idle = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        if torch.cuda.mem_get_info(self.device)[0] < idle:
            torch.cuda.empty_cache()

    def _capture(
        self, function: Callable[..., Any], inputs: list[Tensor]
    ) -> tuple[torch.cuda.CUDAGraph, Any]:
        """`torch.cuda.graph` would always empty the allocator's cache, which takes far longer."""
        graph = torch.cuda.CUDAGraph()
        with self._aside():
            with torch.inference_mode(False):  # it makes random state that training's graphs share
                graph.capture_begin(self.pool, capture_error_mode="thread_local")
            try:
                return graph, function(*inputs)
            finally:
                graph.capture_end()

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """The default stream cannot be captured."""
        main = torch.cuda.current_stream(self.device)
        self.stream.wait_stream(main)
        with torch.cuda.stream(self.stream):
            yield
        main.wait_stream(self.stream)


def padded(array: Any, rows: int, fill: int | None = None) -> Tensor:
    """An array with further rows, of `fill` or like its first, in memory that a GPU can fetch."""
    dtype = torch.from_numpy(array).dtype
    tensor = torch.empty(rows, *array.shape[1:], dtype=dtype, pin_memory=True)
    view = tensor.numpy()
    view[: len(array)], view[len(array) :] = array, array[0] if fill is None else fill
    return tensor
