"""What every kind of fertility model has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.ovulation.curves import DEFAULT_CURVE, Estimates
from luteal.ovulation.days import Days
from luteal.ovulation.targets import Lesson
from luteal.training.loop import Task
from luteal.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Settings(ABC):
    """All that `config.json` needs to rebuild a network. A sweep may vary any field."""

    preset: str = "default"
    layers: int
    width: int
    heads: int = 0
    curve: str = DEFAULT_CURVE

    @abstractmethod
    def build(self) -> "FertilityNetwork": ...


class Course(NamedTuple):
    task: Task
    recipe: Recipe
    epochs: int
    """When the user sets no limit."""


class FertilityNetwork(nn.Module, ABC):
    """Whatever it learns, scalers too, is in its `state_dict`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def estimate(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Estimates:
        """For each day, from what was known by 09:00. Days after `known_until` lie ahead."""

    @abstractmethod
    def course(
        self,
        training: Iterable[Lesson],
        validation: Iterable[Lesson],
        seed: int,
        scratch: Path | None,
    ) -> Course:
        """Read each set of people once, spilling to `scratch`, and say how to train on them."""
