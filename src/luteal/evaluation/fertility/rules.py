"""Two rules that date ovulation afterwards: three over six, and counting back."""

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.schema import OPEN_END, Array
from luteal.cycle import LUTEAL_DAYS, Cycles
from luteal.ovulation.labeller import Labels
from luteal.ovulation.nights import Nights
from luteal.ovulation.running import earlier
from luteal.ovulation.verdicts import BIPHASIC, MONOPHASIC, UNKNOWN

STEP, CLEARLY_HIGHER = 0.05, 4
"""Readings are rounded to steps of 0.05 degrees, and four of those are 0.2."""
LOW_READINGS, HIGH_READINGS = 6, 3
DISTURBED = 1.0
"""No one marks disturbed readings here, so they are those this far above the cycle's median."""


def three_over_six(nights: Nights, cycles: Cycles) -> Labels:
    """Sensiplan's temperature rule with both exceptions; it gives no interval.

    Ovulation is the day before the first high reading. A closed cycle that has enough readings
    and never meets the rule is monophasic.
    """
    cycle, day, steps = _charts(nights, cycles)
    line = earlier(steps, cycle, LOW_READINGS).max(1)
    # Looking back through the reversed charts is looking ahead.
    second, third, fourth = earlier(steps[::-1], -cycle[::-1], 3)[::-1].T - line
    all_above = (second > 0) & (third > 0) & ((third >= CLEARLY_HIGHER) | (fourth > 0))
    one_fell_back = ((second > 0) != (third > 0)) & (fourth >= CLEARLY_HIGHER)
    rises = (steps > line) & (all_above | one_fell_back)

    ovulation = np.full(len(cycles.start), OPEN_END)
    np.minimum.at(ovulation, cycle[rises], day[rises] - 1)
    enough = np.bincount(cycle, minlength=len(ovulation)) >= LOW_READINGS + HIGH_READINGS
    return _labels(ovulation, np.where(enough & cycles.closed, MONOPHASIC, UNKNOWN))


def counting_back(cycles: Cycles) -> Labels:
    """Fourteen days before the next period, whatever the temperature did."""
    return _labels(np.where(cycles.closed, cycles.end + 1 - LUTEAL_DAYS, OPEN_END), UNKNOWN)


def _charts(nights: Nights, cycles: Cycles) -> tuple[Array, Array, Array]:
    """The cycle, day and rounded value of the undisturbed nights of each cycle's busiest device."""
    cycle = cycles.containing(nights.person, nights.day)
    last = np.append(np.where(cycles.closed, cycles.end, OPEN_END), -OPEN_END)
    table = pd.DataFrame({"cycle": cycle, "day": nights.day, "celsius": nights.celsius})
    table = table.assign(device=nights.device)[nights.day <= last[cycle]]
    chart = table.groupby(["cycle", "device"])["celsius"]
    table = table.assign(nights=chart.transform("size"), median=chart.transform("median"))
    table = table.sort_values(["cycle", "nights", "device", "day"])
    cycle, device = table["cycle"].to_numpy(), table["device"].to_numpy()
    busiest = device[ragged.run_ends(cycle)][np.cumsum(ragged.run_starts(cycle)) - 1]
    table = table[(device == busiest) & (table["celsius"] <= table["median"] + DISTURBED)]
    steps = np.rint(table["celsius"].to_numpy() / STEP)
    return table["cycle"].to_numpy(), table["day"].to_numpy(), steps


def _labels(ovulation: Array, otherwise: Array | int) -> Labels:
    no_interval = np.full(len(ovulation), OPEN_END)
    status = np.where(ovulation != OPEN_END, BIPHASIC, otherwise)
    return Labels(status, ovulation, no_interval, no_interval)
