"""Several processes on one job, started by `torchrun`. Without it, all of this is a no-op.

Every process must make the same calls, in the same order, to whatever waits for the others.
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
    from torch.distributed import Store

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


def bytes_from(sender: int, message: bytes) -> bytes:
    """The message that process `sender` gave."""
    if world_size() == 1:
        return message
    import torch

    [size] = total(len(message) * (rank() == sender))
    buffer = bytearray(message if rank() == sender else int(size))
    with _talking():
        torch.distributed.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), sender)
    return bytes(buffer)


def is_first_to_fail() -> bool:
    """True in one process alone, so that one failure is told once."""
    if not join.cache_info().currsize:
        return True
    import torch

    atexit.unregister(torch.distributed.destroy_process_group)  # it may wait for the others
    try:
        return join().add("failures", 1) == 1
    except torch.distributed.DistError:  # the first machine is gone
        return True


def take_gpu() -> None:
    """Make plain "cuda" mean this process's own card."""
    import torch

    if _is_launched() and (gpus := torch.cuda.device_count()):
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)


@cache
def join() -> "Store":
    """Meet the other processes. Whatever waits for them does this by itself."""
    import torch

    # Its default arguments hold whatever group exists on import, and optimisers import it. A group
    # so held keeps its threads past its end, and they can abort the process as it exits.
    import torch.distributed.nn

    take_gpu()
    store, *_ = next(torch.distributed.rendezvous("env://"))
    # The store outlives a restart, and still holds the addresses of the dead.
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    store = torch.distributed.PrefixStore(f"luteal/{attempt}", store)
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group(
            "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo",
            store=store,
            rank=rank(),
            world_size=world_size(),
            timeout=LONGEST_WAIT,
        )
        atexit.register(torch.distributed.destroy_process_group)
    return store


def _is_launched() -> bool:
    return all(name in os.environ for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR"))


@contextmanager
def _talking() -> Iterator[None]:
    join()
    try:
        yield
    except RuntimeError as error:
        raise PeerStopped(str(error).splitlines()[0]) from error
