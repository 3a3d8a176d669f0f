"""Windows, cut when they are needed, and the matrix of scaled features that each becomes."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from luteal.cohort.schema import Array
from luteal.ovulation.thesis.features import (
    COLUMNS,
    ELAPSED,
    FROM_LABELS,
    OBSERVABLE,
    STATIC,
    columns_of,
)
from luteal.ovulation.thesis.scaling import Scaler
from luteal.ovulation.thesis.settings import WindowSettings
from luteal.ovulation.thesis.store import Store

FITTED_STEPS = 1_000_000


class Windows(NamedTuple):
    """Each is [window, day, ...]."""

    real: Tensor
    """False on the padding before her first day."""
    hours_since_start: Tensor
    turns: Tensor
    static: Tensor
    observable: Tensor


def cut(rows: Array, target: Array, settings: WindowSettings) -> Windows:
    """The window for each target row, which ends `offset` days before it."""
    back = np.arange(settings.window)[::-1] + settings.offset
    real = back <= rows["earlier_days"][target, None]
    taken = rows.take(target[:, None] - back * real)
    fields = (real, *(taken[name] for name in Windows._fields[1:]))
    return Windows(*(torch.from_numpy(np.ascontiguousarray(field)) for field in fields))


def hide_readings(windows: Windows, hidden_days: Array) -> None:
    """Take the readings from each window's last days; from all of them, and her labels go too."""
    length, days = windows.real.shape[1], torch.from_numpy(hidden_days)
    windows.observable[torch.arange(length, 0, -1) <= days[:, None]] = torch.nan
    windows.static[days >= length, :, -len(FROM_LABELS) :] = torch.nan


class Inputs(nn.Module):
    """Every step is [observable | known | static | mask], and padding is all zeros."""

    fitted: Tensor

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        self.observable, self.elapsed, self.static = (
            Scaler(kind if settings.scaler == "auto" else settings.scaler for kind in of.values())
            for of in (OBSERVABLE, ELAPSED, STATIC)
        )
        self.columns = [*columns_of(settings.features), len(COLUMNS)]
        self.register_buffer("fitted", torch.tensor(False))

    def fit(self, training: Store) -> None:
        """An adapted model keeps the scales that its weights were trained with."""
        if not self.fitted:
            steps = len(training.scored) * training.rows.dtype["observable"].shape[0]
            sample = training.rows[training.scored[:: math.ceil(steps / FITTED_STEPS)]]
            self.observable.fit(sample["observable"])
            self.elapsed.fit(sample["hours_since_start"])
            self.static.fit(sample["static"])
            self.fitted.fill_(True)

    def forward(self, windows: Windows) -> Tensor:
        """[window, step, column]. A step's times are those of its end, never an average."""
        device = self.fitted.device
        real, hours, turns, static, observable = (field.to(device).float() for field in windows)
        shape = observable.shape[:3]  # window, day, step
        before_nine = torch.arange(shape[2] - 1, -1, -1, device=device)[:, None] * 24 / shape[2]
        of_day = torch.cat([_on_circle(turns), self.static(static), real[..., None]], -1)
        parts = [
            self.observable(observable),
            observable[..., :1].isfinite().float(),
            self.elapsed(hours[..., None, None] - before_nine),
            _on_circle((9 - before_nine) / 24),
            of_day[:, :, None],
        ]
        steps = torch.cat([part.expand(*shape, -1) for part in parts], -1)
        steps = steps if len(self.columns) == steps.shape[-1] else steps[..., self.columns]
        return steps.mul_(real[..., None, None]).flatten(1, 2)


def _on_circle(turns: Tensor) -> Tensor:
    """The sine and cosine of each; the circle's centre where it is not known."""
    angle = 2 * math.pi * turns
    return torch.stack([angle.sin(), angle.cos()], -1).flatten(-2).nan_to_num()
