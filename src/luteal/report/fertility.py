"""The fertility evaluation as a page, and its folder written whole."""

from pathlib import Path
from typing import Any

import pandas as pd

from luteal.evaluation.fertility.evaluation import (
    DAILY_TABLES,
    EVALUATION_FORMAT,
    REPORT,
    FertilityEvaluation,
)
from luteal.evaluation.fertility.groups import EXTREME_PEOPLE
from luteal.report import fertility_figures as figures
from luteal.report.frame import render


def save_evaluation(
    evaluation: FertilityEvaluation, out: Path, *, private: bool, force: bool
) -> None:
    with EVALUATION_FORMAT.write(out, private=private, force=force) as folder:
        evaluation.write(folder)
        (folder / REPORT).write_text(evaluation_page(evaluation), encoding="utf-8")


def evaluation_page(evaluation: FertilityEvaluation) -> str:
    models = list(evaluation.about["models"])
    return render(
        "fertility.html",
        **evaluation.about,
        first=models[0],
        notes=evaluation.notes,
        labels=_nested(evaluation.labels, "against", "among", "method"),
        filters=dict(evaluation.filters.to_numpy().tolist()),
        yardsticks={
            against: _section(evaluation, against, figures.styles_for(models))
            for against in evaluation.errors["against"].unique()
        },
        extreme_people=EXTREME_PEOPLE,
    )


def _section(
    evaluation: FertilityEvaluation, against: str, styles: figures.Styles
) -> dict[str, Any]:
    errors, by_group, reliability, calibration, flags, avoiding, conceiving = (
        table[table["against"] == against] if len(table) else table
        for table in (getattr(evaluation, n) for n in (*DAILY_TABLES, "avoiding", "conceiving"))
    )
    tabled = by_group.query("by in ['regularity', 'age', 'bmi'] and metric == 'mse'")
    section: dict[str, Any] = {
        "errors": _nested(errors, "target", "estimator", "on", "metric"),
        "groups": _nested(tabled, "by", "group", "estimator", "target"),
        "calibration": _nested(calibration, "estimator", "target"),
        "flags": _nested(flags, "estimator", "set_by"),
        "error_figures": list(figures.error_figures(by_group, styles)),
        "reliability_figures": list(figures.reliability_figures(reliability, styles)),
        "avoiding": _records(avoiding),
        "conceiving": _records(conceiving),
    }
    if len(avoiding):
        section["avoiding_figure"] = figures.avoiding_figure(avoiding, styles)
        section["conceiving_figures"] = list(figures.conceiving_figures(conceiving, styles))
    return section


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _nested(table: pd.DataFrame, *keys: str) -> dict[str, Any]:
    """The rows, in dictionaries by each of these columns in turn."""
    nested: dict[str, Any] = {}
    for row in _records(table):
        place = nested
        for key in keys:
            place = place.setdefault(row[key], {})
        place.update(row)
    return nested
