"""Dividing one privacy budget among Gaussian releases, with Opacus's Rényi accountant."""

import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from luteal.errors import require
from luteal.training.opacus_parts import RDPAccountant, get_privacy_spent

ORDERS = np.unique(np.concatenate([np.arange(1.25, 8, 0.25), np.geomspace(8, 4096, 80).round()]))
NOISE_RANGE = (0.01, 1e6)


class Release(NamedTuple):
    """Sums of sensitivity 1 over Poisson samples of people, as Opacus lists them."""

    noise_multiplier: float
    sample_rate: float = 1.0
    steps: int = 1


@dataclass
class Accountant:
    """Later releases are sized by what earlier ones showed. That is sound when the Rényi order
    is fixed before any of them (Feldman and Zrnic, 2021), so one order is used throughout.
    """

    epsilon: float
    order: float
    whole: float
    """The Rényi divergence of that order which the budget allows."""
    releases: list[Release] = field(default_factory=list)

    @classmethod
    def open(cls, epsilon: float, delta: float) -> "Accountant":
        """Choose the order at which a Gaussian release needs the least noise."""
        with warnings.catch_warnings(action="ignore"):
            cost = [get_privacy_spent(orders=a, rdp=0.0, delta=delta)[0] for a in ORDERS]
        allowed = epsilon - np.array(cost)
        best = np.argmax(allowed / ORDERS)
        require(allowed[best] > 0, f"epsilon {epsilon:g} is too small to train on; give more")
        return cls(epsilon, float(ORDERS[best]), float(allowed[best]))

    def spend_share(self, share: float) -> float:
        """Book one release over everyone for this share of the budget; return its noise."""
        self.releases.append(Release(float(np.sqrt(self.order / (2 * share * self.whole)))))
        return self.releases[-1].noise_multiplier

    def spend_rest(self, sample_rate: float, steps: int, delta: float) -> float:
        """Book the training steps, with the least noise that keeps everything within epsilon."""

        def excess(log_noise: float) -> float:
            return self.spent(delta, Release(np.exp(log_noise), sample_rate, steps)) - self.epsilon

        low, high = np.log(NOISE_RANGE)
        require(excess(high) < 0, "this delta leaves nothing of epsilon to train on; raise either")
        enough = low if excess(low) < 0 else brentq(excess, low, high, xtol=1e-4) + 2e-4
        self.releases.append(Release(float(np.exp(enough)), sample_rate, steps))
        return self.releases[-1].noise_multiplier

    def spent(self, delta: float, *further: Release) -> float:
        accountant = RDPAccountant()
        accountant.history = [*self.releases, *further]
        with warnings.catch_warnings(action="ignore"):  # it would like more orders to choose from
            return float(accountant.get_epsilon(delta, alphas=[self.order]))
