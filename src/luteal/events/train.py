"""From a cohort to a trained event model."""

import json
import math
import time
from dataclasses import asdict
from pathlib import Path

import torch

from luteal.cohort import Cohort
from luteal.errors import LutealError
from luteal.events.adapt import adapt
from luteal.events.corpus import people_in, tokenise
from luteal.events.model import MODEL_FORMAT, EventModel
from luteal.events.network import Network
from luteal.events.objective import NextEventTask
from luteal.events.presets import Preset
from luteal.events.store import store
from luteal.events.vocabulary import Vocabulary
from luteal.progress import log
from luteal.stats.split import TRAIN, VALIDATION
from luteal.training.checkpoint import Checkpoint
from luteal.training.device import choose_device
from luteal.training.loop import fit
from luteal.training.recipe import Budget, Keep

SMALL_COHORT = 1_000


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
    place = choose_device(device)
    if out is not None:
        MODEL_FORMAT.check_target(out, force=force)
        out = out.resolve()
        out.parent.mkdir(parents=True, exist_ok=True)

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
        log.info("This cohort is small: one split says little, so compare --fold 0 to 3.")

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        if parent is None:
            network = Network(preset.architecture, vocabulary)
        else:
            network = adapt(parent.network, vocabulary)
    task = NextEventTask(
        training,
        validation,
        context=network.shape.context,
        batch_tokens=preset.batch_tokens,
        seed=seed,
    )
    record = {
        "preset": preset.name,
        "recipe": asdict(preset.recipe),
        "limits": {"minutes": minutes, "epochs": epochs, "keep": keep},
        "seed": seed,
        "fold": fold,
        "min_cycles": preset.min_cycles,
        "cohort": {"origin": cohort.origin, "digest": cohort.digest},
        "people": {TRAIN: len(training), VALIDATION: len(validation)},
        "batches": {"tokens": preset.batch_tokens, "order": task.order},
        "saw_real_data": cohort.is_real or (parent is not None and parent.saw_real_data),
        "parent": parent and parent.training,
    }
    if minutes is None and epochs is None:
        epochs = max(preset.epochs, math.ceil(preset.min_steps / task.steps_per_epoch))
    budget = Budget(
        steps=None if epochs is None else epochs * task.steps_per_epoch,
        seconds=None if minutes is None else max(60 * minutes - (time.monotonic() - began), 1e-3),
        keep=keep,
    )
    run = json.dumps([record, vocabulary.to_json()])
    checkpoint = Checkpoint(out.with_name(f".{out.name}.checkpoint"), run) if out else None
    history = fit(network.to(place), task, preset.recipe, budget, seed=seed, checkpoint=checkpoint)
    record |= {"epochs": history.steps / task.steps_per_epoch, **asdict(history)}
    model = EventModel(network, record)
    if out and checkpoint:
        model.save(out, force=force)
        checkpoint.path.unlink(missing_ok=True)
    return model
