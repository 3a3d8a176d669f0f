"""Where to compute, and in what precision."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from luteal.errors import LutealError
from luteal.training import distributed

Arrays = TypeVar("Arrays", bound=tuple[Any, ...])
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
NARROWEST_REDUCED = 256
"""A narrower network spends its time outside matrix products, so casting gains it little."""


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA where there is one."""
    _keep_freed_memory()
    distributed.take_gpu()
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name not in ("cpu", "cuda") or (name == "cuda" and not torch.cuda.is_available()):
        raise LutealError(f"there is no device {name!r} here; use cpu, or cuda with a GPU")
    return torch.device(name)


def _keep_freed_memory() -> None:
    """glibc hands a step's tensors back to the kernel, and faulting them in again costs a third."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 512 << 20)
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)


def fast_dtype(weight: Tensor) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is several times slower."""
    if weight.is_cuda:
        fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        fast = torch.cpu._is_amx_tile_supported() and weight.shape[-1] >= NARROWEST_REDUCED
    return torch.bfloat16 if fast else torch.float32


def precision(network: nn.Module, *, portable: bool = False) -> torch.autocast:
    """A block in which the network's matrix products run in the fast type.

    With `portable`, a narrow network gives the same answers on a GPU as on a CPU.
    """
    weight = next(network.parameters())
    reduced = fast_dtype(weight) == torch.bfloat16
    reduced &= not portable or weight.shape[-1] >= NARROWEST_REDUCED
    # A cast that is kept for later would be missing from a CUDA graph.
    return torch.autocast(weight.device.type, torch.bfloat16, reduced, not weight.is_cuda)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """A block whose random weights the seed decides, and which leaves the caller's state alone."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def to_device(arrays: Arrays, device: torch.device) -> Arrays:
    """A named tuple of arrays as one of tensors."""
    return type(arrays)(*(torch.as_tensor(array, device=device) for array in arrays))
