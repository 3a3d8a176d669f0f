"""The state machine as plain Python, for one small job.

Compiling takes ten seconds the first time, and even loading the result takes longer than one
person's forecast does.
"""

from types import FunctionType

import numpy as np
from numba.extending import is_jitted

from luteal.cohort.schema import Array
from luteal.events import machine
from luteal.events.machine import Inputs, Readers, Rules, Targets

MOST_STEPS = 4_000


def is_quicker(steps: int) -> bool:
    return steps <= MOST_STEPS and not machine.read_windows.signatures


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
    steps, windows, states = (array.view(np.recarray) for array in (steps, windows, readers.states))
    readers = readers._replace(states=states)
    names["read_windows"](steps, offsets, windows, rules, readers, inputs, targets)
