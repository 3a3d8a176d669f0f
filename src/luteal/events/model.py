"""A trained event model, and its folder."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from luteal.arguments import checked
from luteal.errors import LutealError
from luteal.events.cycle_head import CycleHead
from luteal.events.generate import continuations, new_people
from luteal.events.lengths import Lengths
from luteal.events.network import Network
from luteal.events.presets import Architecture
from luteal.events.readout import read_out
from luteal.events.tokens import Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.training.device import choose_device
from luteal.training.model_folder import STARTERS, open_model, save_model

KIND = "events"
STARTER = STARTERS / KIND


@dataclass(frozen=True, repr=False)
class EventModel:
    network: Network
    training: dict[str, Any]
    """How it was trained. Holds no person's id or row."""

    generate = new_people
    continue_from = continuations

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: str | None = None) -> "EventModel":
        def build(config: dict[str, Any]) -> Network:
            vocabulary = Vocabulary.from_json(config.pop("vocabulary"))
            return Network(Architecture(**config), vocabulary)

        network, training = open_model(Path(path), KIND, build)
        return cls(network.to(choose_device(device)).eval(), training)

    @staticmethod
    @cache
    def starter(device: str | None = None) -> "EventModel":
        """The model in the package, which has seen simulated people alone."""
        return EventModel.load(STARTER, device=device)

    @checked
    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        config = {
            "kind": KIND,
            **asdict(self.network.shape),
            "training": self.training,
            "vocabulary": self.vocabulary.to_json(),
        }
        save_model(Path(path), self.network, config, force=force)

    @torch.no_grad()
    def cycle_lengths(self, timelines: Timelines) -> Lengths:
        """Of the cycle that each timeline leaves open."""
        head = self.cycle_head
        hidden, inputs = read_out(self.network, timelines)
        return Lengths(
            *(part.cpu().numpy() for part in (*head(hidden, inputs.clock), inputs.clock))
        )

    @property
    def cycle_head(self) -> CycleHead:
        if self.network.cycle_head is None:
            raise LutealError(
                "this model has no time-to-event head, as the paper preset has none; "
                "forecast with a tiny or small one"
            )
        return self.network.cycle_head

    @property
    def vocabulary(self) -> Vocabulary:
        return self.network.vocabulary

    @property
    def period_forecaster(self) -> "EventModel":
        """The model that forecasts next periods for this one: itself, or else the starter."""
        if self.training.get("next_period") == "starter":
            return self.starter(self.network.device.type)
        return self

    @property
    def saw_real_data(self) -> bool:
        """Whether it, or a model that it was adapted from, was trained on real people."""
        return bool(self.training["saw_real_data"])

    @property
    def fingerprint(self) -> str:
        """A hash of the weights, by which a generated cohort names the model that made it."""
        return hashlib.sha256(save(self.network.state_dict())).hexdigest()[:16]

    def summary(self) -> str:
        shape, record = self.network.shape, self.training
        if guarantee := record.get("privacy"):
            return (
                f"a {shape.layers} x {shape.width} model ({record['steps']} steps, differentially "
                f"private with epsilon {guarantee['epsilon']:g} and delta {guarantee['delta']:g})"
            )
        return (
            f"a {shape.layers} x {shape.width} model ({record['epochs']:.1f} epochs in "
            f"{record['seconds']:.0f} s, validation loss {record['validation_loss']:.3f})"
        )

    def __repr__(self) -> str:
        return f"<EventModel: {self.summary()}>"
