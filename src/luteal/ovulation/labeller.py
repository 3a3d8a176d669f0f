"""Whether each cycle's temperature rose, and if so, when she ovulated.

A label rests on its own cycle and earlier ones, so it never changes once the cycle has closed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import HORMONAL, OPEN_END, Array, to_dates
from luteal.cycle import Cycles, find_cycles
from luteal.ovulation import evidence
from luteal.ovulation.days import on_hormones
from luteal.ovulation.evidence import DAYS, WIDTH, Stretches, log_sum
from luteal.ovulation.nights import Nights, find_nights
from luteal.ovulation.running import trailing_sum

UNKNOWN, MONOPHASIC, BIPHASIC = range(3)
STATUSES = ("unknown", "monophasic", "biphasic")
INTERVAL = 0.9

LAG_DAYS, LAG_SD = 1.6, 1.0
"""From ovulation to the middle of the rise."""
LUTEAL_BY_LENGTH = ((18, 22.5, 27.5, 33), (9.5, 12, 13.5, 13.9))
"""Days from ovulation to the next period, by the cycle's length."""
LUTEAL_SD_BETWEEN, LUTEAL_SD_WITHIN = 1.8, 1.5
EARLIEST_OVULATION = 5
ROOM_FOR_TWO = 40
"""A cycle this long may hold an unlogged period, and a rise that ended with it."""
PLATEAU_DAYS = {8: 0.15, 10: 0.27, 12: 0.3, 14: 0.18, 16: 0.06, 99: 0.04}

ODDS_FOR, ODDS_FOR_UNANCHORED, ODDS_AGAINST = 2.5, 20.0, 10.0
"""What the readings themselves must give. A rise that no period follows needs more."""
SMALLEST_RISE = 0.1
FEWEST_LOW, FEWEST_HIGH = 3, 3
VISIBLE, PLAINLY_VISIBLE = 2.0, 3.0
"""A usual rise, in standard errors, below which a cycle is too thin or noisy to call."""
CYCLES_AT_ONCE = 4096


@dataclass(frozen=True)
class Calibration:
    """How reference ovulation days stand to the labeller's, in days."""

    shift: float = 0.0
    spread: float = 0.0


UNCALIBRATED = Calibration()


class Labels(NamedTuple):
    """A row for each cycle. Days are `OPEN_END` unless it is biphasic."""

    status: Array
    ovulation: Array
    low: Array
    high: Array


class _Verdicts(NamedTuple):
    status: Array
    chances: Array
    """[stretch, day]: of ovulating on each."""


def label(
    shard: Shard,
    cycles: Cycles,
    nights: Nights | None = None,
    calibration: Calibration = UNCALIBRATED,
) -> Labels:
    nights = find_nights(shard) if nights is None else nights
    count = len(cycles.start)
    last = np.where(cycles.closed, cycles.end, shard.last_entry[cycles.person])
    natural = ~on_hormones(shard, cycles.person, cycles.start)
    natural &= ~shard.in_span([HORMONAL], cycles.person, cycles.start, last)
    natural &= np.isin(cycles.person, nights.person)
    status, origin = np.full(count, UNKNOWN), cycles.start.copy()
    chances = np.zeros((count, WIDTH))

    # First a rise that no logged period ends: in the open cycle, or before an unlogged period.
    until = np.where(cycles.closed, last - 16, last)
    searching = natural & (~cycles.closed | (last - cycles.start + 1 >= ROOM_FOR_TWO))
    while searching.any():
        for rows in _in_batches(searching):
            nightly = evidence.cut(
                nights, cycles.person[rows], origin[rows], origin[rows], until[rows]
            )
            status[rows], chances[rows] = _unanchored(nightly)
        searching &= (status == UNKNOWN) & ~cycles.closed & (origin + WIDTH <= until)
        origin[searching] += WIDTH // 2

    anchored = natural & cycles.closed & (status == UNKNOWN)
    origin[anchored] = last[anchored] + 1 - WIDTH
    length = last + 1 - cycles.start
    usual = np.interp(length, *LUTEAL_BY_LENGTH)
    luteal, sd = usual, np.full(count, np.hypot(LUTEAL_SD_BETWEEN, LUTEAL_SD_WITHIN))
    batches = [
        (
            rows,
            evidence.cut(nights, cycles.person[rows], origin[rows], cycles.start[rows], last[rows]),
        )
        for rows in _in_batches(anchored)
    ]
    for _ in range(2):  # the second time, knowing the luteal phases of her earlier cycles
        for rows, nightly in batches:
            status[rows], chances[rows] = _anchored(nightly, length[rows], luteal[rows], sd[rows])
        seen = anchored & (status == BIPHASIC)
        excess, _ = trailing_sum(seen * (WIDTH - chances @ DAYS - usual), cycles.person, 12, skip=1)
        earlier, _ = trailing_sum(seen, cycles.person, 12, skip=1)
        weight = earlier + (LUTEAL_SD_WITHIN / LUTEAL_SD_BETWEEN) ** 2
        luteal, sd = usual + excess / weight, LUTEAL_SD_WITHIN * np.sqrt(1 + 1 / weight)

    days = origin[:, None] + _quantiles(chances, calibration)
    days = days.clip(cycles.start[:, None], last[:, None])
    return Labels(status, *np.where(status == BIPHASIC, days.T, OPEN_END))


