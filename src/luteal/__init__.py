"""Generative models, synthetic cohorts and forecasts from period-tracker logs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from luteal.api.cohorts import cycles as cycles
    from luteal.api.exports import export as export
    from luteal.api.forecasts import embed as embed
    from luteal.api.forecasts import forecast as forecast
    from luteal.api.judging import audit as audit
    from luteal.api.judging import evaluate as evaluate
    from luteal.api.models import load as load
    from luteal.api.models import train as train
    from luteal.cohort import Cohort as Cohort
    from luteal.errors import LutealError as LutealError
    from luteal.evaluation.tasks.task import Task as Task
    from luteal.io import read as read
    from luteal.simulator import simulate as simulate

_HOMES = {
    "Cohort": "cohort",
    "LutealError": "errors",
    "Task": "evaluation.tasks.task",
    "audit": "api.judging",
    "cycles": "api.cohorts",
    "embed": "api.forecasts",
    "evaluate": "api.judging",
    "export": "api.exports",
    "forecast": "api.forecasts",
    "load": "api.models",
    "read": "io",
    "simulate": "simulator",
    "train": "api.models",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Late, so that `luteal --help` does not wait for pandas.
    if name == "fertility":
        return import_module("luteal.fertility")
    if name not in _HOMES:
        raise AttributeError(f"module 'luteal' has no attribute {name!r}")
    return getattr(import_module(f"luteal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "fertility"]
