"""How many windows fit in memory at once, and how many make a step."""

from collections.abc import Callable

import torch
from torch import Tensor

from luteal.training import distributed

LARGEST_BATCH, SMALLEST_BATCH, LARGEST_CPU_BATCH = 2048, 16, 64
FEWEST_STEPS = 100
"""In an epoch: a small cohort in large batches would hardly be trained."""
GPU_SHARE = 0.25
"""Of its memory, for what the backward pass keeps. The rest is for passing tensors."""
CPU_BYTES = 32 << 20
"""A processor gains nothing from more than its caches hold."""


def windows_that_fit(forward: Callable[[int], object], device: torch.device) -> int:
    """Measured from what a pass over so many windows saves for its gradients.

    It depends on the card's size and not on what is free, so that a resumed run is the same run.
    """

    def saved_bytes(count: int) -> int:
        sizes = {}

        def note(tensor: Tensor) -> Tensor:
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
            return tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            forward(count)
        return sum(sizes.values())

    room: float = CPU_BYTES
    if device.type == "cuda":
        room = GPU_SHARE * torch.cuda.get_device_properties(device).total_memory
    [fitting] = distributed.as_first_has(room / max(saved_bytes(2) - saved_bytes(1), 1))
    return _power_of_two(min(fitting, LARGEST_BATCH))


def batch_size(fitting: int, windows: int, device: torch.device) -> int:
    """On a processor a step's cost grows with its batch, so more steps beat larger ones."""
    largest = LARGEST_BATCH if device.type == "cuda" else LARGEST_CPU_BATCH
    return max(_power_of_two(min(fitting, largest, windows / FEWEST_STEPS)), SMALLEST_BATCH)


def _power_of_two(most: float) -> int:
    return 1 << max(int(most).bit_length() - 1, 0)
