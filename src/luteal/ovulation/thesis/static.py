"""What stays the same through a cycle: who she is, and what her earlier cycles were like."""

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.ovulation.cleaning import usable
from luteal.ovulation.days import Days
from luteal.ovulation.labeller import label
from luteal.ovulation.running import trailing_sum
from luteal.ovulation.thesis.features import STATIC
from luteal.ovulation.verdicts import BIPHASIC, UNKNOWN


def static_features(shard: Shard, cycles: Cycles, days: Days, daily_temperature: Array) -> Array:
    """[cycle, STATIC]; NaN where nothing is known yet.

    The labels are the uncalibrated labeller's, so that no reference reaches an input.
    """
    count, labels, counted = len(cycles.start), label(shard, cycles), usable(cycles)
    dated = counted & (labels.status == BIPHASIC)

    def total_before(values: Array) -> Array:
        return trailing_sum(values, cycles.person, count, skip=1)[0]

    def mean_before(values: Array, known: Array) -> Array:
        return total_before(np.where(known, values, 0)) / total_before(known)

    def sd_before(values: Array, known: Array) -> Array:
        squares = mean_before(values**2, known) - mean_before(values, known) ** 2
        seen = total_before(known)
        return np.where(seen > 1, np.sqrt(squares.clip(0) * seen / (seen - 1)), np.nan)

    def phase_temperature(in_phase: Array) -> Array:
        read = in_phase & np.isfinite(daily_temperature)
        total = np.bincount(days.cycle[read], daily_temperature[read], count)
        found = np.bincount(days.cycle[read], minlength=count)
        return mean_before(total / found, dated & (found > 0))

    users = {n: shard.users[n].to_numpy()[cycles.person] for n in ("height", "weight")}
    ovulation_day = labels.ovulation - cycles.start + 1.0
    after = days.day > labels.ovulation[days.cycle]
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = users | {
            "age": shard.age_on(cycles.start, cycles.person),
            "cycle_count": total_before(counted),
            "length_mean": mean_before(cycles.length, counted),
            "length_sd": sd_before(cycles.length, counted),
            "ovulatory_fraction": mean_before(dated, counted & (labels.status != UNKNOWN)),
            "ovulation_mean": mean_before(ovulation_day, dated),
            "ovulation_sd": sd_before(ovulation_day, dated),
            "follicular_temperature": phase_temperature(~after),
            "luteal_temperature": phase_temperature(after),
        }
    return np.column_stack([columns[name] for name in STATIC])
