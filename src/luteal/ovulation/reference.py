"""Tune the labeller to independently dated ovulations, on training people alone."""

import numpy as np
import pandas as pd

from luteal.cohort import Cohort
from luteal.cohort.schema import OPEN_END
from luteal.cohort.split import TRAIN
from luteal.cycle import find_cycles
from luteal.events.corpus import people_in
from luteal.ovulation.labeller import INTERVAL, UNCALIBRATED, Calibration, label
from luteal.ovulation.targets import reference_days
from luteal.ovulation.verdicts import BIPHASIC

FARTHEST_DAYS = 7
"""A reference further off than this belongs to another surge or cycle."""
PRIOR_CYCLES = 5
SPREADS = np.arange(0, 4, 0.25)


def calibrate(
    cohort: Cohort, reference: pd.DataFrame | None, fold: int = 0
) -> tuple[Calibration, int]:
    """The mean lead or lag, the least widening that makes intervals cover, and the cycles used."""
    if reference is None:
        return UNCALIBRATED, 0
    parts = [np.zeros((2, 0))]
    for shard in people_in(cohort, TRAIN, fold):
        cycles = find_cycles(shard)
        labels, day = label(shard, cycles), reference_days(shard, cycles, reference)
        paired = (labels.status == BIPHASIC) & (day != OPEN_END)
        parts.append(np.array([day - labels.ovulation, labels.high - labels.low + 1])[:, paired])
    error, width = np.concatenate(parts, axis=1)
    error, width = (of[np.abs(error) <= FARTHEST_DAYS] for of in (error, width))
    shift = error.sum() / (len(error) + PRIOR_CYCLES)
    # A 90% interval is 3.3 SDs wide.
    reach = np.hypot(width / 2, 1.65 * SPREADS[:, None])
    covers = (np.abs(error - shift) <= reach).sum(1) >= INTERVAL * len(error)
    spread = SPREADS[covers.argmax()] if covers.any() else SPREADS[-1]
    return Calibration(round(float(shift), 2), float(spread)), len(error)