def label_table(shard: Shard, calibration: Calibration = UNCALIBRATED) -> pd.DataFrame:
    """`user_id, start, status, ovulation, ovulation_low, ovulation_high`."""
    cycles = find_cycles(shard)
    labels = label(shard, cycles, calibration=calibration)
    return pd.DataFrame(
        {
            "user_id": shard.ids(cycles.person),
            "start": to_dates(cycles.start),
            "status": pd.array(STATUSES, dtype="str").take(labels.status),
            "ovulation": to_dates(labels.ovulation),
            "ovulation_low": to_dates(labels.low),
            "ovulation_high": to_dates(labels.high),
        }
    )


def _in_batches(marked: Array) -> list[Array]:
    rows = np.flatnonzero(marked)
    return [rows[first : first + CYCLES_AT_ONCE] for first in range(0, len(rows), CYCLES_AT_ONCE)]


def _anchored(nightly: Stretches, length: Array, luteal: Array, sd: Array) -> _Verdicts:
    """For stretches that end on the day before a period."""
    prior = (1 + ((WIDTH - DAYS - luteal[:, None]) / sd[:, None]) ** 2 / 9) ** -5
    prior *= (WIDTH - length[:, None] + EARLIEST_OVULATION <= DAYS) & (DAYS < WIDTH - 5)
    shapes = evidence.plateaus(DAYS, np.full(WIDTH, WIDTH - 0.7))
    status, chances = _judge(nightly, shapes, DAYS, np.ones(WIDTH), prior, ODDS_FOR)
    # A longer cycle may have ovulated on days that the stretch does not show.
    status[(status == MONOPHASIC) & (length > 2 * WIDTH)] = UNKNOWN
    return _Verdicts(status, chances)


def _unanchored(nightly: Stretches) -> _Verdicts:
    """For stretches in which the high days may end anywhere, or not yet."""
    rises, days = (grid.ravel() for grid in np.meshgrid(DAYS, list(PLATEAU_DAYS)))
    shapes = evidence.plateaus(rises, rises + days)
    prior = np.interp(DAYS, (EARLIEST_OVULATION, 11, 18, 27), (0, 1, 1, 0.15))
    share = np.repeat(list(PLATEAU_DAYS.values()), WIDTH)
    priors = np.tile(prior, (len(nightly.weight), 1))
    status, chances = _judge(nightly, shapes, rises, share, priors, ODDS_FOR_UNANCHORED)
    return _Verdicts(np.where(status == BIPHASIC, BIPHASIC, UNKNOWN), chances)


def _judge(
    nightly: Stretches, shapes: Array, rises: Array, share: Array, prior: Array, odds: float
) -> _Verdicts:
    """`prior` is over ovulation days; each shape has a day of rising and a share of that day."""
    prior = (prior + 1e-12) / (prior + 1e-12).sum(1, keepdims=True)
    lag = np.exp(-0.5 * ((rises - DAYS[:, None] - LAG_DAYS) / LAG_SD) ** 2) * share + 1e-30
    lag /= np.sqrt(2 * np.pi) * LAG_SD
    log_prior = np.log(prior @ lag)
    nightly, fit = evidence.weigh(nightly, shapes, log_prior)
    log_odds = log_sum(fit.log_odds + log_prior, 1)
    chances = prior * (np.exp((fit.log_odds - log_odds[:, None]).clip(max=300)) @ lag.T)

    best = (fit.log_odds + log_prior).argmax(1)
    rows, measured, shape = np.arange(len(best)), nightly.weight > 0, shapes[0, best]
    visibility = evidence.RISE[0] * np.sqrt(fit.information)
    rose = (log_odds >= np.log(odds)) & (fit.size[rows, best] >= SMALLEST_RISE)
    rose &= visibility[rows, best] >= VISIBLE
    rose &= (measured & (rises[best, None] > DAYS)).sum(1) >= FEWEST_LOW
    rose &= (measured & (shape > 0.5)).sum(1) >= FEWEST_HIGH
    level = log_odds <= -np.log(ODDS_AGAINST)
    level &= (visibility * np.exp(log_prior)).sum(1) >= PLAINLY_VISIBLE
    status = np.select([rose, level], [BIPHASIC, MONOPHASIC], UNKNOWN)
    return _Verdicts(status, chances / chances.sum(1, keepdims=True))


def _quantiles(chances: Array, calibration: Calibration) -> Array:
    """[stretch, 3]: the median day, and the ends of the interval."""
    days = np.arange(-WIDTH // 2, WIDTH + WIDTH // 2)
    distance = (days - DAYS[:, None] - calibration.shift) / max(calibration.spread, 0.3)
    moved = np.exp(-0.5 * distance**2)
    reached = (chances @ (moved / moved.sum(1, keepdims=True))).cumsum(1)
    shares = np.array([0.5, (1 - INTERVAL) / 2, (1 + INTERVAL) / 2])
    return days[0] + (reached[:, None] < shares[:, None]).sum(2)
