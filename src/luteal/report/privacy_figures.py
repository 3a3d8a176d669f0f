"""The pictures of the privacy audit."""

from typing import Any

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from luteal.report.frame import BLUE, GREY, ORANGE, drawing, inline_svg

MEMBERSHIP = {
    "distance": "Nearness to synthetic people",
    "loss": "Loss",
    "calibrated_loss": "Calibrated loss",
}
GROUPS = {
    "members": ("Members", ORANGE),
    "non_members": ("Non-members", BLUE),
    "real_neighbour": ("From a real neighbour", GREY),
    "guess": ("A blind guess", GREY),
}


def privacy_figures(privacy: dict[str, Any]) -> dict[str, Markup]:
    """Each picture that the cohort allows, by name."""
    figures = {}
    if curves := {
        label: privacy[name]["roc"] for name, label in MEMBERSHIP.items() if privacy[name]
    }:
        figures["membership"] = _curves(curves)
    for name, figure, label in (
        ("attributes_from_cohort", "f1", "F1 of the inferred symptoms"),
        ("memorisation", "edit_distance", "Edit distance to the true cycle"),
    ):
        if privacy[name]:
            figures[name] = _by_group(privacy[name], figure, label)
    return figures


def _curves(curves: dict[str, dict[str, list[float]]]) -> Markup:
    with drawing() as figure:
        axes = figure.subplots()
        for label, curve in curves.items():
            axes.plot(curve["fpr"], curve["tpr"], label=label)
        axes.plot([0.001, 1], [0.001, 1], color=GREY, linestyle=":", label="Chance")
        axes.set(xscale="log", xlim=(0.001, 1), xlabel="Non-members wrongly accused")
        axes.set(yscale="log", ylim=(0.001, 1.1), ylabel="Members found")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=1))
        axes.legend(loc="lower right", fontsize="x-small")
        return inline_svg(figure, "Members found against false alarms, for each membership attack")


def _by_group(analysis: dict[str, Any], name: str, label: str) -> Markup:
    with drawing() as figure:
        axes = figure.subplots()
        for group, (title, colour) in GROUPS.items():
            if group in analysis:
                result = analysis[group][name]
                axes.barh(title, result["value"], 0.6, color=colour)
                axes.hlines(title, result["low"], result["high"], color="black")
        axes.invert_yaxis()
        axes.set(xlabel=label)
        return inline_svg(figure, f"{label}, for members, non-members and baselines")
