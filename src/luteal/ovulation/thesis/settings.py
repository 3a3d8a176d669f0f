"""The thesis's four presets, and all that can be changed about them."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from luteal.errors import require
from luteal.ovulation.family import Settings
from luteal.ovulation.thesis.features import GROUPS, NAMES, SCALERS
from luteal.ovulation.thesis.observable import AGGREGATIONS, SLOTS
from luteal.ovulation.thesis.store import Sampling

if TYPE_CHECKING:
    from luteal.ovulation.thesis.network import WindowNetwork

POOLING = (3, 2)
"""By how much each convolutional stage shortens a window: 288 steps a day become 48."""
REFERENCE_BATCH, REFERENCE_WIDTH = 64, 64


@dataclass(frozen=True, kw_only=True)
class WindowSettings(Settings):
    dropout: float
    window: int
    """Days."""
    resolution: int
    """Steps a day, before any convolution."""
    aggregation: str = "mean"
    features: tuple[str, ...] = tuple(GROUPS)
    scaler: str = "auto"
    """One kind for every feature, or each feature's own."""
    offset: int = 0
    """Days from a window's end to the day that it estimates."""
    hidden_share: float = 0.05
    """Of training windows that lose their last readings or all, as days ahead have none."""
    batch_size: int | None = None
    """Windows a step; None fits it to the machine."""
    learning_rate: float
    """The peak for `REFERENCE_BATCH` windows. It grows with the batch, up to `highest_rate`."""
    highest_rate: float
    patience: int = 6
    """Epochs."""

    def __post_init__(self) -> None:
        choices = {
            "aggregation": ([self.aggregation], [*AGGREGATIONS]),
            "scaler": ([self.scaler], ["auto", *SCALERS]),
            "feature": (self.features, [*GROUPS, *NAMES]),
        }
        for name, (given, allowed) in choices.items():
            for value in given:
                require(value in allowed, f"there is no {name} {value!r}; use {', '.join(allowed)}")
        resolutions = [n for n in range(self.pooling, SLOTS + 1, self.pooling) if SLOTS % n == 0]
        require(
            self.resolution in resolutions,
            f"resolution is {self.resolution}; give one of {', '.join(map(str, resolutions))}",
        )
        require(
            not self.attends or self.width % self.heads == 0,
            f"width is {self.width}; give a multiple of heads, which is {self.heads}",
        )

    @property
    def attends(self) -> bool:
        return self.preset.endswith("transformer")

    @property
    def pooling(self) -> int:
        return math.prod(POOLING) if self.preset.startswith("conv-") else 1

    @property
    def steps(self) -> int:
        """In a window, as the LSTM or Transformer gets it."""
        return self.window * self.resolution // self.pooling

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.resolution, self.aggregation)

    def peak_rate(self, batch_size: int) -> float:
        """A wide network takes smaller steps, or a sweep of sizes would only show that it must."""
        scaled = min(self.learning_rate * batch_size / REFERENCE_BATCH, self.highest_rate)
        return scaled * min(REFERENCE_WIDTH / self.width, 1)

    def build(self) -> "WindowNetwork":
        from luteal.ovulation.thesis.network import WindowNetwork

        return WindowNetwork(self)


_lstm = partial(WindowSettings, layers=1, dropout=0.5, highest_rate=0.02)
_transformer = partial(WindowSettings, heads=2, dropout=0.1, highest_rate=0.01)
THESIS_SETTINGS = {
    settings.preset: settings
    for settings in (
        _lstm(preset="lstm", width=64, window=20, resolution=2, learning_rate=0.012),
        _transformer(
            preset="transformer", layers=2, width=32, window=20, resolution=1, learning_rate=0.006
        ),
        _lstm(preset="conv-lstm", width=32, window=10, resolution=SLOTS, learning_rate=0.02),
        _transformer(
            preset="conv-transformer",
            layers=1,
            width=16,
            window=10,
            resolution=SLOTS,
            learning_rate=0.016,
        ),
    )
}
