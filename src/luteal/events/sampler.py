"""Continuing many timelines at once, under the grammar, with the batch kept full.

Every prompt that is started is run to its END, so the order of finishing selects nobody.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from luteal.cohort.schema import Array
from luteal.events.cache import affordable_slots
from luteal.events.decoder import Decoder, for_decoding
from luteal.events.lanes import lanes_for, side_by_side
from luteal.events.network import Network
from luteal.events.tokens import CS, END, Timelines
from luteal.training.device import fast_dtype

MOST_TOKENS = 200_000
MOST_DAYS = 60 * 365
SLOTS = {"cpu": 1024, "cuda": 4096}
FEWEST_TO_A_LANE, STRAGGLERS = 128, 16
REFILL_SHARE = {"cpu": 1 / 32, "cuda": 1 / 8}
"""Free slots cost nothing, so they wait until this many can share one prefill."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """A timeline that reaches a limit gets END at the first place the grammar allows it."""

    new_tokens: Array | int = MOST_TOKENS
    """One number, or one per prompt."""
    new_cycles: int = MOST_TOKENS
    """Cycles closed, counting any that the prompt leaves open."""


def sample(
    network: Network,
    prompts: Timelines,
    rng: np.random.Generator,
    *,
    rollouts: int = 1,
    top_k: int | None = None,
    limits: Limits | None = None,
    slots: int | None = None,
    on_finished: Callable[[int], None] = lambda count: None,
) -> Timelines:
    """Each prompt with what follows it, `rollouts` times in a row."""
    limits, kind = limits or Limits(), network.device.type
    timelines = [prompts[prompt] for prompt in range(len(prompts)) for _ in range(rollouts)]
    last_step = (prompts.lengths + limits.new_tokens).repeat(rollouts)
    last_block = (prompts.count(CS) + limits.new_cycles).repeat(rollouts)
    lanes = lanes_for(network.device, len(timelines) // FEWEST_TO_A_LANE)
    network, dtype = for_decoding(network), fast_dtype(network.tokens.weight)
    affordable = affordable_slots(network.shape, network.device, dtype) // lanes
    stragglers: list[int] = []

    def lane(jobs: Array, rng: np.random.Generator, leaves: int, sharing: int) -> Iterator[int]:
        """Run all but the last `leaves` of these timelines; yields how many have ended meanwhile.

        Each `sharing` timelines in a row begin alike.
        """
        decoder = Decoder(network, max(min(slots or SLOTS[kind], affordable, len(jobs)), 1))
        job, busy = np.zeros(decoder.slots, np.int64), np.zeros(decoder.slots, bool)
        ended = jobs[:0]
        while len(jobs) or busy.sum() > leaves:
            free, full = np.flatnonzero(~busy)[: len(jobs)], busy & decoder.is_full()
            running = np.flatnonzero(busy & ~full)
            if len(free) + full.sum() > REFILL_SHARE[kind] * len(running):
                job[free], jobs, busy[free] = jobs[: len(free)], jobs[len(free) :], True
                _, first, which = np.unique(job[free] // sharing, True, True)
                decoder.load(Timelines.join([timelines[i] for i in job[free][first]]), which, free)
                decoder.roll(np.flatnonzero(full))
                running = np.flatnonzero(busy)

            states = decoder.readers.states
            over = decoder.lengths[running] >= last_step[job[running]]
            over |= states["blocks"][running] >= last_block[job[running]]
            over |= states["elapsed"][running] >= MOST_DAYS
            chances = decoder.step(running, over)
            yield len(ended)  # here, so that another lane can prepare while a GPU works on this
            decoder.draw(running, chances.cpu().numpy(), top_k, rng)

            ended = running[decoder.last_tokens(running) == END]
            for slot in ended:
                timelines[job[slot]] = decoder.history(slot).copy()
            busy[ended] = False
        yield len(ended)
        for slot in np.flatnonzero(busy).tolist():
            timelines[job[slot]] = decoder.history(slot).copy()
            stragglers.append(job[slot])

    # Nearly empty lanes would only take turns at Python's lock, so one lane finishes for all.
    leaves = STRAGGLERS if lanes > 1 else 0
    shares = zip(np.array_split(np.arange(len(timelines)), lanes), rng.spawn(lanes), strict=True)
    side_by_side(network, [lane(*share, leaves, rollouts) for share in shares], on_finished)
    if stragglers:
        side_by_side(network, [lane(np.sort(stragglers), rng, 0, 1)], on_finished)
    return Timelines.join(timelines)
