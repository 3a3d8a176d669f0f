"""Models, written for apps."""

from pathlib import Path

from luteal.api import fertility, models
from luteal.output import Location
from luteal.portable.runtime import EXPORT_FORMAT, prepare
from luteal.training.model_folder import MODEL_FORMAT


def export_onnx(model: Location, out: Location, *, force: bool) -> None:
    """Write a model folder, "starter" or "fertility-starter" as ONNX, with test vectors."""
    prepare("onnx", "onnxruntime", "onnxscript")
    EXPORT_FORMAT.check_target(Path(out), force=force)
    is_fertility = _is_fertility(Path(model))
    from luteal.portable.export import export_events, export_fertility

    if is_fertility:
        export_fertility(fertility.load(model, device="cpu"), Path(out), force=force)
    else:
        export_events(models.load(model, device="cpu"), Path(out), force=force)


def _is_fertility(model: Path) -> bool:
    if str(model) in ("starter", "fertility-starter") and not model.exists():
        return str(model) == "fertility-starter"
    return MODEL_FORMAT.read_manifest(model).get("kind") == "fertility"
