"""The state machine as plain Python, for one small job.

Compiling takes ten seconds the first time, and even loading the result takes longer than one
person's forecast does.
"""

from collections import namedtuple
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numba.extending import is_jitted

from luteal.cohort.schema import Array
from luteal.events import machine
from luteal.events.machine import Inputs, Readers, Rules, Targets

MOST_POSITIONS = 10_000
STEPS_PER_POSITION = 70
"""Describing a position takes as long as passing over this many earlier steps."""


def is_quicker(steps: int, positions: int) -> bool:
    """For timelines of this many steps in all, of which the windows hold `positions`."""
    work = positions + steps / STEPS_PER_POSITION
    return work <= MOST_POSITIONS and not machine.read_windows.signatures


def read_windows(
    steps: Array,
    offsets: Array,
    windows: Array,
    rules: Rules,
    readers: Readers,
    inputs: Inputs,
    targets: Targets,
) -> None:
    """`machine.read_windows`, run from the same source."""
    names = dict(vars(machine))
    for name, function in vars(machine).items():
        if is_jitted(function):
            names[name] = FunctionType(function.py_func.__code__, names)
    # Python reads its own objects many times faster than NumPy's records and scalars.
    rules = Rules._make(part.tolist() if isinstance(part, np.ndarray) else part for part in rules)
    states: Any = [SimpleNamespace(**row._asdict()) for row in _rows(readers.states)]
    plain = readers._replace(states=states)
    names["read_windows"](_rows(steps), offsets, _rows(windows), rules, plain, inputs, targets)
    readers.states[:] = [tuple(vars(state).values()) for state in states]


def _rows(records: Array) -> list[Any]:
    row = namedtuple("row", records.dtype.names or ())  # type: ignore[misc]
    return list(map(row._make, records.tolist()))
