"""From a cohort to a trained event model."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from luteal.cohort import Cohort, Shard
from luteal.cycle import find_cycles
from luteal.errors import LutealError
from luteal.events.adapt import adapt
from luteal.events.codec import encode
from luteal.events.model import MODEL_FORMAT, EventModel
from luteal.events.network import Network
from luteal.events.objective import NextEventTask
from luteal.events.presets import Preset
from luteal.events.store import store
from luteal.events.tokens import PROMPT_LENGTH, Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.progress import log
from luteal.stats.split import TRAIN, VALIDATION, split_of
from luteal.training.checkpoint import Checkpoint
from luteal.training.device import choose_device
from luteal.training.loop import fit
from luteal.training.recipe import Budget, Keep

SMALL_COHORT = 1_000


def people_in(cohort: Cohort, part: str, fold: int, min_cycles: int = 0) -> Iterator[Shard]:
    """The shards of one part of the split, less the people with too few complete cycles."""
    for shard in cohort.shards():
        shard = shard.keep_people(split_of(shard.users["user_id"].tolist(), fold) == part)
        cycles = find_cycles(shard)
        complete = np.bincount(cycles.person[cycles.complete], minlength=len(shard))
        yield shard.keep_people(shard.has_events & (complete >= min_cycles))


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
            _tokenise(people_in(cohort, part, fold, preset.min_cycles), vocabulary),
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


def _tokenise(shards: Iterator[Shard], vocabulary: Vocabulary) -> Iterator[Timelines]:
    for shard in shards:
        timelines = encode(shard, vocabulary)
        says_something = timelines.lengths > PROMPT_LENGTH + 1
        yield timelines if says_something.all() else timelines.take(np.flatnonzero(says_something))
