"""The folder of any kind of model: `config.json` and the weights."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from luteal.errors import LutealError
from luteal.output import FolderFormat, Location

if TYPE_CHECKING:
    from torch import nn

Network = TypeVar("Network", bound="nn.Module")

WEIGHTS = "model.safetensors"
MODEL_FORMAT = FolderFormat(kind="model", manifest="config.json", version=1, contents=(WEIGHTS,))
STARTERS = Path(__file__).parents[1] / "starters"


def locate(model: Location | None, kind: str) -> Path:
    """A model's folder. None and "starter" stand for the package's own model of this kind."""
    starter = {"starter": kind, "fertility-starter": "fertility"}.get(str(model))
    if model is None or (starter and not Path(model).exists()):
        return STARTERS / (starter or kind)
    return Path(model)


def open_model(
    folder: Path, kind: str, build: Callable[[dict[str, Any]], Network]
) -> tuple[Network, dict[str, Any]]:
    """The network that `build` makes of the config, with its weights, and how it was trained."""
    from safetensors import SafetensorError
    from safetensors.torch import load

    config = MODEL_FORMAT.read_manifest(folder)
    with MODEL_FORMAT.reading(folder):
        if (found := config.pop("kind")) != kind:
            group = "luteal fertility" if found == "fertility" else "luteal forecast and generate"
            raise LutealError(
                f"{folder} is a model of {found}, for {group}; give a model of {kind} here"
            )
        training = config.pop("training")
        network = build(config)
        try:
            network.load_state_dict(load((folder / WEIGHTS).read_bytes()))
        except (SafetensorError, RuntimeError) as error:
            raise ValueError(f"{WEIGHTS} is damaged or is another model's") from error
        if not all(weight.isfinite().all() for weight in network.parameters()):
            raise ValueError(f"{WEIGHTS} holds values that are not numbers")
    return network, training


def save_model(path: Path, network: "nn.Module", config: dict[str, Any], *, force: bool) -> None:
    from safetensors.torch import save

    private = config["training"]["saw_real_data"]
    # On a GPU, an LSTM's weights are views of one buffer, which safetensors refuses.
    weights = {name: value.cpu().clone() for name, value in network.state_dict().items()}
    with MODEL_FORMAT.write(path, private=private, force=force) as folder:
        (folder / WEIGHTS).write_bytes(save(weights))
        MODEL_FORMAT.write_manifest(folder, config)
