"""The evaluation's plots: a line with its 95% band for each strategy or forecaster."""

from collections.abc import Iterator, Mapping

import pandas as pd
from markupsafe import Markup

from luteal.report.frame import BLUE, GOLD, GREEN, GREY, INK, ORANGE, PINK, drawing, inline_svg

METRIC_NAMES = {
    "auc": "AUC",
    "macro_f1": "Macro F1",
    "micro_f1": "Micro F1",
    "mae": "MAE, days",
    "rmse": "RMSE, days",
    "crps": "CRPS, days",
    "coverage_80": "80% interval: coverage",
    "width_80": "80% interval: width, days",
}
STRATEGY_COLOURS = {
    "zero-shot": BLUE,
    "fine-tuned": ORANGE,
    "PCA": GREEN,
    "frozen": PINK,
    "counts": GREY,
    "gradient boosting": INK,
}
FORECASTER_COLOURS = {
    "model": BLUE,
    "her median": ORANGE,
    "her mean": GOLD,
    "skip-aware Poisson": PINK,
    "generalized Poisson": GREEN,
    "gradient boosting": INK,
}
SWEEPS = {
    "labels": ("labels_used", "Labelled people"),
    "history": ("history", "Cycles of history"),
    "horizon": ("horizon", "Cycles ahead"),
}


def sweep_figures(task: pd.DataFrame, main: Mapping[str, int]) -> Iterator[Markup]:
    """The task's leading metric along each sweep that has two points or more."""
    metric = task["metric"].iloc[0]
    for swept, (column, title) in SWEEPS.items():
        fixed = [name for name in main if name != swept]
        rows = task[
            (task["metric"] == metric) & (task[fixed] == [main[n] for n in fixed]).all(axis=1)
        ]
        if rows[column].nunique() > 1:
            yield _lines(rows, "strategy", STRATEGY_COLOURS, column, title)


def daily_figures(by_day: pd.DataFrame) -> Iterator[Markup]:
    for metric in ("mae", "crps", "coverage_80", "width_80") if len(by_day) else ():
        rows = by_day[by_day["metric"] == metric]
        yield _lines(rows, "forecaster", FORECASTER_COLOURS, "day", "Days since the period began")


def _lines(rows: pd.DataFrame, by: str, colours: Mapping[str, str], x: str, title: str) -> Markup:
    metric, is_sweep = METRIC_NAMES[rows["metric"].iloc[0]], by == "strategy"
    with drawing((4.2, 3.3)) as figure:
        axes = figure.subplots()
        for name, colour in colours.items():
            line = rows[rows[by] == name].sort_values(x)
            if line.empty:
                continue
            marker = "o" if is_sweep else None
            axes.plot(line[x], line["value"], color=colour, marker=marker, ms=3.5, label=name)
            axes.fill_between(line[x], line["low"], line["high"], color=colour, alpha=0.09, lw=0)
            if len(line) == 1:
                axes.vlines(line[x], line["low"], line["high"], color=colour, lw=1)
        if x == "labels_used":
            axes.set_xscale("log")
            axes.minorticks_off()
        if is_sweep:
            ticks = sorted(rows[x].unique())
            axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes.set(xlabel=title, ylabel=metric)
        figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1)
        return inline_svg(figure, f"{metric} against: {title.lower()}")
