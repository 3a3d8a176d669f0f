"""Models, written for apps."""

from pathlib import Path

from luteal.api import fertility, models
from luteal.output import Location
from luteal.portable.runtime import ONNX_FORMAT, prepare
from luteal.training.model_folder import MODEL_FORMAT, locate


def export_onnx(model: Location, out: Location, *, force: bool) -> None:
    """Write a model folder, "starter" or "fertility-starter" as ONNX, with test vectors."""
    prepare("onnx", "onnxruntime", "onnxscript")
    ONNX_FORMAT.check_target(Path(out), force=force)
    is_fertility = MODEL_FORMAT.read_manifest(locate(model, "events")).get("kind") == "fertility"
    from luteal.portable.export import export_events, export_fertility

    if is_fertility:
        export_fertility(fertility.load(model, device="cpu"), Path(out), force=force)
    else:
        export_events(models.load(model, device="cpu"), Path(out), force=force)
