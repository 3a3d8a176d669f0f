"""The fertility evaluation's plots. Every table given here is of one yardstick."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes

from luteal.evaluation.fertility.baselines import BASELINES
from luteal.evaluation.fertility.smoothed_calendar import CALENDAR
from luteal.evaluation.fertility.use_cases import CONTROL, ORACLE
from luteal.report.frame import BLUE, GOLD, GREEN, GREY, INK, ORANGE, PINK, SKY, drawing, inline_svg

FEWEST_BIN_DAYS = 50
LONGEST_NAME = 20
Styles = Mapping[str, dict[str, Any]]


def styles_for(models: Sequence[str]) -> Styles:
    """Colour is never the only difference between two lines."""
    looks = zip(itertools.cycle((BLUE, GREEN, PINK, GOLD, SKY)), itertools.cycle("oPXh"))
    styles: dict[str, dict[str, Any]] = {
        name: {"color": colour, "marker": marker, "ls": "-"}
        for name, (colour, marker) in zip(models, looks, strict=False)
    }
    styles[CALENDAR] = {"color": ORANGE, "marker": "s", "ls": "--"}
    for name, marker, dashes in zip(BASELINES, "^vD", ("-", "-.", ":"), strict=True):
        styles[name] = {"color": GREY, "marker": marker, "ls": dashes, "lw": 1.1}
    styles[CONTROL] = {"color": INK, "marker": "x", "ls": ""}
    styles[ORACLE] = {"color": INK, "marker": "*", "ls": ""}
    return styles


def error_figures(by_group: pd.DataFrame, styles: Styles) -> Iterator[Markup]:
    along = {"cycle_day": "Day of the logged cycle", "past_cycles": "Past cycles"}
    targets = {"fertility": "Fertility MSE", "ovulation_over": "Ovulation-over MSE"}
    mse = by_group[by_group["metric"] == "mse"]
    for (by, across), (target, up) in itertools.product(along.items(), targets.items()):
        rows = mse[(mse["by"] == by) & (mse["target"] == target)]
        if rows["group"].nunique() < 2:
            continue
        rows = rows.assign(place=rows["group"].str.rstrip("+").astype(int))
        with _plot(across, up) as axes:
            _lines(axes, rows, styles, "place", ("value", "low", "high"), markers=False)
            # The population mean's spike, on the same day for everyone, would flatten the rest.
            highest = rows.loc[rows["estimator"] != BASELINES[-1], "value"].max()
            axes.set_ylim(0, 1.25 * highest or None)
            axes.locator_params("x", integer=True)
            yield _finished(axes)


def reliability_figures(reliability: pd.DataFrame, styles: Styles) -> Iterator[Markup]:
    events = {"p_fertile": "a fertile day", "ovulation_over": "ovulation being over"}
    shown = reliability[~reliability["estimator"].isin(BASELINES)]
    for target, event in events.items():
        rows = shown[(shown["target"] == target) & (shown["days"] >= FEWEST_BIN_DAYS)]
        if len(rows):
            with _plot(f"Estimated chance of {event}", "Share of those days") as axes:
                axes.plot([0, 1], [0, 1], color=GREY, lw=0.7)
                _lines(axes, rows, styles, "estimated", _with_ends("observed"))
                yield _finished(axes)


def avoiding_figure(avoiding: pd.DataFrame, styles: Styles) -> Markup:
    with _plot("Days of abstinence a year", "Pregnancies per 100 years") as axes:
        _lines(axes, avoiding, styles, "abstinence_days", _with_ends("pregnancies_per_100_years"))
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
        axes.set_yticks([0, 1, 3, 10, 30, 100], ["0", "1", "3", "10", "30", "100"])
        axes.set(xlim=(-8, 365), ylim=(-0.3, 400))
        return _finished(axes)


def conceiving_figures(conceiving: pd.DataFrame, styles: Styles) -> Iterator[Markup]:
    for other_days, rows in conceiving.groupby("other_days", sort=False):
        across = f"Threshold, with other days' sex {other_days}"
        with _plot(across, "Expected cycles to conceive") as axes:
            level = rows[rows["threshold"].isna()].set_index("estimator")["cycles_to_conceive"]
            curves = rows.dropna(subset="threshold")
            _lines(axes, curves, styles, "threshold", _with_ends("cycles_to_conceive"))
            for name, dashes in ((CONTROL, "-"), (ORACLE, ":")):
                axes.axhline(level[name], color=INK, ls=dashes, lw=0.9, label=name)
            axes.set_ylim(0, 14)
            yield _finished(axes)


def _with_ends(column: str) -> tuple[str, str, str]:
    return column, f"{column}_low", f"{column}_high"


@contextmanager
def _plot(across: str, up: str) -> Iterator[Axes]:
    with drawing((5.0, 3.5)) as figure:
        yield figure.add_subplot(xlabel=across, ylabel=up)


def _lines(
    axes: Axes,
    rows: pd.DataFrame,
    styles: Styles,
    x: str,
    y: tuple[str, str, str],
    *,
    markers: bool = True,
) -> None:
    for name, style in styles.items():
        line = rows[rows["estimator"] == name].sort_values(x)
        if line.empty:
            continue
        look: dict[str, Any] = style | ({} if markers else {"marker": ""})
        look |= {"ms": 3.5} if len(line) > 1 else {"ms": 6, "ls": ""}
        axes.plot(line[x], line[y[0]], label=name[:LONGEST_NAME].lstrip("_"), **look)
        if name not in BASELINES:
            axes.fill_between(line[x], line[y[1]], line[y[2]], fc=style["color"], alpha=0.14)


def _finished(axes: Axes) -> Markup:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1)
    return inline_svg(figure, f"{axes.get_ylabel()}, against: {axes.get_xlabel().lower()}")
