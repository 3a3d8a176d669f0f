"""A wrong argument gets one clear line, before any work is done."""

import datetime
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from typing import Any, ParamSpec, Protocol, TypeVar, runtime_checkable

import numpy as np

from luteal.errors import require
from luteal.stats.split import FOLDS

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@runtime_checkable
class _Model(Protocol):
    network: Any


@runtime_checkable
class _Export(Protocol):
    runs: Any


_KINDS: dict[str, tuple[Any, str]] = {
    "seed fold users epochs ahead min_cycles prompt_cycles rollouts top_k": (
        Integral,
        "a whole number",
    ),
    "minutes epsilon delta": (Real, "a number"),
    "force daily full heat_map other_people": ((int, np.bool_), "True or False"),
    "preset prior sensor format device birth_control": (str, "text"),
    "out": ((str, PathLike), "a path"),
    "model parent": ((str, PathLike, _Model, _Export), "a model, or the path of its folder"),
    "today": ((str, datetime.date), "a date, or 'last'"),
    "tasks": (Sequence, "a list of luteal.Task objects"),
    "columns": (Mapping, "a dict from our column names to yours"),
    "drop_users": ((PathLike, Iterable), "a list of ids, or the path of one"),
}
KINDS = {name: kind for names, kind in _KINDS.items() for name in names.split()}
"""An argument's name means the same in every verb."""


def checked(verb: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """None passes wherever the verb's annotation allows it."""
    signature = inspect.signature(verb)

    @wraps(verb)
    def checking(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in signature.bind(*arguments, **named).arguments.items():
            if name in KINDS:
                types, wanted = KINDS[name]
                optional = "None" in str(signature.parameters[name].annotation) or name == "today"
                require(
                    isinstance(value, types) or (value is None and optional),
                    f"{name} has the type {type(value).__name__}; give {wanted}",
                )
        return verb(*arguments, **named)

    return checking


def check_budget(minutes: float | None, epochs: int | None) -> None:
    require(minutes is None or 0 < minutes < 1e7, f"minutes is {minutes}; give a number above 0")
    require(epochs is None or epochs > 0, f"epochs is {epochs}; give 1 or more")


def check_draw(fold: int, seed: int) -> None:
    require(fold in range(FOLDS), f"fold is {fold}; give 0 to {FOLDS - 1}")
    require(seed >= 0, f"seed is {seed}; give 0 or more")
