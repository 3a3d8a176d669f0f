"""From a cohort to a model folder that is differentially private as a whole."""

import json
import secrets
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from luteal.cohort import Cohort, Shard
from luteal.cohort.split import TRAIN
from luteal.errors import require
from luteal.events.corpus import people_in, tokenise
from luteal.events.model import EventModel
from luteal.events.presets import Preset
from luteal.events.private_objective import CLIP, PrivateTask, seconds_per_person
from luteal.events.private_plan import inherited, make_plan
from luteal.events.store import store
from luteal.events.train import new_network, provenance
from luteal.events.vocabulary import Vocabulary
from luteal.progress import log
from luteal.training import distributed
from luteal.training.device import choose_device
from luteal.training.loop import fit
from luteal.training.recipe import Budget
from luteal.training.runs import checkpoint_beside, finish, reserve

DEFAULT_EPOCHS, FEWEST_DEFAULT_GRADIENTS = 2, 10_000
USEFUL_PEOPLE = 2_000


def train_privately(
    cohort: Cohort,
    preset: Preset,
    *,
    epsilon: float,
    delta: float | None = None,
    parent: EventModel | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Path | None = None,
    force: bool = False,
) -> EventModel:
    """This run spends `epsilon` and `delta`; the model states them plus its parent's."""
    require(
        cohort.origin != "real-derived",
        "continuations can hold one person many times over; use --epsilon on the real cohort",
    )
    # Each process would draw a plan and a sample of its own, and spend the budget again.
    require(distributed.world_size() == 1, "--epsilon trains in one process; leave out torchrun")
    earlier_epsilon, earlier_delta = inherited(parent.training if parent else None, cohort)
    place, out = choose_device(device), reserve(out, force=force)

    def training_people() -> Iterator[Shard]:
        return people_in(cohort, TRAIN, fold, preset.min_cycles)

    def gradients(vocabulary: Vocabulary, people: int) -> float:
        limits: list[float] = [] if epochs is None else [epochs * people]
        if minutes is not None:
            probe = new_network(preset, parent, vocabulary, seed).to(place)
            limits.append(60 * minutes / seconds_per_person(probe))
        return min(limits, default=max(DEFAULT_EPOCHS * people, FEWEST_DEFAULT_GRADIENTS))

    record = provenance(cohort, preset, parent, seed, fold) | {
        "limits": {"minutes": minutes, "epochs": epochs, "keep": "last"},
    }
    # The plan is kept for a resume: drawing it again would spend its share again.
    run = json.dumps([record, asdict(preset), parent and parent.fingerprint, epsilon, delta])
    kept_plan = checkpoint_beside(out, run, "plan")
    if saved := kept_plan and kept_plan.read():
        plan = saved[1]
    else:
        plan = make_plan(
            training_people,
            gradients,
            epsilon=epsilon,
            delta=delta,
            lifetime_flag=preset.lifetime_flag,
        )
        if kept_plan:
            kept_plan.write({}, plan)
    checkpoint = checkpoint_beside(out, json.dumps([run, plan]))
    vocabulary = Vocabulary.from_json(plan.pop("vocabulary"))
    steps, people = plan["steps"], plan["noised_people"]
    log.info("Training privately on about %s people, for %d steps.", f"{people:,}", steps)
    if people < USEFUL_PEOPLE:
        log.warning("With so few people, the noise may drown much of what they have in common.")

    network = new_network(preset, parent, vocabulary, seed).to(place)
    task = PrivateTask(
        training=store(tokenise(training_people(), vocabulary), out and out.parent),
        sample_rate=plan["sample_rate"],
        expected_batch=plan["expected_batch"],
        noise_multiplier=plan["noise_multiplier"],
    )
    warmup_steps = min(preset.recipe.warmup_steps, steps // 10 + 1)
    recipe = replace(preset.recipe, patience=None, warmup_steps=warmup_steps)
    # With known dropout masks, one person more would change the gradients of those after her.
    secret = secrets.randbits(62)
    fit(network, task, recipe, Budget(steps=steps, keep="last"), seed=secret, checkpoint=checkpoint)
    record |= {
        "cohort": {"origin": cohort.origin, "digest": None},
        "recipe": asdict(recipe),
        "steps": steps,
        "kept_step": steps,
        "epochs": steps * plan["sample_rate"],
        "privacy": {
            "epsilon": earlier_epsilon + epsilon,
            "delta": earlier_delta + plan["delta"],
            "unit": "person",
            "this_run": plan | {"clip": CLIP},
        },
    }
    return finish(EventModel(network, record), out, [checkpoint, kept_plan], force=force)
