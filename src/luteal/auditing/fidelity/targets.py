"""The few figures by which fidelity is judged, each against a stated limit."""

from collections.abc import Callable
from typing import Any, NamedTuple

from luteal.auditing.fidelity.disclosure import Json

MET, UNCLEAR, MISSED = "met", "unclear", "missed"
"""Unclear is over the limit, yet no further off than chance goes with this many people; or
within it, on a histogram too coarse to show a difference."""

FEWEST_BINS = 5
FAR_FLOORS = 4
"""Chance alone goes this far a few times in a thousand."""
MATERIAL_DAYS = {"cycle_length": 1.0, "period_length": 0.5}


class Target(NamedTuple):
    title: str
    limit: float
    path: tuple[str, ...]
    read: Callable[[Json], Any]


def _ratio(figure: Json) -> float | None:
    return figure["ratio_to_floor"]


def _points(figure: Json) -> float:
    return 100 * abs(figure["distance"]["value"])


def _percent(figure: Json) -> float | None:
    return _points(figure) / figure["real"] if figure["real"] else None


TARGETS = {
    "cycle_length_js_ratio": Target(
        "JS distance of cycle length, in floors",
        1.5,
        ("cycles", "cycle_length", "js_distance"),
        _ratio,
    ),
    "period_length_js_ratio": Target(
        "JS distance of period length, in floors",
        1.5,
        ("cycles", "period_length", "js_distance"),
        _ratio,
    ),
    "mean_cld_percent": Target(
        "Error in the mean change between cycles, %", 5, ("cycles", "mean_cld", "mean"), _percent
    ),
    "highly_variable_points": Target(
        "Gap in the share of highly variable people, points",
        1,
        ("variability", "highly_variable_share"),
        _points,
    ),
    "category_share_points": Target(
        "Largest gap in a category's share, points", 0.5, ("categories", "largest_gap"), _points
    ),
    "classifier_auc": Target(
        "Telling real from synthetic, AUC",
        0.6,
        ("classifier", "auc"),
        lambda figure: figure["synthetic"],
    ),
    "train_on_synthetic_auc_loss": Target(
        "Most AUC lost by training on synthetic people",
        0.02,
        ("train_on_synthetic", "worst"),
        lambda figure: -figure["distance"]["value"],
    ),
}


def judge(sections: Json) -> Json:
    """`title, value, limit, status` of each target whose figure these sections hold."""
    judged = {}
    for name, target in TARGETS.items():
        figure: Any = sections
        for key in target.path:
            parent, figure = figure, figure.get(key) or {}
        if figure and (value := target.read(figure)) is not None:
            status = MET if value <= target.limit else MISSED if figure["beyond_floor"] else UNCLEAR
            judged[name] = {
                "title": target.title,
                "value": value,
                "limit": target.limit,
                "status": status,
            }
            if key == "js_distance" and (bins := len(parent["edges"]) + 1) < FEWEST_BINS:
                judged[name] |= {"status": UNCLEAR if status == MET else status, "few_bins": bins}
    return judged


def wrong_means(sections: Json) -> Json:
    """The mean lengths that are off both by far more than chance and by enough to matter."""
    wrong = {}
    for name, days in MATERIAL_DAYS.items():
        mean = (sections.get("cycles", {}).get(name) or {}).get("mean")
        if mean and abs(mean["distance"]["value"]) >= max(days, FAR_FLOORS * mean["floor"]):
            wrong[name] = mean
    return wrong
