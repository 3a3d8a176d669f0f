"""The paper's protocol: show the model a person's first three cycles, and let it go on."""

from dataclasses import dataclass

import numpy as np

from luteal.auditing.privacy.people import first
from luteal.cohort.schema import Array
from luteal.events.generate import PAPER_TOP_K, first_cycles
from luteal.events.network import Network
from luteal.events.sampler import Limits, sample
from luteal.events.tokens import CS, Timelines

PROMPT_CYCLES, LATER_CYCLES, ROLLOUTS = 3, 3, 5
TARGETS = 1_000
MOST_NEW_TOKENS = 1_000


@dataclass(frozen=True)
class Futures:
    real: Timelines
    generated: Timelines
    """`ROLLOUTS` in a row for each real person, her prompt included."""


def futures_of(network: Network, people: Timelines, rng: np.random.Generator) -> Futures:
    real = first(with_later_cycles(people), TARGETS)
    limits = Limits(new_cycles=LATER_CYCLES, new_tokens=MOST_NEW_TOKENS)
    prompts = first_cycles(real, PROMPT_CYCLES)[1]
    generated = sample(network, prompts, rng, rollouts=ROLLOUTS, top_k=PAPER_TOP_K, limits=limits)
    return Futures(real, generated)


def with_later_cycles(timelines: Timelines) -> Timelines:
    """Those who completed at least one cycle after the prompt."""
    return timelines.take(np.flatnonzero(timelines.count(CS) > PROMPT_CYCLES + 1))


def end_of(timelines: Timelines, cycles: int) -> Array:
    """Where each one's first `cycles` cycles end, or else where she does."""
    opening = timelines.find(CS, cycles)
    return np.where(opening < 0, timelines.lengths, opening)


def up_to(timelines: Timelines, cycles: int) -> Timelines:
    return timelines.take(np.arange(len(timelines)), end_of(timelines, cycles))
