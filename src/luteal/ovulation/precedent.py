"""What her earlier cycles lead the labeller to expect of the next."""

import numpy as np

from luteal.cohort.schema import Array
from luteal.ovulation.evidence import DAYS, RISE, WIDTH, Expected
from luteal.ovulation.running import earlier, trailing_sum
from luteal.ovulation.verdicts import BIPHASIC, MONOPHASIC, Verdicts

CYCLES, LEVEL_CYCLES = 12, 3
LUTEAL_BY_LENGTH = ((18, 22.5, 27.5, 33), (9.5, 12, 13.5, 13.9))
"""Days from ovulation to the next period, by the cycle's length."""
LUTEAL_SD_BETWEEN, LUTEAL_SD_WITHIN = 1.8, 1.5
RISE_SD_WITHIN, SMALLEST_USUAL_RISE = 0.09, 0.18
LEVEL_DRIFT = 0.03


def expected_temperatures(found: Verdicts, person: Array, device: Array) -> Expected:
    weight = (found.status != MONOPHASIC) / (1 / found.rise_weight.clip(1e-6) + RISE_SD_WITHIN**2)
    between = 1 / (RISE[1] ** 2 - RISE_SD_WITHIN**2)
    total = _so_far(weight, person) + between
    rise = (_so_far(weight * found.rise, person) + between * RISE[0]) / total

    same_device = earlier(device, person, LEVEL_CYCLES) == device[:, None]
    weights = np.where(same_device, earlier(found.level_weight, person, LEVEL_CYCLES), 0)
    known = weights.sum(1) + 1e-9
    level = np.nansum(weights * earlier(found.level, person, LEVEL_CYCLES), 1) / known
    variance = 2 / known + LEVEL_DRIFT**2
    # If her low nights have moved, so may her thermometer or her bedroom have.
    agrees = (found.level - level) ** 2 < 6 * (variance + 1 / found.level_weight.clip(1e-6))
    rise_sd = np.sqrt(1 / total + RISE_SD_WITHIN**2)
    columns = (rise.clip(SMALLEST_USUAL_RISE), rise_sd, level, agrees / variance)
    return Expected(*(column[:, None] for column in columns))


def expected_luteal(found: Verdicts, person: Array, length: Array) -> tuple[Array, Array]:
    """The phase's length, and its SD."""
    usual, seen = np.interp(length, *LUTEAL_BY_LENGTH), found.status == BIPHASIC
    excess = _so_far(seen * (WIDTH - found.chances @ DAYS - usual), person)
    weight = _so_far(seen, person) + (LUTEAL_SD_WITHIN / LUTEAL_SD_BETWEEN) ** 2
    return usual + excess / weight, LUTEAL_SD_WITHIN * np.sqrt(1 + 1 / weight)


def _so_far(values: Array, person: Array) -> Array:
    return trailing_sum(values, person, CYCLES, skip=1)[0]
