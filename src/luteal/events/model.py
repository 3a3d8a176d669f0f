"""A trained event model, and its folder."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load, save

from luteal.errors import LutealError
from luteal.events.generate import continuations, new_people
from luteal.events.network import Network
from luteal.events.presets import Architecture
from luteal.events.vocabulary import Vocabulary
from luteal.output import FolderFormat
from luteal.training.device import choose_device

WEIGHTS = "model.safetensors"
MODEL_FORMAT = FolderFormat(kind="model", manifest="config.json", version=1, contents=(WEIGHTS,))
KIND = "events"
STARTER = Path(__file__).parents[1] / "starters" / KIND


@dataclass(frozen=True, repr=False)
class EventModel:
    network: Network
    training: dict[str, Any]
    """How it was trained. Holds no person's id or row."""

    generate = new_people
    continue_from = continuations

    @classmethod
    def load(cls, path: str | PathLike[str], *, device: str | None = None) -> "EventModel":
        folder = Path(path)
        config = MODEL_FORMAT.read_manifest(folder)
        with MODEL_FORMAT.reading(folder):
            if (kind := config.pop("kind")) != KIND:
                raise LutealError(f"{folder} is a {kind} model; give an {KIND} model")
            vocabulary = Vocabulary.from_json(config.pop("vocabulary"))
            training = config.pop("training")
            network = Network(Architecture(**config), vocabulary)
            try:
                network.load_state_dict(load((folder / WEIGHTS).read_bytes()))
            except (SafetensorError, RuntimeError) as error:
                raise ValueError(f"{WEIGHTS} is damaged or is another model's") from error
            if not all(weight.isfinite().all() for weight in network.parameters()):
                raise ValueError(f"{WEIGHTS} holds values that are not numbers")
        return cls(network.to(choose_device(device)).eval(), training)

    @staticmethod
    @cache
    def starter(device: str | None = None) -> "EventModel":
        """The model in the package, which has seen simulated people alone."""
        return EventModel.load(STARTER, device=device)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        config = {
            "kind": KIND,
            **asdict(self.network.shape),
            "training": self.training,
            "vocabulary": self.vocabulary.to_json(),
        }
        with MODEL_FORMAT.write(Path(path), private=self.saw_real_data, force=force) as folder:
            (folder / WEIGHTS).write_bytes(save(self.network.state_dict()))
            MODEL_FORMAT.write_manifest(folder, config)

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
