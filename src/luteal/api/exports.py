"""Cohorts and models, written for other tools."""

from collections.abc import Iterable
from os import PathLike
from typing import Literal

import numpy as np

from luteal.arguments import checked
from luteal.cohort.schema import Array
from luteal.cohort.split import TEST, TRAIN, VALIDATION, split_of
from luteal.errors import LutealError
from luteal.io import Source, export_csv, export_meds, read
from luteal.output import Location
from luteal.training.model_folder import WEIGHTS, locate

ExportFormat = Literal["csv", "meds", "onnx"]
MEDS_SPLITS = {TRAIN: "train", VALIDATION: "tuning", TEST: "held_out"}


@checked
def export(
    source: Source, out: Location, *, format: ExportFormat = "csv", force: bool = False
) -> None:
    """Write a cohort as a folder that `read` takes back: CSV tables, or a MEDS dataset.

    For `onnx`, the source is a model's folder, "starter" or "fertility-starter".
    """
    first, *others = source if isinstance(source, list | tuple) and source else [source]
    if format == "onnx":
        from luteal.api.onnx import export_onnx

        if others or not isinstance(first, str | PathLike):
            raise LutealError("ONNX is for a model; give the path of one model folder, or starter")
        export_onnx(first, out, force=force)
    elif isinstance(first, str | PathLike) and (locate(first, "events") / WEIGHTS).is_file():
        raise LutealError(f"{first} is a model; export it with --format onnx")
    elif format == "meds":
        export_meds(read(source), out, _meds_splits, force=force)
    else:
        export_csv(read(source), out, force=force)


def _meds_splits(user_ids: Iterable[str]) -> Array:
    return np.array([MEDS_SPLITS[split] for split in split_of(user_ids)])
