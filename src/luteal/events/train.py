"""From a cohort to a trained event model."""

import json
import math
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from luteal.cohort import Cohort
from luteal.cohort.split import SMALL_COHORT, SMALL_COHORT_ADVICE, TRAIN, VALIDATION
from luteal.errors import LutealError
from luteal.events import pace
from luteal.events.adapt import adapt
from luteal.events.contest import forecasts_better
from luteal.events.corpus import people_in, tokenise
from luteal.events.model import EventModel
from luteal.events.network import Network
from luteal.events.objective import NextEventTask
from luteal.events.presets import Preset
from luteal.events.store import store
from luteal.events.vocabulary import Vocabulary
from luteal.progress import log
from luteal.training.device import choose_device, seeded
from luteal.training.loop import fit
from luteal.training.recipe import Budget, Keep
from luteal.training.runs import checkpoint_beside, cohort_record, finish, reserve

ADAPTING_RATE = 0.25
"""Of the preset's learning rates: at full rate a model forgets what it started from."""


def train(
    cohort: Cohort,
    preset: Preset,
    *,
    parent: EventModel | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    keep: Keep = "best",
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Path | None = None,
    force: bool = False,
) -> EventModel:
    """With `out`, the model is saved there, and a killed run resumes when it is run again."""
    began = time.monotonic()
    place, out = choose_device(device), reserve(out, force=force)
    vocabulary = Vocabulary.fit(
        people_in(cohort, TRAIN, fold, preset.min_cycles), lifetime_flag=preset.lifetime_flag
    )
    training, validation = (
        store(
            tokenise(people_in(cohort, part, fold, preset.min_cycles), vocabulary),
            out and out.parent,
        )
        for part in (TRAIN, VALIDATION)
    )
    if not len(validation):
        raise LutealError(
            f"none of these {len(cohort)} people falls in the validation tenth with a usable "
            "log; bring a larger cohort, or try another --fold"
        )
    log.info(
        "Training on %s of %s people (%s tokens); %s validate.",
        *(f"{n:,}" for n in (len(training), len(cohort), len(training.steps), len(validation))),
    )
    if len(cohort) < SMALL_COHORT:
        log.info(SMALL_COHORT_ADVICE)

    network = new_network(preset, parent, vocabulary, seed)
    batch_tokens = pace.batch_tokens(preset, len(training.steps), place)
    task = NextEventTask(
        training,
        validation,
        context=network.shape.context,
        batch_tokens=batch_tokens,
        seed=seed,
    )
    recipe = preset.recipe.slowed(ADAPTING_RATE) if parent else preset.recipe
    record = provenance(cohort, preset, parent, seed, fold) | {
        "recipe": asdict(recipe),
        "limits": {"minutes": minutes, "epochs": epochs, "keep": keep},
        "people": {TRAIN: len(training), VALIDATION: len(validation)},
        "batches": {"tokens": batch_tokens, "order": task.order},
    }
    if minutes is None and epochs is None:
        epochs = max(preset.epochs, math.ceil(preset.min_steps / task.steps_per_epoch))
    budget = Budget(
        steps=None if epochs is None else epochs * task.steps_per_epoch,
        seconds=None if minutes is None else _seconds_left(60 * minutes, began),
        keep=keep,
    )
    task.compiles = pace.worth_compiling(network, task.batch_tokens, budget)
    checkpoint = checkpoint_beside(out, json.dumps([record, vocabulary.to_json()]))
    history = fit(network.to(place), task, recipe, budget, seed=seed, checkpoint=checkpoint)
    if parent and record["next_period"] == "starter":
        judges = people_in(cohort, VALIDATION, fold)
        if forecasts_better(network, parent.period_forecaster.network, judges):
            record["next_period"] = "own"
        else:
            log.info("Next periods still come from the starter: this model was not clearly better.")
    record |= {"epochs": history.steps / task.steps_per_epoch, **asdict(history)}
    return finish(EventModel(network, record), out, [checkpoint], force=force)


def _seconds_left(budget: float, began: float) -> float:
    """Tokenising a large cohort counts, but may not leave the model untrained."""
    return max(budget - (time.monotonic() - began), budget / 2)


def new_network(
    preset: Preset, parent: EventModel | None, vocabulary: Vocabulary, seed: int
) -> Network:
    with seeded(seed):
        if parent is None:
            return Network(preset.architecture, vocabulary)
        return adapt(parent.network, vocabulary)


def provenance(
    cohort: Cohort, preset: Preset, parent: EventModel | None, seed: int, fold: int
) -> dict[str, Any]:
    from_starter = parent and parent.period_forecaster.fingerprint == parent.starter().fingerprint
    return {
        "preset": preset.name,
        "next_period": "starter" if from_starter else "own",
        "seed": seed,
        "fold": fold,
        "min_cycles": preset.min_cycles,
        "cohort": cohort_record(cohort),
        "saw_real_data": cohort.is_real or (parent is not None and parent.saw_real_data),
        "parent": parent and parent.training,
    }
