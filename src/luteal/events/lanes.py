"""Independent jobs on a CPU, a core each.

A decoding step is hundreds of small operations. Cores that split each one mostly wait for each
other; cores that run a batch each do not.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import torch

from luteal.training.device import precision

MOST_LANES = 8
"""Beyond this they queue for Python's lock."""


def lanes_for(device: torch.device, most: int) -> int:
    return max(min(torch.get_num_threads(), MOST_LANES, most), 1) if device.type == "cpu" else 1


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
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // len(lanes), 1))
    with ThreadPoolExecutor(len(lanes)) as pool:
        try:
            for future in wait([pool.submit(run, it) for it in lanes], None, FIRST_EXCEPTION).done:
                future.result()
        finally:
            stopped.set()
            torch.set_num_threads(threads)
