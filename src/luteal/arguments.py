"""A wrong argument gets one clear line, before any work is done."""

import datetime
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral, Real
from os import PathLike
from types import NoneType
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar, get_args, get_origin

import numpy as np
import pandas as pd

from luteal.cohort.split import FOLDS
from luteal.errors import LutealError, require

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Kind(NamedTuple):
    types: Any
    wanted: str
    allows: Callable[[Any], bool] = lambda value: True


_KINDS = {
    "seed min_cycles prompt_cycles": Kind(Integral, "a whole number, 0 or more", lambda n: n >= 0),
    "users epochs rollouts top_k": Kind(Integral, "a whole number, 1 or more", lambda n: n >= 1),
    "fold": Kind(Integral, f"0 to {FOLDS - 1}", lambda n: 0 <= n < FOLDS),
    "ahead": Kind(Integral, "a whole number"),
    "minutes": Kind(Real, "a number above 0", lambda n: 0 < n < 1e7),
    "epsilon": Kind(Real, "a number above 0, to 1000", lambda n: 0 < n <= 1000),
    "delta": Kind(Real, "a number from 1e-30 to below 1", lambda n: 1e-30 <= n < 1),
    "force daily full heat_map other_people": Kind((int, np.bool_), "True or False"),
    "preset sensor device birth_control": Kind(str, "text"),
    "out path grid": Kind((str, PathLike), "a path"),
    "today": Kind(
        (str, datetime.date, NoneType), "a date, or 'last'", lambda day: day is not pd.NaT
    ),
    "tasks": Kind(Sequence, "a list of luteal.Task objects"),
    "columns": Kind(
        Mapping,
        "a dict from our column names to yours",
        lambda pairs: all(isinstance(name, str) for pair in pairs.items() for name in pair),
    ),
    "drop_users": Kind((PathLike, Iterable), "a list of ids, or the path of one"),
}
KINDS = {name: kind for names, kind in _KINDS.items() for name in names.split()}
"""An argument's name means the same in every verb."""


def check(name: str, value: Any) -> None:
    types, wanted, allows = KINDS[name]
    # To Python, True is a whole number.
    fits = isinstance(value, types) and not (isinstance(value, bool) and types in (Integral, Real))
    require(fits, f"{name} has the type {type(value).__name__}; give {wanted}")
    if not allows(value):
        raise LutealError(f"{name} is {value}; give {wanted}")


def checked(verb: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Checks each argument by its name, or against the choices that its annotation lists."""
    signature = inspect.signature(verb)

    @wraps(verb)
    def checking(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        for name, value in signature.bind(*arguments, **named).arguments.items():
            annotation = signature.parameters[name].annotation
            if value is None and ("None" in str(annotation) or NoneType in get_args(annotation)):
                continue
            if choices := _choices(annotation):
                is_choice = isinstance(value, str) and value in choices
                require(is_choice, f"{name} is {value!r}; use one of {', '.join(choices)}")
            elif name in KINDS:
                check(name, value)
        return verb(*arguments, **named)

    return checking


def _choices(annotation: Any) -> list[str]:
    literals = (each for each in (annotation, *get_args(annotation)) if get_origin(each) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]
