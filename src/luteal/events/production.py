"""Sampling a cohort shard by shard, in one process or dealt out to several.

Each shard has its own random stream, so it does not matter which process samples it.
"""

import io
import itertools
import json
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from luteal.cohort import Cohort, Shard
from luteal.cohort.cohort import Origin
from luteal.events.sampler import sample
from luteal.events.tokens import Timelines
from luteal.output import Location
from luteal.progress import Report, progress
from luteal.training import distributed

if TYPE_CHECKING:
    from luteal.events.model import EventModel


class Order(NamedTuple):
    """One shard to be made."""

    prompts: Timelines
    rng: np.random.Generator
    decode: Callable[[Timelines], Shard]
    """It may go on drawing from `rng`."""


class Production:
    def __init__(
        self,
        model: "EventModel",
        people: int,
        seed: int,
        options: dict[str, Any],
        rollouts: int = 1,
        top_k: int | None = None,
    ) -> None:
        self.network, self.people = model.network, people
        self.rollouts, self.top_k = rollouts, top_k
        self.tally: dict[str, Any] = {"tokens": 0, "seconds": 0.0, "seed": seed}
        self.tally |= {"model": model.fingerprint, **options}
        self.finished = 0
        self.streams = (np.random.default_rng([seed, shard]) for shard in itertools.count())

    def cohort(
        self, orders: Iterator[Order], origin: Origin, *, out: Location | None, force: bool
    ) -> Cohort:
        """Every process gets the whole cohort; only the first writes it."""
        with progress("Generating") as report:
            sampled = self._sampled(orders, report)
            if out is None or distributed.is_first():
                shards = (order.decode(timelines) for order, timelines in sampled)
                details = {"generation": self.tally}
                cohort = Cohort.collect(shards, origin, details, out=out, force=force)
                distributed.barrier()
                return cohort
            for _ in sampled:
                pass
        distributed.barrier()
        return Cohort.open(out)

    def _sampled(
        self, orders: Iterator[Order], report: Report
    ) -> Iterator[tuple[Order, Timelines]]:
        """In rounds of one order for each process."""

        def count(people: int) -> None:
            self.finished += people
            report(self.finished / self.people, "")

        while dealt := list(itertools.islice(orders, distributed.world_size())):
            began, message = time.perf_counter(), b""
            for prompts, rng, _ in distributed.share_of(dealt):
                drawn = sample(
                    self.network,
                    prompts,
                    rng,
                    rollouts=self.rollouts,
                    top_k=self.top_k,
                    on_finished=count,
                )
                message = _packed(drawn, rng)
            distributed.barrier()
            self.tally["seconds"] += time.perf_counter() - began
            for sender, order in enumerate(dealt):
                drawn = _unpacked(distributed.bytes_from(sender, message), order.rng)
                self.tally["tokens"] += len(drawn.steps) - self.rollouts * len(order.prompts.steps)
                count(0 if sender == distributed.rank() else len(drawn))
                yield order, drawn


def _packed(timelines: Timelines, rng: np.random.Generator) -> bytes:
    file, stream = io.BytesIO(), json.dumps(rng.bit_generator.state)
    np.savez(file, steps=timelines.steps, offsets=timelines.offsets, stream=stream)
    return file.getvalue()


def _unpacked(message: bytes, rng: np.random.Generator) -> Timelines:
    """Also moves `rng` on to where the sender's stands."""
    parts = np.load(io.BytesIO(message), allow_pickle=False)
    rng.bit_generator.state = json.loads(parts["stream"].item())
    return Timelines(parts["steps"], parts["offsets"])
