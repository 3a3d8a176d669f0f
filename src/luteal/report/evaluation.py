"""The evaluation as a page, and its folder written whole."""

from pathlib import Path

import pandas as pd

from luteal.evaluation.evaluation import EVALUATION_FORMAT, SMALLEST_GROUP, Evaluation
from luteal.evaluation.next_period.scores import MODEL
from luteal.output import REPORT
from luteal.report.evaluation_figures import METRIC_NAMES, daily_figures, sweep_figures
from luteal.report.evaluation_published import PUBLISHED
from luteal.report.frame import render
from luteal.report.tables import nested


def save_evaluation(evaluation: Evaluation, out: Path, *, private: bool, force: bool) -> None:
    with EVALUATION_FORMAT.write(out, private=private, force=force) as folder:
        evaluation.write(folder)
        (folder / REPORT).write_text(evaluation_page(evaluation), encoding="utf-8")


def evaluation_page(evaluation: Evaluation) -> str:
    main, tasks = evaluation.about["plan"]["main"], evaluation.tasks
    by_group = evaluation.next_period_by_group
    return render(
        "evaluation.html",
        **evaluation.about,
        summary=summary_in_words(evaluation),
        skipped=evaluation.skipped,
        tasks=[
            {
                "name": name,
                "rows": nested(rows[(rows[list(main)] == main).all(axis=1)], "strategy", "metric"),
                "figures": list(sweep_figures(rows, main)),
            }
            for name, rows in _groups(tasks, "task")
        ],
        next_period=nested(evaluation.next_period, "forecaster", "metric"),
        daily_figures=list(daily_figures(evaluation.next_period_by_day)),
        groups={
            by: {
                group: nested(rows, "forecaster", "metric")
                for group, rows in _groups(some, "group")
            }
            for by, some in _groups(by_group, "by")
        },
        metric_names=METRIC_NAMES,
        published=PUBLISHED,
        smallest_group=SMALLEST_GROUP,
    )


def summary_in_words(evaluation: Evaluation) -> list[str]:
    """How the model did against the baselines. Better and worse need a paired interval off zero."""
    sentences = []
    scores, tasks = evaluation.next_period, evaluation.tasks
    if len(scores) and (scores["forecaster"] == MODEL).any():
        mae = scores[scores["metric"] == "mae"].set_index("forecaster")
        others = mae.drop(MODEL)
        standing = _standings(others["difference_low"], others["difference_high"])
        clauses = [f"{word} {_listed(names)}" for word, names in standing.items()]
        sentences.append(
            f"The model's forecast of the next period is off by {mae['value'][MODEL]:.2f} days "
            f"on average: {'; '.join(clauses)}."
        )
    if len(tasks):
        main = evaluation.about["plan"]["main"]
        rows = tasks[(tasks[list(main)] == main).all(axis=1) & (tasks["strategy"] == "frozen")]
        lead = rows.drop_duplicates("task").set_index("task")
        low, high, is_auc = (
            lead["vs_boosting_low"],
            lead["vs_boosting_high"],
            lead["metric"] == "auc",
        )
        if standing := _standings(low.where(is_auc, -high), high.where(is_auc, -low)):
            clauses = [f"{word} it on {_listed(names)}" for word, names in standing.items()]
            sentences.append(
                "On the tasks, set against gradient boosting, the frozen model is "
                f"{'; '.join(clauses)}."
            )
    return sentences


def _standings(low: pd.Series, high: pd.Series) -> dict[str, list[str]]:
    """The rows' names by where the interval of the model's advantage lies."""
    sides = {
        "better than": low > 0,
        "worse than": high < 0,
        "not clearly different from": ~((low > 0) | (high < 0)),
    }
    return {word: list(low.index[side]) for word, side in sides.items() if side.any()}


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _groups(table: pd.DataFrame, by: str) -> list[tuple[str, pd.DataFrame]]:
    return list(table.groupby(by, sort=False)) if len(table) else []
