"""However a command is cut short, it ends in one line."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

from luteal.errors import LutealError
from luteal.training import distributed

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def one_line_endings() -> Iterator[None]:
    received: list[int] = []

    def unwind(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # Unwind on `kill` as on Ctrl-C, so that no half-written output stays behind.
    for number in STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, unwind)
    try:
        yield
    except BaseException as error:
        if received:  # compiled libraries turn an interrupt into errors of their own
            _end("stopped; nothing is left half-written", 128 + received[0])
        if isinstance(error, LutealError):
            _end(f"error: {error}")
        if isinstance(error, distributed.PeerStopped):
            _end("error: another process stopped; run the same command again")
        if isinstance(error, ModuleNotFoundError) and str(error.name).partition(".")[0] == "torch":
            _end(
                "error: this needs PyTorch; install torch (an ONNX export runs without it, but "
                "only in forecast and fertility predict)"
            )
        if isinstance(error, BrokenPipeError):  # as under `head`, which has what it wanted
            sys.exit(1)
        if isinstance(error, OSError):
            where = f"{error.filename}: " if error.filename else ""
            _end(
                f"error: {where}{error.strerror or error}; check the path, its rights and its disk"
            )
        raise


def _end(line: str, status: int = 1) -> NoReturn:
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
    if distributed.is_first_to_fail():
        print(line, file=sys.stderr)
    sys.exit(status)
