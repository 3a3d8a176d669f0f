"""The evaluation as a page, and its folder written whole."""

from pathlib import Path
from typing import Any

import pandas as pd

from luteal.evaluation.evaluation import EVALUATION_FORMAT, REPORT, SMALLEST_GROUP, Evaluation
from luteal.report.evaluation_figures import METRIC_NAMES, daily_figures, sweep_figures
from luteal.report.evaluation_published import PUBLISHED
from luteal.report.frame import render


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
        skipped=evaluation.skipped,
        tasks=[
            {
                "name": name,
                "rows": _cells(rows[(rows[list(main)] == main).all(axis=1)], "strategy"),
                "figures": list(sweep_figures(rows, main)),
            }
            for name, rows in _groups(tasks, "task")
        ],
        next_period=_cells(evaluation.next_period, "forecaster"),
        daily_figures=list(daily_figures(evaluation.next_period_by_day)),
        groups={
            by: {group: _cells(rows, "forecaster") for group, rows in _groups(some, "group")}
            for by, some in _groups(by_group, "by")
        },
        metric_names=METRIC_NAMES,
        published=PUBLISHED,
        smallest_group=SMALLEST_GROUP,
    )


def _groups(table: pd.DataFrame, by: str) -> list[tuple[str, pd.DataFrame]]:
    return list(table.groupby(by, sort=False)) if len(table) else []


def _cells(table: pd.DataFrame, by: str) -> dict[str, dict[str, dict[str, Any]]]:
    """The rows by `by` and metric, with None for NaN."""
    cells: dict[str, dict[str, dict[str, Any]]] = {}
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        cells.setdefault(row[by], {})[row["metric"]] = row
    return cells
