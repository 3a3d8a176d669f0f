"""Verbs that judge a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from luteal.api.models import load
from luteal.arguments import checked
from luteal.errors import require
from luteal.evaluation.tasks.standard import TASKS
from luteal.evaluation.tasks.task import Task
from luteal.io import Source, read
from luteal.output import Location

if TYPE_CHECKING:
    from luteal.evaluation.evaluation import Evaluation
    from luteal.events.model import EventModel


@checked
def audit(
    model: "Location | EventModel",
    source: Source,
    *,
    synthetic: "Source | None" = None,
    out: Location | None = None,
    heat_map: bool = False,
    seed: int = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Judge a model and its synthetic people for privacy and fidelity: what `audit.json` holds.

    Args:
        source: The cohort that the model was trained on.
        synthetic: The very cohort to be shared. Without it, the model generates one.
        out: A folder for `report.html` and `audit.json`.
        heat_map: Show some real people's logged days, which makes the result private.
    """
    from luteal.report.audit import AUDIT_FORMAT, write_audit

    if out is not None:
        AUDIT_FORMAT.check_target(Path(out), force=force)
    model, cohort = load(model), read(source)
    shared = None if synthetic is None else read(synthetic)

    from luteal.auditing.audit import audit as run_audit

    result = run_audit(model, cohort, shared, heat_map=heat_map, seed=seed)
    if out is not None:
        write_audit(result, Path(out), force=force)
    return result


@checked
def evaluate(
    model: "Location | EventModel",
    source: Source,
    *,
    tasks: Sequence[Task] = TASKS,
    full: bool = False,
    min_cycles: int = 3,
    other_people: bool = False,
    seed: int = 0,
    out: Location | None = None,
    force: bool = False,
) -> "Evaluation":
    """Score a model beside baselines, on the people whom it never saw.

    The result's tables are `tasks`, `next_period`, `next_period_by_day` and `..._by_group`.

    Args:
        tasks: By default the paper's six.
        full: Run every strategy in every sweep, on more people.
        min_cycles: The backtest forecasts the cycles that follow at least this many.
        other_people: Vouch that none of these people trained the model.
        out: A folder for `evaluation.json`, the tables as CSV and `report.html`.
    """
    require(all(isinstance(task, Task) for task in tasks), "give tasks as luteal.Task objects")
    from luteal.evaluation import evaluation
    from luteal.report.evaluation import save_evaluation

    if out is not None:
        evaluation.EVALUATION_FORMAT.check_target(Path(out), force=force)
    model, cohort = load(model), read(source)
    result = evaluation.evaluate(
        model,
        cohort,
        tasks,
        full=full,
        min_cycles=min_cycles,
        other_people=other_people,
        seed=seed,
    )
    if out is not None:
        save_evaluation(result, Path(out), private=cohort.is_real, force=force)
    return result
