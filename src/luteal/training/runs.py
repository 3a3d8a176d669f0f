"""What comes before and after the loop, for any kind of model."""

from pathlib import Path
from typing import Protocol, TypeVar

from luteal.cohort import Cohort
from luteal.training import distributed
from luteal.training.checkpoint import Checkpoint
from luteal.training.model_folder import MODEL_FORMAT


class Saveable(Protocol):
    def save(self, path: Path, *, force: bool) -> None: ...


Model = TypeVar("Model", bound=Saveable)


def reserve(out: Path | None, *, force: bool) -> Path | None:
    """Refuse now, not after training, a folder that may not be written."""
    if out is None:
        return None
    MODEL_FORMAT.check_target(out, force=force)
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


def cohort_record(cohort: Cohort) -> dict[str, str]:
    """How a model knows its cohort again, without any real person's id."""
    record = {"origin": cohort.origin, "digest": cohort.digest}
    prefixes = cohort.users["user_id"].str.rstrip("0123456789").unique()
    # How simulated or generated ids begin tells them from another run's.
    return record if cohort.is_real or len(prefixes) != 1 else record | {"id_prefix": prefixes[0]}


def checkpoint_beside(out: Path | None, run: str, kind: str = "checkpoint") -> Checkpoint | None:
    return Checkpoint(out.with_name(f".{out.name}.{kind}"), run) if out else None


def finish(
    model: Model, out: Path | None, checkpoints: list[Checkpoint | None], *, force: bool
) -> Model:
    if out and distributed.is_first():
        model.save(out, force=force)
        for checkpoint in filter(None, checkpoints):
            checkpoint.remove()
    distributed.barrier()
    return model
