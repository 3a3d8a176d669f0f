"""A sweep's folder, which grows by one whole model at a time."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from luteal.cohort import Cohort
from luteal.cohort.identity import text_hashes
from luteal.errors import require
from luteal.output import FolderFormat
from luteal.ovulation.family import Settings
from luteal.ovulation.presets import PRESETS
from luteal.training.model_folder import MODEL_FORMAT

RUNS, BEST, RESULTS = "runs", "best", "results.csv"
NAME_DIGITS = 12
_MODELS = (f"{RUNS}/*-{'[0-9a-f]' * NAME_DIGITS}", *(f"{BEST}/{preset}" for preset in PRESETS))
_FILES = (MODEL_FORMAT.manifest, *MODEL_FORMAT.contents)
_UNFINISHED = (f"{RUNS}/.*.checkpoint", "**/.*.luteal-*", "**/.*.luteal-*/**/*")
SWEEP_FORMAT = FolderFormat(
    kind="sweep",
    manifest="sweep.json",
    version=1,
    contents=(
        *(RUNS, BEST, RESULTS, *_MODELS, *_UNFINISHED),
        *(f"{model}/{file}" for model in _MODELS for file in _FILES),
    ),
)


def open_sweep(out: Path, plan: dict[str, Any], *, private: bool, force: bool) -> None:
    """Start a folder for this plan, or accept one that was started for the very same."""
    force |= not any(out.glob(f"{RUNS}/*"))  # a sweep that was refused early has nothing to lose
    if SWEEP_FORMAT.holds(out) and not force:
        stored = SWEEP_FORMAT.read_manifest(out)
        for name, value in plan.items():
            require(
                stored.get(name) == value,
                f"{out} holds a sweep whose {name} differs; choose another path, or start afresh "
                "with --force",
            )
        return
    with SWEEP_FORMAT.write(out, private=private, force=force) as folder:
        (folder / RUNS).mkdir()
        (folder / BEST).mkdir()
        SWEEP_FORMAT.write_manifest(folder, plan)


def run_folder(settings: Settings) -> Path:
    """Named by its settings, so that two stages share a run that both ask for."""
    digest = hashlib.sha256(json.dumps(asdict(settings)).encode()).hexdigest()
    return Path(RUNS, f"{settings.preset}-{digest[:NAME_DIGITS]}")


def cohort_digest(cohort: Cohort) -> str:
    """Of all that a fertility model reads: the cohort's own digest covers only the events."""
    digest = hashlib.sha256(f"{cohort.origin} {cohort.digest}".encode())
    for shard in cohort.shards():
        readings = shard.readings
        series = text_hashes(map(str, readings.all_series))[readings.series]
        for column in (readings.person, series, readings.second, readings.celsius):
            digest.update(column.tobytes())
        for table in (shard.users, shard.spans):
            digest.update(table_digest(table).encode())
    return digest.hexdigest()


def table_digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False).encode()).hexdigest()
