"""One person's page. Its charts are HTML and plain SVG, placed in percent so that text stays
the same size on any screen."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from luteal.cohort.readings import DEVIATION
from luteal.cohort.schema import Array, to_date, to_day
from luteal.personal import history, symptoms, words
from luteal.personal.page import Page
from luteal.personal.temperatures import Trace, series_name
from luteal.report.frame import render
from luteal.report.personal_file import MARK

START_SHADES = (0.005, 0.03, 0.06, 0.1, 0.16)
SYMPTOM_SHADES = (0.05, 0.15, 0.3, 0.5, 0.7)
"""The chance from which each shade begins."""
LONGEST_BAR = 90
TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    """Either may be the larger: `low` is at the left or the top."""

    def __call__(self, value: float) -> str:
        """Where the value lies; beyond the ends, at them."""
        return f"{self._share(value):.2%}"

    def span(self, first: float, last: float) -> str:
        return f"{abs(self._share(last) - self._share(first)):.2%}"

    def _share(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


def personal_page(page: Page) -> str:
    return render(
        "personal.html",
        **vars(page),
        today=page.person.today,
        mark=Markup(MARK),
        words=words,
        to_date=to_date,
        to_day=to_day,
        ranges=history,
        parts=symptoms.PARTS,
        series_name=series_name,
        Axis=Axis,
        longest_bar=LONGEST_BAR,
        start_shades=START_SHADES,
        symptom_shades=SYMPTOM_SHADES,
        runs=runs,
        degrees=degrees,
    )


def runs(days: Array) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive days."""
    parts = np.split(days, np.flatnonzero(np.diff(days) > 1) + 1)
    return [(int(part[0]), int(part[-1])) for part in parts if len(part)]


def degrees(trace: Trace) -> tuple[Axis, list[tuple[float, str, str]]]:
    """An axis that holds every reading, and its ticks with their names in both scales."""
    middle, half = (trace.celsius.max() + trace.celsius.min()) / 2, np.ptp(trace.celsius) / 2
    half = max(1.2 * half, 0.35)  # so that noise alone is not blown up into a rise
    step = next(step for step in TICK_STEPS if half <= 2.2 * step)
    ticks = step * np.arange(np.ceil((middle - half) / step), (middle + half) / step)
    sign, zero = ("+", 0) if trace.series.sensor == DEVIATION else ("", 32)
    named = [(t, f"{t:{sign}z.1f}", f"{1.8 * t + zero:{sign}z.1f}") for t in ticks.tolist()]
    return Axis(middle + half, middle - half), named
