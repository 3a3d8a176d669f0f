"""Train a grid's runs, stage by stage, and keep each preset's winner."""

import itertools
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from luteal.cohort import Cohort
from luteal.errors import require
from luteal.io import write_table
from luteal.ovulation.family import Settings
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.presets import settings_for
from luteal.ovulation.sweep.folder import (
    BEST,
    RESULTS,
    cohort_digest,
    open_sweep,
    run_folder,
    table_digest,
)
from luteal.ovulation.sweep.grid import Grid, Stage
from luteal.ovulation.sweep.selection import winner
from luteal.ovulation.thesis.store import same_lessons
from luteal.ovulation.train import TargetSource, train
from luteal.progress import log
from luteal.training import distributed
from luteal.training.model_folder import MODEL_FORMAT

MEASURES = ("validation_mse", "validation_fertile_mse", "epochs", "seconds")


def sweep(
    cohort: Cohort,
    grid: Grid,
    out: Path,
    *,
    reference: pd.DataFrame | None,
    targets: TargetSource,
    seed: int,
    fold: int,
    device: str | None,
    force: bool,
) -> pd.DataFrame:
    if distributed.is_first():
        plan = {
            "cohort": cohort_digest(cohort),
            "grid": asdict(grid),
            "reference": None if reference is None else table_digest(reference),
            "targets": targets,
            "seed": seed,
            "fold": fold,
        }
        open_sweep(out, plan, private=cohort.is_real, force=force)
    distributed.barrier()
    train_one = partial(
        train,
        cohort,
        reference=reference,
        targets=targets,
        minutes=grid.minutes,
        epochs=grid.epochs,
        seed=seed,
        fold=fold,
        device=device,
    )
    leading, rows = dict(grid.presets), []
    with same_lessons():
        for stage in grid.stages:
            combinations = stage.combinations()
            runs = {
                preset: [settings_for(preset, **leading[preset] | each) for each in combinations]
                for preset in stage.presets
            }
            _train_missing(stage, list(itertools.chain(*runs.values())), out, train_one)
            for preset, candidates in runs.items():
                results = [_result(stage, settings, out) for settings in candidates]
                best = winner(combinations, [result["validation_mse"] for result in results])
                results[best]["selected"] = True
                leading[preset] = leading[preset] | combinations[best]
                rows += results

    table = pd.DataFrame(rows).convert_dtypes()
    if distributed.is_first():
        for preset, changes in leading.items():
            model = FertilityModel.load(
                out / run_folder(settings_for(preset, **changes)), device="cpu"
            )
            model.save(out / BEST / preset, force=True)
        write_table(table, out / RESULTS, private=cohort.is_real, force=True)
    distributed.barrier()
    return table


def _train_missing(
    stage: Stage, runs: list[Settings], out: Path, train_one: Callable[..., FertilityModel]
) -> None:
    missing = [run for run in dict.fromkeys(runs) if not MODEL_FORMAT.holds(out / run_folder(run))]
    missing.sort(key=lambda run: getattr(run, "sampling", ()))  # neighbours share their rows
    distributed.barrier()  # every process has made the same list before any run ends
    log.info("Stage %r: %d of its %d runs are still to train.", stage.name, len(missing), len(runs))
    share = distributed.share_of(missing)
    with distributed.alone():
        for settings in share:
            model = train_one(settings, out=out / run_folder(settings))
            varied = ", ".join(f"{name} {getattr(settings, name)}" for name in stage.vary)
            log.info("With %s: %s.", varied, model.summary())
    distributed.barrier()


def _result(stage: Stage, settings: Settings, out: Path) -> dict[str, Any]:
    folder = run_folder(settings)
    require(
        MODEL_FORMAT.holds(out / folder),
        f"{out / folder} is missing; put --out on a disk that all processes share",
    )
    with MODEL_FORMAT.reading(out / folder):
        record = MODEL_FORMAT.read_manifest(out / folder)["training"]
        measures = {name: record[name] for name in MEASURES}
    values = {k: ",".join(v) if isinstance(v, tuple) else v for k, v in asdict(settings).items()}
    head = {"stage": stage.name, "preset": settings.preset, "selected": False}
    return head | measures | {"model": folder.as_posix()} | values
