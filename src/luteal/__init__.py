"""Generative models, synthetic cohorts and forecasts from period-tracker logs."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from luteal.api import (
        Cohort,
        LutealError,
        Task,
        audit,
        cycles,
        embed,
        evaluate,
        export,
        forecast,
        load,
        read,
        simulate,
        train,
    )

__all__ = [
    "Cohort",
    "LutealError",
    "Task",
    "audit",
    "cycles",
    "embed",
    "evaluate",
    "export",
    "forecast",
    "load",
    "read",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    # Late, so that `luteal --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'luteal' has no attribute {name!r}")
    from luteal import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
