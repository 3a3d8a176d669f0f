"""How the default model learns: stretches of people's days, scored on three questions."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.cycle import find_cycles
from luteal.ovulation.days import find_days
from luteal.ovulation.estimates import PERIOD_CLASSES, UNTIL_OVULATION
from luteal.ovulation.features import FEATURES, features
from luteal.ovulation.obscuring import obscure
from luteal.ovulation.targets import Lesson, require_targets, targets_of
from luteal.parallel import in_parallel
from luteal.training import distributed
from luteal.training.spill import spill

STRETCH_DAYS = 128
VALIDATION_STRETCHES = 384
PERIOD_WEIGHT = 0.3
UNKNOWN = -1
DAY = np.dtype(
    [
        ("features", np.float16, FEATURES),
        ("ovulation", np.int8),
        ("period", np.int8),
        ("unlogged", np.int8),
    ]
)


class DayTask:
    def __init__(
        self,
        training: Iterable[Lesson],
        validation: Iterable[Lesson],
        batch_size: int,
        seed: int,
        scratch: Path | None,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.batch_size, self.seed = batch_size, seed
        self.training = _Stretches(training, rng, scratch, "training")
        held_out = _Stretches(validation, rng, scratch, "validation")
        self.validation = held_out.take(rng.permutation(len(held_out))[:VALIDATION_STRETCHES])
        self.order = rng.permutation(len(self.training))
        self.steps_per_epoch = math.ceil(len(self.training) / batch_size)

    def backward(self, network: Any, step: int) -> None:
        rng = np.random.default_rng([self.seed, step])
        chosen = self.order.take(step * self.batch_size + np.arange(self.batch_size), mode="wrap")
        batch = self.training.take(chosen, rng)
        scored = max(int((batch["ovulation"] != UNKNOWN).sum()), 1)
        if len(share := distributed.share_of(batch)):
            (_summed_loss(network, share) * distributed.world_size() / scored).backward()

    def validation_loss(self, network: Any) -> float:
        scored = (self.validation["ovulation"] != UNKNOWN).sum()
        return float(_summed_loss(network, self.validation) / scored)


class _Stretches:
    """Everyone's days on disk, cut on demand."""

    def __init__(
        self, lessons: Iterable[Lesson], rng: np.random.Generator, scratch: Path | None, name: str
    ) -> None:
        bounds = [np.zeros((0, 3), np.int64)]

        def parts() -> Iterator[Array]:
            done = 0
            paired = ((lesson, rng.spawn(1)[0]) for lesson in lessons)
            for rows, person in in_parallel(lambda pair: _rows(*pair), paired):
                bounds.append(done + _bounds(person, rows["ovulation"] != UNKNOWN))
                done += len(rows)
                yield rows

        self.days = spill(parts(), DAY, scratch)
        self.earliest, self.start, self.stop = np.concatenate(bounds).T
        require_targets(len(self), name)

    def __len__(self) -> int:
        return len(self.start)

    def take(self, chosen: Array, rng: np.random.Generator | None = None) -> Array:
        """[stretch, day]. With `rng`, each is moved a little, so that no epoch repeats another."""
        start, stop = self.start[chosen], self.stop[chosen]
        if rng:
            start = start + rng.integers(-STRETCH_DAYS // 2, STRETCH_DAYS // 2, len(chosen))
        start = np.maximum(np.minimum(start, stop - STRETCH_DAYS), self.earliest[chosen])
        rows = start[:, None] + np.arange(STRETCH_DAYS)
        batch = self.days.take(rows, mode="clip")
        for name in ("ovulation", "period", "unlogged"):
            batch[name][rows >= stop[:, None]] = UNKNOWN
        return batch


def _rows(lesson: Lesson, rng: np.random.Generator) -> tuple[Array, Array]:
    shard = obscure(lesson.shard, lesson.cycles, rng)
    cycles = find_cycles(shard)
    days = find_days(shard, cycles)
    until_ovulation, until_period, unlogged = targets_of(days, cycles, lesson.ovulations)
    dated = until_ovulation.clip(UNTIL_OVULATION[0], UNTIL_OVULATION[-2]) - UNTIL_OVULATION[0]
    ovulation = np.where(np.isinf(until_ovulation), len(UNTIL_OVULATION) - 1, dated)
    rows = np.zeros(len(days.day), DAY)
    rows["features"] = features(shard, cycles, days)
    rows["ovulation"] = np.nan_to_num(ovulation, nan=UNKNOWN)
    rows["period"] = np.nan_to_num(until_period.clip(max=PERIOD_CLASSES - 1), nan=UNKNOWN)
    rows["unlogged"] = np.nan_to_num(unlogged, nan=UNKNOWN)
    return rows, days.person


def _bounds(person: Array, scored: Array) -> Array:
    """For each stretch that has a target: its person's first row, its own, and her end."""
    first = np.flatnonzero(ragged.run_starts(person))
    stop = np.append(first[1:], len(person))[: len(first)]
    owner, place = ragged.expand(-((first - stop) // STRETCH_DAYS))
    start = first[owner] + place * STRETCH_DAYS
    before = ragged.offsets_of(scored)
    useful = before[np.minimum(start + STRETCH_DAYS, stop[owner])] > before[start]
    return np.column_stack([first[owner], start, stop[owner]])[useful]


def _summed_loss(network: Any, batch: Array) -> Tensor:
    def column(name: str, dtype: type) -> Tensor:
        return torch.from_numpy(batch[name].astype(dtype)).to(network.device)

    def surprise(logits: Tensor, name: str) -> Tensor:
        answers = column(name, np.int64).flatten()
        return functional.cross_entropy(
            logits.flatten(0, 1), answers, ignore_index=UNKNOWN, reduction="sum"
        )

    ovulation, period, unlogged = network.logits(column("features", np.float32))
    either = torch.stack([torch.zeros_like(unlogged), unlogged], -1)
    others = surprise(period, "period") + surprise(either, "unlogged")
    return surprise(ovulation, "ovulation") + PERIOD_WEIGHT * others
