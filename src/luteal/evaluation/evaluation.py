"""The whole evaluation of a model on a cohort, and its folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from luteal.cohort import Cohort
from luteal.cohort.split import SMALL_COHORT
from luteal.errors import require
from luteal.evaluation.next_period.backtest import TooFewCycles, backtest, is_cross_fitted
from luteal.evaluation.next_period.forecaster import model_forecaster
from luteal.evaluation.next_period.scores import MODEL, summarise
from luteal.evaluation.tables import write_tables
from luteal.evaluation.tasks.benchmark import benchmark
from luteal.evaluation.tasks.plan import FULL, QUICK, QUICK_SMALL
from luteal.evaluation.tasks.task import Task
from luteal.evaluation.unseen import unseen_people
from luteal.events.model import EventModel
from luteal.output import REPORT, FolderFormat
from luteal.progress import log
from luteal.stats.sampling import at_most

TABLES = ("tasks", "next_period", "next_period_by_day", "next_period_by_group")
EVALUATION_FORMAT = FolderFormat(
    kind="evaluation",
    manifest="evaluation.json",
    version=1,
    contents=(REPORT, *(f"{name}.csv" for name in TABLES)),
)
BACKTEST_PEOPLE = {False: 2_000, True: 20_000}
FOLLOWED_PEOPLE = {False: 120, True: 2_000}
"""By whether the run is full: about this many people's worth of cycles are scored every day."""
SMALLEST_GROUP = 10


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Summaries only: no table has a person's id or row. What was skipped is an empty table."""

    about: dict[str, Any]
    skipped: dict[str, str]
    """Why, by the name of the task or of the backtest."""
    tasks: pd.DataFrame
    next_period: pd.DataFrame
    """On a cycle's first day."""
    next_period_by_day: pd.DataFrame
    next_period_by_group: pd.DataFrame

    def write(self, folder: Path) -> None:
        """Everything but the report, into a folder of `EVALUATION_FORMAT`."""
        records = write_tables({name: getattr(self, name) for name in TABLES}, folder, 6)
        EVALUATION_FORMAT.write_manifest(folder, {**self.about, "skipped": self.skipped, **records})

    def __repr__(self) -> str:
        return f"<Evaluation on {self.about['people']['unseen']:,} unseen people>"


def evaluate(
    model: EventModel,
    cohort: Cohort,
    tasks: Sequence[Task],
    *,
    full: bool,
    min_cycles: int,
    other_people: bool,
    seed: int,
) -> Evaluation:
    people, why = unseen_people(model, cohort, other_people=other_people)
    log.info("%s That is %s of %s.", why, f"{len(people):,}", f"{len(cohort):,}")
    plan = FULL if full else QUICK_SMALL if len(people) < SMALL_COHORT else QUICK
    if len(people) < SMALL_COHORT:
        log.info("With so few, the tasks are cross-validated by person.")
    table, skipped, cross_validated = benchmark(model, cohort, people, tasks, plan, seed)

    scored = at_most(BACKTEST_PEOPLE[full], people, seed)
    followed = min(FOLLOWED_PEOPLE[full] / len(scored), 1)
    forecasters = {MODEL: model_forecaster(model)} if model.network.cycle_head else {}
    if not forecasters:
        skipped["the model's next period"] = "It has no time-to-event head; baselines run alone."
    try:
        scores = backtest(
            forecasters, cohort, scored, min_cycles=min_cycles, followed=followed, seed=seed
        )
        summaries = _summaries(scores, seed)
    except TooFewCycles as error:
        require(len(table), f"nothing can be evaluated here: {error}")
        skipped["next period"], summaries = f"Not backtested: {error}.", [pd.DataFrame()] * 3
    for name, reason in skipped.items():
        log.info("Skipped %s. %s", name, reason)

    about = {
        "seed": seed,
        "model": {"summary": model.summary(), "preset": model.training["preset"]},
        "people": {"origin": cohort.origin, "all": len(cohort), "unseen": len(people), "why": why},
        "plan": {**asdict(plan), "main": plan.main._asdict(), "cross_validated": cross_validated},
        "backtest": {
            "min_cycles": min_cycles,
            "followed": followed,
            "cross_fitted": is_cross_fitted(len(cohort), len(scored)),
        },
    }
    return Evaluation(about, skipped, table, *summaries)


def _summaries(scores: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
    first_day = scores[scores["day"] == 0]
    by_group = pd.concat(
        [first_day.assign(by=by, group=first_day[by].astype("str")) for by in ("age", "regularity")]
    )
    parts = ((scores[scores["followed"]], ["day"]), (by_group, ["by", "group"]))
    tables = [summarise(first_day, seed=seed)]
    for rows, by in parts:
        rows = rows[rows.groupby(by)["user_id"].transform("nunique") >= SMALLEST_GROUP]
        tables.append(summarise(rows, by, seed=seed) if len(rows) else pd.DataFrame())
    return tables
