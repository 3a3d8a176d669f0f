"""The best that a calendar can do: it reads her earlier cycles' lengths, and no temperature.

Her ovulation day is log-t, placed by her usual length and widened by her variability. A luteal
phase follows, and then a period that she may not log. Each day without one updates all of that.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, rfft
from scipy.optimize import minimize
from scipy.special import betaln

from luteal.cohort.schema import Array
from luteal.evaluation.fertility.yardsticks import Labelled
from luteal.ovulation.cleaning import LONGEST_CYCLE, usable
from luteal.ovulation.curves import Estimates, given_ovulation
from luteal.ovulation.running import earlier, median
from luteal.ovulation.targets import LONGEST_LUTEAL

CALENDAR = "smoothed calendar"
REMEMBERED_CYCLES = 12
USUAL_LENGTH, USUAL_LUTEAL, LUTEAL_SD = 29.0, 13.4, 2.4
EARLIEST_DAY = 5
OUTLYING_DAYS = 8
FITTED_CYCLES, CYCLES_AT_ONCE = 6_000, 2_000
GRID = 384
"""Days in each transform: so far past the longest cycle that next to nothing wraps round."""


class Parameters(NamedTuple):
    """All are positive. A fit starts from these, and stays near them if cycles are few."""

    usual_day: float = 15.5
    days_per_length: float = 0.9
    forgetting: float = 0.1
    prior_cycles: float = 0.5
    steady_scale: float = 1.8
    scale_per_spread: float = 0.8
    newcomer_scale: float = 2.5
    tail: float = 4.0
    skip_share: float = 0.03
    skip_prior_cycles: float = 10.0


class History(NamedTuple):
    """[cycle, earlier cycle], latest first."""

    known: Array
    length: Array
    """Less the usual one, halved if it probably hides a period, and held near her median."""
    deviation: Array
    skipped: Array


@dataclass(frozen=True)
class Calendar:
    parameters: Parameters
    luteal: Array
    """The chance of each number of days from ovulation to the next period."""
    ovulatory_share: float

    @classmethod
    def fit(cls, examples: Array) -> "Calendar":
        """By maximum likelihood, to rows of `calendar_examples`."""
        ovulated = np.isfinite(examples[:, 0])
        ovulatory_share = (ovulated.sum() + 9) / (len(examples) + 10)
        examples = examples[ovulated & (examples[:, 0] >= EARLIEST_DAY)]
        examples = examples[:: len(examples) // FITTED_CYCLES + 1]
        day, luteal = examples[:, 0], (examples[:, 1] - examples[:, 0]).astype(int)
        history, skipped = _history(examples[:, 2:]), luteal > LONGEST_LUTEAL + 1
        start = np.log(Parameters())

        def cost(logs: Array) -> float:
            parameters = Parameters(*np.exp(logs))
            centre, scale, skip = _outlook(parameters, history)
            fits = _log_density(day, centre, scale, parameters.tail)
            fits += np.log(np.where(skipped, skip, 1 - skip))
            return (((logs - start) ** 2).sum() - fits.sum()) / (len(day) + 1)

        bounds = np.column_stack([start - 3, start + 3])
        logs = minimize(cost, start, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
        days = np.arange(LONGEST_LUTEAL + 2)
        counts = np.bincount(luteal[~skipped & (luteal > 0)], minlength=len(days))
        counts = counts + np.exp(-0.5 * ((days - USUAL_LUTEAL) / LUTEAL_SD) ** 2)
        return cls(Parameters(*np.exp(logs).tolist()), counts / counts.sum(), ovulatory_share)

    def estimate(self, people: Labelled, curve: str) -> Estimates:
        lengths, cycle = _earlier_lengths(people), people.days.cycle
        day = people.cycle_day.clip(max=LONGEST_CYCLE)
        estimates = np.zeros((len(Estimates._fields), len(day)))
        for first in range(0, len(lengths), CYCLES_AT_ONCE):
            rows = slice(*np.searchsorted(cycle, [first, first + CYCLES_AT_ONCE]))
            by_day = self._by_day(_history(lengths[first : first + CYCLES_AT_ONCE]), curve)
            estimates[:, rows] = by_day[:, cycle[rows] - first, day[rows]]
        return Estimates(*estimates)

    def _by_day(self, history: History, curve: str) -> Array:
        """[estimate, cycle, day of the cycle], given that no period is logged by that day."""
        centre, scale, skip = (each[:, None] for each in _outlook(self.parameters, history))
        days = np.arange(EARLIEST_DAY, LONGEST_CYCLE)
        chances = np.zeros((len(centre), GRID))
        chances[:, days] = np.exp(_log_density(days, centre, scale, self.parameters.tail))
        chances /= chances.sum(1, keepdims=True)
        first, luteal = rfft(chances), rfft(self.luteal, GRID)
        # A renewal process: each unlogged period starts the same cycle again.
        ovulations = first / (1 - skip * first * luteal)
        logged = irfft((1 - skip) * ovulations * luteal)
        waiting = logged[:, ::-1].cumsum(1)[:, ::-1][:, 1 : LONGEST_CYCLE + 2]

        since = np.arange(-EARLIEST_DAY, len(self.luteal))
        still_in_cycle = np.append(np.ones(EARLIEST_DAY), 1 - self.luteal.cumsum())
        kernels = np.zeros((len(Estimates._fields), 1, GRID))
        kernels[:, 0, since] = np.array(given_ovulation(-since, curve)) * still_in_cycle
        joint = irfft(ovulations * rfft(kernels))[..., : LONGEST_CYCLE + 1]
        return self.ovulatory_share * (joint / waiting.clip(1e-12)).clip(0, 1)


def calendar_examples(people: Labelled, against: str) -> Array:
    """A row for each scored cycle: its ovulation day, its length, and her earlier lengths."""
    day = people.until_ovulation(against)[people.cycle_day == 0]
    return np.column_stack([day, people.cycles.length, _earlier_lengths(people)])[~np.isnan(day)]


def _earlier_lengths(people: Labelled) -> Array:
    cycles = people.cycles
    lengths = np.where(usable(cycles), cycles.length, np.nan)
    return earlier(lengths, cycles.person, REMEMBERED_CYCLES)


def _history(lengths: Array) -> History:
    known = np.isfinite(lengths)
    middle = median(np.column_stack([lengths, np.full(len(lengths), USUAL_LENGTH)]))[:, None]
    lengths = np.where(known, lengths, middle)
    cycles = np.floor(lengths / middle + 0.3).clip(1)
    deviation = (lengths / cycles - middle).clip(-OUTLYING_DAYS, OUTLYING_DAYS)
    return History(known * 1.0, middle + deviation - USUAL_LENGTH, np.abs(deviation), cycles > 1)


def _outlook(parameters: Parameters, history: History) -> tuple[Array, Array, Array]:
    """Each cycle's likeliest ovulation day, its scale in days, and the chance of no logged end."""
    p, count = parameters, np.einsum("ij->i", history.known)
    weights = np.exp(-p.forgetting * np.arange(REMEMBERED_CYCLES))
    length = (history.length * history.known) @ weights / (history.known @ weights + p.prior_cycles)
    centre = (p.usual_day + p.days_per_length * length).clip(EARLIEST_DAY + 2)
    spread = np.einsum("ij->i", history.deviation) / (count + 1)
    variance = p.steady_scale**2 + (p.scale_per_spread * spread) ** 2
    variance += p.newcomer_scale**2 / (count + 1)
    skips = history.skipped @ np.ones(REMEMBERED_CYCLES) + p.skip_share * p.skip_prior_cycles
    return centre, np.sqrt(variance), (skips / (count + p.skip_prior_cycles)).clip(max=0.6)


def _log_density(day: Array, centre: Array, scale: Array, tail: float) -> Array:
    width = scale / centre * np.sqrt(tail)
    distance = (np.log(day) - np.log(centre)) / width
    log_t = -(tail + 1) / 2 * np.log1p(distance**2) - betaln(0.5, tail / 2)
    return log_t - np.log(width) - np.log(day)
