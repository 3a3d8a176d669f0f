"""The labeller's two stages for a stretch of nights: whether it rose, and on what day."""

from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import Array
from luteal.ovulation import evidence
from luteal.ovulation.evidence import DAYS, WIDTH, Expected, Stretches, log_sum

STATUSES = ("unknown", "monophasic", "biphasic")
UNKNOWN, MONOPHASIC, BIPHASIC = range(len(STATUSES))
LAG_DAYS, LAG_SD = 1.6, 1.0
"""From ovulation to the middle of the rise."""
EARLIEST_OVULATION = 5
PLATEAU_DAYS = {8: 0.15, 10: 0.27, 12: 0.3, 14: 0.18, 16: 0.06, 99: 0.04}
"""How long a rise may last, with each length's share. A pregnancy's does not end."""
FAIR_ODDS, GOOD_ODDS, STRONG_ODDS = 1.3, 4.0, 10.0
"""What the readings themselves must give. Fair ones do only before a period, in good data."""
SMALLEST_RISE = 0.08
FEWEST_LOW, FEWEST_HIGH = 2, 2
VISIBLE, PLAINLY_VISIBLE = 1.5, 3.0
"""Her usual rise, in standard errors, below which a cycle is too thin to show it, or its lack."""


class Verdicts(NamedTuple):
    """A row for each stretch of nights."""

    status: Array
    chances: Array
    """[stretch, day]: of ovulating on each."""
    rise: Array
    rise_weight: Array
    level: Array
    level_weight: Array

    @classmethod
    def none(cls, count: int) -> "Verdicts":
        return cls(np.full(count, UNKNOWN), np.zeros((count, WIDTH)), *np.zeros((4, count)))

    def enter(self, rows: Array, verdicts: "Verdicts") -> None:
        for column, values in zip(self, verdicts, strict=True):
            column[rows] = values


def anchored(
    nightly: Stretches, expected: Expected, length: Array, luteal: Array, sd: Array
) -> Verdicts:
    """For stretches that end on the day before a period."""
    prior = (1 + ((WIDTH - DAYS - luteal[:, None]) / sd[:, None]) ** 2 / 9) ** -5
    prior *= (WIDTH - length[:, None] + EARLIEST_OVULATION <= DAYS) & (DAYS < WIDTH - 5)
    shapes = evidence.plateaus(DAYS, np.full(WIDTH, WIDTH - 0.7))
    verdicts = _judge(nightly, expected, shapes, DAYS, np.ones(WIDTH), prior, FAIR_ODDS)
    # A longer cycle may have ovulated on days that the stretch does not show.
    verdicts.status[(verdicts.status == MONOPHASIC) & (length > 2 * WIDTH)] = UNKNOWN
    return verdicts


def unanchored(nightly: Stretches, expected: Expected, odds: Array | float) -> Verdicts:
    """For stretches in which the high days may end anywhere, or not yet."""
    rises, days = (grid.ravel() for grid in np.meshgrid(DAYS, list(PLATEAU_DAYS)))
    shapes = evidence.plateaus(rises, rises + days)
    prior = np.interp(DAYS, (EARLIEST_OVULATION, 11, 18, 27), (0, 1, 1, 0.15))
    share = np.repeat(list(PLATEAU_DAYS.values()), WIDTH)
    priors = np.tile(prior, (len(nightly.weight), 1))
    return _judge(nightly, expected, shapes, rises, share, priors, odds)


def _judge(
    nightly: Stretches,
    expected: Expected,
    shapes: Array,
    rises: Array,
    share: Array,
    prior: Array,
    odds: Array | float,
) -> Verdicts:
    """`prior` is over ovulation days; each shape has a day of rising and a share of that day."""
    prior = (prior + 1e-12) / (prior + 1e-12).sum(1, keepdims=True)
    lag = np.exp(-0.5 * ((rises - DAYS[:, None] - LAG_DAYS) / LAG_SD) ** 2) * share + 1e-30
    lag /= np.sqrt(2 * np.pi) * LAG_SD
    log_prior = np.log(prior @ lag)
    fit = evidence.weigh(nightly, shapes, log_prior, expected)
    log_odds = log_sum(fit.log_odds + log_prior, 1)
    chances = prior * (np.exp((fit.log_odds - log_odds[:, None]).clip(max=300)) @ lag.T)

    best = (fit.log_odds + log_prior).argmax(1)
    rows, measured, shape = np.arange(len(best)), nightly.weight > 0, shapes[0, best]
    visibility = expected.rise * np.sqrt(fit.information)
    quiet = (expected.rise**2 * nightly.weight).max(1) >= 1  # her rise exceeds a night's noise
    needed = np.where(quiet & (visibility[rows, best] >= VISIBLE), odds, STRONG_ODDS)
    rose = (log_odds >= np.log(needed)) & (fit.size[rows, best] >= SMALLEST_RISE)
    rose &= (measured & (rises[best, None] > DAYS)).sum(1) >= FEWEST_LOW
    rose &= (measured & (shape > 0.5)).sum(1) >= FEWEST_HIGH
    level = log_odds <= -np.log(STRONG_ODDS)
    level &= (visibility * np.exp(log_prior)).sum(1) >= PLAINLY_VISIBLE
    status = np.select([rose, level], [BIPHASIC, MONOPHASIC], UNKNOWN)
    low = nightly.weight * (shape < 0.1)
    return Verdicts(
        status,
        chances / chances.sum(1, keepdims=True),
        fit.size[rows, best].clip(-1, 2),
        fit.information[rows, best],
        (low * nightly.celsius).sum(1) / (low.sum(1) + 1e-9),
        low.sum(1),
    )
