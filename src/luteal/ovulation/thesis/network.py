"""Any of the thesis's four networks, as a fertility model."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.ovulation.curves import CURVES, Estimates
from luteal.ovulation.days import Days
from luteal.ovulation.family import Course, FertilityNetwork
from luteal.ovulation.targets import Lesson
from luteal.ovulation.thesis.architectures import Attentive, Downsampler, Recurrent
from luteal.ovulation.thesis.settings import WindowSettings
from luteal.ovulation.thesis.store import day_rows, stores
from luteal.ovulation.thesis.task import WindowTask
from luteal.ovulation.thesis.windows import Inputs, Windows, cut
from luteal.progress import log
from luteal.training.recipe import Recipe

MOST_EPOCHS = 30
USUAL_LOGITS = (-1.9, 0.0)
VALUES_AT_ONCE = {"cpu": 1 << 20, "cuda": 1 << 26}
"""In one layer's output, when estimating."""


class WindowNetwork(FertilityNetwork):
    settings: WindowSettings

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__(settings)
        # First, since `precision` judges a network's width by its first weight.
        self.decide = nn.Linear(settings.width, len(USUAL_LOGITS))
        self.decide.bias.data = torch.tensor(USUAL_LOGITS)
        self.inputs = Inputs(settings)
        columns = len(self.inputs.columns)
        self.downsample = Downsampler(columns) if settings.pooling > 1 else nn.Identity()
        self.summarise = (Attentive if settings.attends else Recurrent)(columns, settings)

    def forward(self, windows: Windows) -> Tensor:
        """[window, 2]: fertility as a share of the curve's peak, and that ovulation is over."""
        steps = self.downsample(self.inputs(windows))
        real = windows.real.to(self.device)
        real = real.repeat_interleave(self.settings.steps // self.settings.window, 1)
        return self.decide(self.summarise(steps, real)).float().sigmoid()

    @torch.no_grad()
    def estimate(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Estimates:
        """A day that lies ahead is one without readings.

        `p_fertile` is fertility over that of an average fertile day, and at most 1.
        """
        settings = self.eval().settings
        rows = day_rows(shard, cycles, days, settings.sampling)
        values = settings.steps * max(settings.width, len(self.inputs.columns) * settings.pooling)
        at_once = max(VALUES_AT_ONCE[self.device.type] // values, 1)
        outputs = torch.empty(len(rows), 2, device=self.device)
        for first in range(0, len(rows), at_once):
            target = np.arange(first, min(first + at_once, len(rows)))
            outputs[first : first + at_once] = self(cut(rows, target, settings))
        share, over = outputs.cpu().numpy().astype(float).T
        curve = CURVES[settings.curve]
        fertility = share * max(curve)
        return Estimates(fertility, (fertility / np.mean(curve)).clip(max=1), over)

    def course(
        self,
        training: Iterable[Lesson],
        validation: Iterable[Lesson],
        seed: int,
        scratch: Path | None,
    ) -> Course:
        settings = self.settings
        trained, held_out = stores(training, validation, settings.sampling, scratch)
        self.inputs.fit(trained)
        task = WindowTask(self, trained, held_out, seed)
        log.info("Training on %s windows, %d a step.", f"{len(trained.scored):,}", task.batch_size)
        recipe = Recipe(
            learning_rate=settings.peak_rate(task.batch_size),
            weight_decay=0.01,
            schedule="one-cycle",
            patience=settings.patience,
        )
        return Course(task, recipe, MOST_EPOCHS)
