"""The default model: it reads days in order, and says on each when this cycle's ovulation is."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.ovulation.curves import Estimates
from luteal.ovulation.days import Days
from luteal.ovulation.estimates import PERIOD_CLASSES, UNTIL_OVULATION, Chances, run_by_person
from luteal.ovulation.family import Course, FertilityNetwork, Settings
from luteal.ovulation.features import FEATURES, features
from luteal.ovulation.objective import DayTask
from luteal.ovulation.targets import Lesson
from luteal.training.recipe import Recipe

OUTPUTS = (len(UNTIL_OVULATION), PERIOD_CLASSES, 1)


@dataclass(frozen=True, kw_only=True)
class DaySettings(Settings):
    layers: int = 1
    width: int = 96
    learning_rate: float = 8e-3
    batch_size: int = 16
    """Stretches of some months each."""

    def build(self) -> "DayNetwork":
        return DayNetwork(self)


class DayNetwork(FertilityNetwork):
    settings: DaySettings

    def __init__(self, settings: DaySettings) -> None:
        super().__init__(settings)
        width = settings.width
        self.encode = nn.Sequential(nn.Linear(FEATURES, width), nn.ReLU())
        self.remember = nn.LSTM(width, width, settings.layers, batch_first=True)
        self.decide = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, sum(OUTPUTS))
        )

    def logits(self, days: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        encoded = self.encode(days)  # [people, days, width]
        remembered, _ = self.remember(encoded)
        scores = self.decide(torch.cat([encoded, remembered], -1)).float()
        ovulation, period, unlogged = scores.split(OUTPUTS, -1)
        return ovulation, period, unlogged[..., 0]

    def forward(self, days: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `Chances`."""
        ovulation, period, unlogged = self.logits(days)
        return ovulation.softmax(-1), period.softmax(-1), unlogged.sigmoid()

    def chances(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Chances:
        @torch.no_grad()
        def run(padded: Array) -> tuple[Array, ...]:
            outputs = self(torch.from_numpy(padded).to(self.device))
            return tuple(output.cpu().numpy() for output in outputs)

        return run_by_person(run, features(shard, cycles, days, known_until), days.person)

    def estimate(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Estimates:
        return self.chances(shard, cycles, days, known_until).estimates(self.settings.curve)

    def course(
        self,
        training: Iterable[Lesson],
        validation: Iterable[Lesson],
        seed: int,
        scratch: Path | None,
    ) -> Course:
        settings = self.settings
        task = DayTask(training, validation, settings.batch_size, seed, scratch)
        return Course(task, Recipe(learning_rate=settings.learning_rate), epochs=20)
