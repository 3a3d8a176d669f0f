"""Wall time, CPU time and peak memory of a process of its own.

A child's peak starts at its parent's size, so whatever measures must import nothing heavy.
"""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

LUTEAL = (sys.executable, "-m", "luteal")
FINISHED = (0, 3, 4)
"""Exit codes; the last two are verdicts of `audit`."""


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float
    output: str


def measure(*command, cwd=None):
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=cwd)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read().strip()
    if child.returncode not in FINISHED:
        raise ChildProcessError(f"{child.args} ended with {child.returncode}:\n{said[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names):
    print_row(*names)
    print("|" + "---|" * len(names), flush=True)
