"""The pictures of the fidelity audit: real people in blue, synthetic ones in orange."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from luteal.report.frame import BLUE, FIGURE_INCHES, GREY, ORANGE, drawing, inline_svg

Json = Mapping[str, Any]
SIDES = {"real": BLUE, "synthetic": ORANGE}
MARKERS: dict[str, dict[str, Any]] = {
    "real": {"marker": "o", "markersize": 7, "markerfacecolor": "none", "markeredgewidth": 1.3},
    "synthetic": {"marker": "o", "markersize": 3.5},
}
HISTOGRAMS = {
    "cycle_length": "Her mean cycle length, days",
    "period_length": "Her mean period length, days",
    "median_cld": "Her median change between cycles, days",
}
SHOWN_SHARE = 0.97
MOST_ROWS = 20
PICTURED_SYMPTOMS = 10


def fidelity_figures(population: Json) -> dict[str, list[Markup]]:
    """The pictures of each section that was measured."""
    painters = {
        "cycles": _cycles,
        "drift": _drift,
        "ages": _ages,
        "categories": _categories,
        "phases": _phases,
        "habits": _habits,
        "archetypes": _archetypes,
        "train_on_synthetic": _tasks,
    }
    return {
        name: list(paint(population[name]))
        for name, paint in painters.items()
        if name in population and "skipped" not in population[name]
    }


def _cycles(section: Json) -> Iterator[Markup]:
    for name, label in HISTOGRAMS.items():
        if section[name] and len(section[name]["edges"]) > 1:
            yield _histogram(section[name], label)


def _drift(section: Json) -> Iterator[Markup]:
    for name, figures in section.items():
        if any(figures):
            places = {str(place): figure for place, figure in enumerate(figures, 1) if figure}
            yield _lines(places, "Her first cycle, her second, and so on", _mean_of(name))


def _ages(section: Json) -> Iterator[Markup]:
    for name in ("cycle_length", "period_length"):
        if strata := {age: group[name] for age, group in section.items() if group[name]}:
            yield _lines(strata, "Age", _mean_of(name))


def _categories(section: Json) -> Iterator[Markup]:
    yield _dots(section["shares"], "Share of all entries (log scale)", origin=None)


def _phases(section: Json) -> Iterator[Markup]:
    rates = dict(list(section["rates"].items())[:PICTURED_SYMPTOMS])
    for phase in next(iter(rates.values())):
        if known := {name: rate[phase] for name, rate in rates.items() if rate[phase]}:
            yield _dots(known, f"Entries per 100 {phase} days")


def _habits(section: Json) -> Iterator[Markup]:
    yield _dots(section, "Earlier with later cycles, r")


def _tasks(section: Json) -> Iterator[Markup]:
    yield _dots(section["tasks"], "AUC on real people", origin=0.5)


def _archetypes(section: Json) -> Iterator[Markup]:
    for number, pattern in enumerate(section["patterns"], 1):
        with drawing() as figure:
            axes = figure.subplots()
            for side, colour in SIDES.items():
                label = f"{side}, {pattern[side]['own_share']:.0%} of people"
                axes.plot(pattern[side]["profile"], color=colour, label=label, linewidth=1.3)
            axes.set(xlabel=f"Pattern {number}: days after the third cycle", ylabel="Share logging")
            axes.set_ylim(0, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            _legend(axes)
            yield inline_svg(figure, f"Who logs on each day, in pattern {number}")
    for number, pattern in enumerate(section["patterns"], 1):
        if "heat_map" in pattern["real"]:
            yield _heat_map(pattern, f"Pattern {number}: a row per person, a mark per logged day")


def _heat_map(pattern: Json, label: str) -> Markup:
    with drawing() as figure:
        for axes, (side, colour) in zip(figure.subplots(1, 2), SIDES.items(), strict=True):
            days = [list(map(int, row)) for row in pattern[side]["heat_map"]]
            colours = ListedColormap(["white", colour])
            axes.imshow(days, cmap=colours, vmin=0, vmax=1, aspect="auto", interpolation="none")
            axes.set(title=side, yticks=[])
        figure.supxlabel(label, fontsize="medium")
        return inline_svg(figure, label)


def _histogram(bins: Json, label: str) -> Markup:
    inner = np.array(bins["edges"])
    # The outer bins are open, and are drawn as wide as their neighbours.
    edges = np.concatenate([[2 * inner[0] - inner[1]], inner, [2 * inner[-1] - inner[-2]]])
    last = max(np.searchsorted(np.cumsum(bins[side]), SHOWN_SHARE) for side in SIDES)
    with drawing() as figure:
        axes = figure.subplots()
        real, synthetic = (bins[side] / np.diff(edges) for side in SIDES)
        axes.stairs(real, edges, fill=True, color=BLUE, alpha=0.35, label="real")
        axes.stairs(synthetic, edges, color=ORANGE, linewidth=1.6, label="synthetic")
        axes.set(xlabel=label, ylabel="Share of people, per day")
        axes.set_xlim(max(edges[0], -0.5), edges[last + 1])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _legend(axes)
        return inline_svg(figure, label)


def _lines(figures: Json, across: str, label: str) -> Markup:
    real, reach = _values(figures, "real"), _values(figures, "floor_95")
    with drawing() as figure:
        axes = figure.subplots()
        for side, colour in SIDES.items():
            values = _values(figures, side)
            axes.plot(list(figures), values, color=colour, label=side, lw=1, **MARKERS[side])
        band: dict[str, Any] = {"color": GREY, "alpha": 0.2, "linewidth": 0, "label": "chance"}
        axes.fill_between(list(figures), real - reach, real + reach, **band)
        axes.set(xlabel=across, ylabel=label)
        axes.yaxis.set_major_locator(MaxNLocator(5))
        _legend(axes)
        return inline_svg(figure, f"{label}. {across}")


def _dots(figures: Json, label: str, *, origin: float | None = 0) -> Markup:
    """A row per figure, on an axis that shows `origin`; without one, on a log scale of shares."""
    figures = dict(list(figures.items())[:MOST_ROWS])
    rows = np.arange(len(figures))
    with drawing((FIGURE_INCHES[0], 0.9 + 0.21 * len(rows))) as figure:
        axes = figure.subplots()
        for side, colour in SIDES.items():
            axes.plot(_values(figures, side), rows, color=colour, label=side, lw=0, **MARKERS[side])
        axes.set_yticks(rows, [_short(name) for name in figures])
        axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
        axes.grid(axis="y", color=GREY, alpha=0.2)
        if origin is None:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.axvline(origin, color=GREY, linewidth=0.6)
        _legend(axes)
        return inline_svg(figure, label)


def _legend(axes: Axes) -> None:
    axes.figure.legend(loc="outside upper right", ncols=3, columnspacing=1, handletextpad=0.4)


def _values(figures: Json, part: str) -> np.ndarray:
    return np.array([figure[part] for figure in figures.values()], dtype=float)


def _mean_of(name: str) -> str:
    return f"Mean {name.replace('_', ' ')}, days"


def _short(name: str, width: int = 30) -> str:
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= width else name[: width - 1] + "\N{HORIZONTAL ELLIPSIS}"
