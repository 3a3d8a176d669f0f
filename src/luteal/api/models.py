"""Verbs that open and train event models."""

from functools import partial
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from luteal.arguments import checked
from luteal.cohort.split import SMALL_COHORT
from luteal.errors import require
from luteal.events.presets import DEFAULT_PRESET, PRESETS
from luteal.io import Source, read
from luteal.output import Location
from luteal.portable.runtime import ONNX_FORMAT
from luteal.training.model_folder import locate
from luteal.training.recipe import Keep

if TYPE_CHECKING:
    from luteal.events.model import EventModel


@checked
def load(
    model: "Location | EventModel | None" = None, *, device: str | None = None
) -> "EventModel":
    """Open a model folder; or, given None or "starter", the model that comes with Luteal.

    A folder from `export` opens without PyTorch, and can only forecast.
    """
    if not isinstance(model, str | PathLike | None):
        require(
            hasattr(type(model), "period_forecaster"),
            f"this is a {type(model).__name__}; give a model of events, from luteal.train",
        )
        return model
    if ONNX_FORMAT.holds(folder := locate(model, "events")):
        from luteal.portable.model import ExportedModel

        return cast("EventModel", ExportedModel.load(folder))
    from luteal.events.model import STARTER, EventModel

    return (
        EventModel.starter(device) if folder == STARTER else EventModel.load(folder, device=device)
    )


@checked
def train(
    source: Source,
    *,
    preset: str | None = None,
    parent: "Location | EventModel | None" = None,
    minutes: float | None = None,
    epochs: int | None = None,
    keep: Keep = "best",
    epsilon: float | None = None,
    delta: float | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> "EventModel":
    """Train an event model on 60% of the people; 10% validate and 30% are never seen.

    Args:
        preset: "tiny", "small" or "paper", trained from scratch. Without one, a cohort of under
            1,000 people adapts the starter model, and a larger one trains "tiny".
        parent: A model to adapt to this cohort and its vocabulary, in place of a preset.
        minutes: A time budget. With `epochs` too, the first limit reached ends the run.
        keep: The weights with the "best" validation loss, or the "last" ones.
        epsilon: Make the whole model differentially private for each person. The steps are then
            fixed beforehand and the last weights kept; a private parent's budget adds to this.
        delta: By default, the smaller of 1e-5 and a tenth of one over the number of people.
        fold: 0 to 3; each holds out other people.
        out: A model folder to write. The same call then resumes a run that was killed.
    """
    require(not (preset and parent), "a preset trains from scratch; give it or --from, not both")
    require(preset in (None, *PRESETS), f"there is no preset {preset!r}; use {', '.join(PRESETS)}")
    require(delta is None or epsilon is not None, "delta goes with --epsilon; give that too")
    require(
        epsilon is None or find_spec("opacus"),
        "--epsilon needs Opacus; install it with: pip install opacus",
    )
    cohort = read(source)

    if epsilon is None:
        from luteal.events.train import train as train_openly

        run = partial(train_openly, keep=keep)
    else:
        from luteal.events.private_train import train_privately

        run = partial(train_privately, epsilon=epsilon, delta=delta)
    if not preset and not parent and len(cohort) < SMALL_COHORT:
        parent = load(device=device)
    start = None if parent is None else load(parent, device=device)
    return run(
        cohort,
        PRESETS[start.training["preset"] if start else preset or DEFAULT_PRESET],
        parent=start,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        fold=fold,
        device=device,
        out=None if out is None else Path(out),
        force=force,
    )
