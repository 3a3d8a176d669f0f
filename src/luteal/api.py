"""The verbs of the Python interface. Those that need PyTorch import it when called."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import pandas as pd

from luteal.cohort import Cohort
from luteal.cycle import cycle_table, daily_table
from luteal.errors import LutealError, require
from luteal.evaluation.tasks.standard import TASKS
from luteal.evaluation.tasks.task import Task
from luteal.events.presets import DEFAULT_PRESET, PRESETS
from luteal.io import Source, export_csv, read
from luteal.simulator import simulate
from luteal.stats.split import FOLDS, SMALL_COHORT
from luteal.training.recipe import Keep

if TYPE_CHECKING:
    from luteal.evaluation.evaluation import Evaluation
    from luteal.events.model import EventModel
    from luteal.forecasting.tables import Today

__all__ = ["Cohort", "LutealError", "Task", "read", "simulate"]

Location = str | PathLike[str]


def cycles(source: Source, *, daily: bool = False) -> pd.DataFrame:
    """Everyone's cycles: `user_id, start, length, period_length, excluded`.

    With `daily`, a row per day instead: `user_id, date, cycle_day, phase, excluded`.
    """
    return pd.concat(cycles_in_parts(read(source), daily=daily), ignore_index=True)


def cycles_in_parts(cohort: Cohort, *, daily: bool) -> Iterator[pd.DataFrame]:
    return map(daily_table if daily else cycle_table, cohort.shards())


def export(
    source: Source, out: Location, *, format: Literal["csv"] = "csv", force: bool = False
) -> None:
    """Write a cohort as a folder of CSV tables that `read` gives back unchanged."""
    require(format == "csv", f"there is no export format {format!r}; use csv")
    export_csv(read(source), out, force=force)


def load(
    model: "Location | EventModel | None" = None, *, device: str | None = None
) -> "EventModel":
    """Open a model folder; or, given None or "starter", the model that comes with Luteal."""
    from luteal.events.model import EventModel

    if isinstance(model, EventModel):
        return model
    if model is None or (str(model) == "starter" and not Path(model).exists()):
        return EventModel.starter(device)
    return EventModel.load(model, device=device)


def train(
    source: Source,
    *,
    preset: str | None = None,
    parent: "Location | EventModel | None" = None,
    minutes: float | None = None,
    epochs: int | None = None,
    keep: Keep = "best",
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> "EventModel":
    """Train an event model on 60% of the people; 10% validate and 30% are never seen.

    Args:
        preset: "tiny", "small" or "paper", trained from scratch. Without one, a cohort of under
            1,000 people adapts the starter model, and a larger one trains "tiny".
        parent: A model to adapt to this cohort and its vocabulary, in place of a preset.
        minutes: A time budget. With `epochs` too, the first limit reached ends the run.
        keep: The weights with the "best" validation loss, or the "last" ones.
        epsilon: Make the whole model differentially private for each person. The steps are then
            fixed beforehand and the last weights kept; a private parent's budget adds to this.
        delta: By default, the smaller of 1e-5 and a tenth of one over the number of people.
        fold: 0 to 3; each holds out other people.
        out: A model folder to write. The same call then resumes a run that was killed.
    """
    require(not (preset and parent), "a preset trains from scratch; give it or --from, not both")
    require(preset in (None, *PRESETS), f"there is no preset {preset!r}; use {', '.join(PRESETS)}")
    require(minutes is None or 0 < minutes < 1e7, f"minutes is {minutes}; give a number above 0")
    require(epochs is None or epochs > 0, f"epochs is {epochs}; give 1 or more")
    require(keep in get_args(Keep), f"keep is {keep!r}; use best or last")
    require(epsilon is None or 0 < epsilon <= 1000, f"epsilon is {epsilon}; give above 0, to 1000")
    require(delta is None or epsilon is not None, "delta goes with --epsilon; give that too")
    require(delta is None or 1e-30 <= delta < 1, f"delta is {delta}; give from 1e-30 to below 1")
    require(
        epsilon is None or find_spec("opacus"),
        "--epsilon needs Opacus; install it with: pip install opacus",
    )
    require(fold in range(FOLDS), f"fold is {fold}; give 0 to {FOLDS - 1}")
    require(seed >= 0, f"seed is {seed}; give 0 or more")
    cohort = read(source)

    if epsilon is None:
        from luteal.events.train import train as train_openly

        run = partial(train_openly, keep=keep)
    else:
        from luteal.events.private_train import train_privately

        run = partial(train_privately, epsilon=epsilon, delta=delta)
    if not preset and not parent and len(cohort) < SMALL_COHORT:
        parent = load(device=device)
    start = None if parent is None else load(parent, device=device)
    return run(
        cohort,
        PRESETS[start.training["preset"] if start else preset or DEFAULT_PRESET],
        parent=start,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        fold=fold,
        device=device,
        out=None if out is None else Path(out),
        force=force,
    )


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

    require(seed >= 0, f"seed is {seed}; give 0 or more")
    if out is not None:
        AUDIT_FORMAT.check_target(Path(out), force=force)
    cohort, shared = read(source), None if synthetic is None else read(synthetic)

    from luteal.auditing.audit import audit as run_audit

    result = run_audit(load(model), cohort, shared, heat_map=heat_map, seed=seed)
    if out is not None:
        write_audit(result, Path(out), force=force)
    return result


def forecast(
    source: Source,
    model: "Location | EventModel | None" = None,
    *,
    today: "Today" = None,
    daily: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Next periods: `user_id, today, status, p_unlogged, next_period, low_80, high_80`.

    `today` is a date, or "last" for each person's last logged day; later entries are ignored.
    With `daily`, a row per coming day instead: `user_id, date, p_period_start`, and a column per
    symptom, for which `seed` fixes the sampling. Without a model, the starter forecasts.
    """
    parts = forecast_in_parts(read(source), model, today=today, daily=daily, seed=seed)
    return pd.concat(parts, ignore_index=True)


def forecast_in_parts(
    cohort: Cohort, model: "Location | EventModel | None", *, today: "Today", daily: bool, seed: int
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.tables import forecast_tables

    return forecast_tables(load(model), cohort, today, daily=daily, seed=seed)


def embed(
    source: Source, model: "Location | EventModel | None" = None, *, today: "Today" = None
) -> pd.DataFrame:
    """A vector per person, from what she had logged by `today`: `user_id, e0, e1, ...`."""
    return pd.concat(embed_in_parts(read(source), load(model), today=today), ignore_index=True)


def embed_in_parts(
    cohort: Cohort, model: "EventModel", *, today: "Today"
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.embedding import embedding_tables

    return embedding_tables(model, cohort, today)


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
    require(min_cycles >= 0 and seed >= 0, "min cycles and seed must be 0 or more")
    from luteal.evaluation import evaluation
    from luteal.report.evaluation import save_evaluation

    if out is not None:
        evaluation.EVALUATION_FORMAT.check_target(Path(out), force=force)
    cohort = read(source)
    result = evaluation.evaluate(
        load(model),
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
