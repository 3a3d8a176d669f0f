"""From a cohort to a trained fertility model of any preset."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import Array
from luteal.cohort.split import TRAIN, VALIDATION
from luteal.cycle import find_cycles
from luteal.errors import require
from luteal.events.corpus import people_in
from luteal.ovulation.curves import given_ovulation
from luteal.ovulation.days import find_days
from luteal.ovulation.family import FertilityNetwork, Settings
from luteal.ovulation.groups import in_groups
from luteal.ovulation.labeller import UNCALIBRATED, Calibration, label
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.reference import calibrate
from luteal.ovulation.targets import Lesson, from_labels, from_truth, targets_of
from luteal.training.device import choose_device, seeded
from luteal.training.loop import fit
from luteal.training.recipe import Budget
from luteal.training.runs import checkpoint_beside, cohort_record, finish, reserve

TargetSource = Literal["labels", "truth"]
ADAPTING_RATE = 0.15
FLAGGED_SHARE = 0.99
MOST_VALIDATION_DAYS = 200_000


def train(
    cohort: Cohort,
    settings: Settings,
    *,
    parent: FertilityModel | None = None,
    reference: pd.DataFrame | None = None,
    targets: TargetSource = "labels",
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Path | None = None,
    force: bool = False,
) -> FertilityModel:
    """With `out`, the model is saved there, and a killed run resumes when it is run again."""
    place, out = choose_device(device), reserve(out, force=force)
    require(
        cohort.temperature_count,
        "these people have no temperatures to learn from; fertility predict needs no training",
    )
    require(
        targets == "labels" or all("truth" in shard.tables for shard in cohort.shards()),
        "only simulated people have a truth; leave out --targets truth",
    )
    calibration, _ = calibrate(cohort, reference, fold)

    def lessons(part: str) -> Iterator[Lesson]:
        return lessons_of(people_in(cohort, part, fold), targets, calibration)

    with seeded(seed):
        network = settings.build()
    if parent:
        network.load_state_dict(parent.network.state_dict())
    network.to(place)
    task, recipe, usual_epochs = network.course(
        lessons(TRAIN), lessons(VALIDATION), seed, out and out.parent
    )
    recipe = recipe.slowed(ADAPTING_RATE) if parent else recipe
    record: dict[str, Any] = {
        "seed": seed,
        "fold": fold,
        "targets": targets,
        "calibration": asdict(calibration),
        "cohort": {**cohort_record(cohort), "temperatures": cohort.temperature_count},
        "saw_real_data": cohort.is_real or bool(parent and parent.training["saw_real_data"]),
        "parent": parent and parent.training,
        "recipe": asdict(recipe),
        "limits": {"minutes": minutes, "epochs": epochs},
    }
    epochs = usual_epochs if minutes is None and epochs is None else epochs
    budget = Budget(
        steps=epochs and epochs * task.steps_per_epoch, seconds=minutes and 60 * minutes
    )
    checkpoint = checkpoint_beside(out, json.dumps([record, asdict(settings)]))
    history = fit(network, task, recipe, budget, seed=seed, checkpoint=checkpoint)
    record |= {"epochs": history.steps / task.steps_per_epoch, **asdict(history)}
    record |= _validate(network, lessons(VALIDATION))
    return finish(FertilityModel(network, record), out, [checkpoint], force=force)


def lessons_of(
    shards: Iterable[Shard], targets: TargetSource, calibration: Calibration = UNCALIBRATED
) -> Iterator[Lesson]:
    for shard in in_groups(shards):
        cycles = find_cycles(shard)
        if targets == "truth":
            yield Lesson(shard, cycles, from_truth(shard))
        else:
            labels = label(shard, cycles, calibration=calibration)
            yield Lesson(shard, cycles, from_labels(cycles, labels))


def cautious_threshold(on_fertile_days: Array) -> Array:
    """The `p_fertile` that 99% of them reach, along the last axis."""
    return np.quantile(on_fertile_days, 1 - FLAGGED_SHARE, axis=-1, method="lower")


def _validate(network: FertilityNetwork, lessons: Iterable[Lesson]) -> dict[str, float]:
    parts = []
    for shard, cycles, ovulations in lessons:
        days = find_days(shard, cycles)
        until = targets_of(days, cycles, ovulations).until_ovulation
        actual = given_ovulation(until, network.settings.curve)
        estimate = network.estimate(shard, cycles, days)
        columns = [
            (estimate.fertility - actual.fertility) ** 2,
            estimate.p_fertile,
            actual.p_fertile,
        ]
        parts.append(np.array(columns)[:, ~np.isnan(until)])
        if sum(part.shape[1] for part in parts) >= MOST_VALIDATION_DAYS:
            break
    error, p_fertile, fertile = np.concatenate(parts, axis=1)
    require(fertile.any(), "no validation person has a dated ovulation; try another --fold")
    return {
        "validation_mse": float(error.mean()),
        "validation_fertile_mse": float(error[fertile == 1].mean()),
        "cautious_threshold": float(cautious_threshold(p_fertile[fertile == 1])),
    }
