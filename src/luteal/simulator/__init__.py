"""Simulated people: hidden cycles, and the logs that they would keep of them."""

from luteal.simulator.priors import Prior
from luteal.simulator.run import simulate

__all__ = ["Prior", "simulate"]
