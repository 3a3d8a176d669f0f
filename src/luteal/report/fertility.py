"""The fertility evaluation as a page, and its folder written whole."""

from pathlib import Path
from typing import Any

from luteal.evaluation.fertility.evaluation import (
    DAILY_TABLES,
    EVALUATION_FORMAT,
    FertilityEvaluation,
)
from luteal.evaluation.fertility.groups import EXTREME_PEOPLE
from luteal.output import REPORT
from luteal.report import fertility_figures as figures
from luteal.report.frame import render
from luteal.report.tables import nested, records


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
        labels=nested(evaluation.labels, "against", "among", "method"),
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
        "errors": nested(errors, "target", "estimator", "on", "metric"),
        "groups": nested(tabled, "by", "group", "estimator", "target"),
        "calibration": nested(calibration, "estimator", "target"),
        "flags": nested(flags, "estimator", "set_by"),
        "error_figures": list(figures.error_figures(by_group, styles)),
        "reliability_figures": list(figures.reliability_figures(reliability, styles)),
        "avoiding": records(avoiding),
        "conceiving": records(conceiving),
    }
    if len(avoiding):
        section["avoiding_figure"] = figures.avoiding_figure(avoiding, styles)
        section["conceiving_figures"] = list(figures.conceiving_figures(conceiving, styles))
    return section
