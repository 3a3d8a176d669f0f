"""Several processes on one job, started by `torchrun`. Without it, all of this is a no-op.

Every process must make the same calls to `barrier`, `add_up` and `copy_from_first`, in order.
"""

import atexit
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from torch import Tensor

Items = TypeVar("Items")
LONGEST_WAIT = timedelta(days=7)
"""One process may wait out another's whole run. A process that dies is noticed at once."""

_is_alone = ContextVar("is_alone", default=False)


class PeerStopped(Exception):
    """Another process failed or was killed. The cause is in its output, not in this one's."""


def world_size() -> int:
    return int(os.environ["WORLD_SIZE"]) if _is_launched() and not _is_alone.get() else 1


def rank() -> int:
    return int(os.environ["RANK"]) if world_size() > 1 else 0


def is_first() -> bool:
    return rank() == 0


def share_of(items: Items) -> Items:
    """This process's part of a list, range, array or tensor: every n-th item. It may be empty."""
    return items[rank() :: world_size()]  # type: ignore[index]


@contextmanager
def alone() -> Iterator[None]:
    """A block in which this process is the first and only one, so that `fit` trains by itself."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def barrier() -> None:
    """Wait until every process is here."""
    total(0)


def total(*numbers: float) -> list[float]:
    """Each number, summed over the processes."""
    if world_size() == 1:
        return list(numbers)
    import torch

    values = torch.tensor(numbers, dtype=torch.float64)
    add_up(values)
    return values.tolist()


def as_first_has(*numbers: float) -> list[float]:
    """The first process's numbers, for whatever all must agree on, such as a clock."""
    return total(*(number if is_first() else 0 for number in numbers))


def add_up(tensor: "Tensor") -> None:
    """Replace the tensor with its sum over the processes."""
    if world_size() > 1:
        import torch

        with _talking():
            torch.distributed.all_reduce(tensor)


def copy_from_first(tensors: Iterable["Tensor"]) -> None:
    if world_size() > 1:
        import torch

        for tensor in tensors:
            with _talking():
                torch.distributed.broadcast(tensor.detach(), 0)


@cache
def join() -> None:
    """Meet the other processes and take this one's GPU. Call it before using a GPU."""
    if not _is_launched():
        return
    import torch

    if gpus := torch.cuda.device_count():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    if not torch.distributed.is_initialized():
        backends = "cpu:gloo,cuda:nccl" if gpus else "gloo"
        torch.distributed.init_process_group(backends, timeout=LONGEST_WAIT)
        atexit.register(torch.distributed.destroy_process_group)


def _is_launched() -> bool:
    return all(name in os.environ for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR"))


@contextmanager
def _talking() -> Iterator[None]:
    join()
    try:
        yield
    except RuntimeError as error:
        raise PeerStopped(str(error).splitlines()[0]) from error
