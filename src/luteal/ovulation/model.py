"""A trained fertility model, and its folder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from luteal.arguments import checked
from luteal.cohort import Shard
from luteal.cycle import Cycles
from luteal.output import Location
from luteal.ovulation.days import Days
from luteal.ovulation.estimates import Chances
from luteal.ovulation.family import FertilityNetwork
from luteal.ovulation.network import DayNetwork
from luteal.ovulation.predictions import Estimator
from luteal.ovulation.presets import settings_for
from luteal.training.device import choose_device
from luteal.training.model_folder import STARTERS, open_model, save_model

KIND = "fertility"
STARTER = STARTERS / KIND


@dataclass(frozen=True, repr=False)
class FertilityModel:
    network: FertilityNetwork
    training: dict[str, Any]
    """How it was trained. Holds no person's id or row."""

    @classmethod
    def load(cls, path: Location, *, device: str | None = None) -> "FertilityModel":
        network, training = open_model(Path(path), KIND, lambda c: settings_for(**c).build())
        return cls(network.to(choose_device(device)).eval(), training)

    @staticmethod
    @cache
    def starter(device: str | None = None) -> "FertilityModel":
        """The model in the package, which has seen simulated people alone."""
        return FertilityModel.load(STARTER, device=device)

    @checked
    def save(self, path: Location, *, force: bool = False) -> None:
        config = {"kind": KIND, **asdict(self.network.settings), "training": self.training}
        save_model(Path(path), self.network, config, force=force)

    @property
    def estimate(self) -> Estimator:
        return self.network.estimate

    @property
    def chances(self) -> Callable[[Shard, Cycles, Days], Chances]:
        """Only the default preset has them."""
        assert isinstance(self.network, DayNetwork)
        return self.network.chances

    @property
    def cautious_threshold(self) -> float:
        """The `p_fertile` that 99% of its validation people's fertile days reached."""
        return float(self.training["cautious_threshold"])

    def summary(self) -> str:
        settings, record = self.network.settings, self.training
        return (
            f"a {settings.layers} x {settings.width} {settings.preset} fertility model "
            f"({record['epochs']:.1f} epochs in {record['seconds']:.0f} s, validation MSE "
            f"{record['validation_mse']:.5f})"
        )

    def __repr__(self) -> str:
        return f"<FertilityModel: {self.summary()}>"
