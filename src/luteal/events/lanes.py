"""Independent jobs side by side: a core each on a CPU, and a stream each on a GPU.

A decoding step is hundreds of small operations. Cores that split each one mostly wait for each
other; cores that run a batch each do not. A GPU would wait for the state machine between steps,
so it takes two batches by turns.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import torch

from luteal.training.device import precision

MOST_LANES = 8
"""Beyond this they queue for Python's lock."""
GPU_LANES = 2


def lanes_for(device: torch.device, most: int) -> int:
    wanted = min(torch.get_num_threads(), MOST_LANES) if device.type == "cpu" else GPU_LANES
    return max(min(wanted, most), 1)


def side_by_side(
    network: torch.nn.Module, lanes: list[Iterator[int]], on_step: Callable[[int], None]
) -> None:
    """Run each to its end, handing `on_step` what they yield. An error or Ctrl-C stops them all."""
    stopped, turn = threading.Event(), threading.Lock()

    def run(lane: Iterator[int]) -> None:
        with torch.inference_mode(), precision(network):  # each thread needs its own
            for value in lane:
                if stopped.is_set():
                    return
                with turn:
                    on_step(value)

    if len(lanes) == 1:
        return run(lanes[0])
    if next(network.parameters()).is_cuda:
        return run(_by_turns(lanes))
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // len(lanes), 1))
    with ThreadPoolExecutor(len(lanes)) as pool:
        try:
            for future in wait([pool.submit(run, it) for it in lanes], None, FIRST_EXCEPTION).done:
                future.result()
        finally:
            stopped.set()
            torch.set_num_threads(threads)


def _by_turns(lanes: list[Iterator[int]]) -> Iterator[int]:
    torch.cuda.synchronize()
    turns = deque((lane, torch.cuda.Stream()) for lane in lanes)
    while turns:
        lane, stream = turns.popleft()
        with torch.cuda.stream(stream):
            value = next(lane, None)
        if value is not None:
            turns.append((lane, stream))
            yield value
