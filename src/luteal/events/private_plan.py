"""Everything that a private run learns of its cohort before training, and what follows from it."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from luteal.cohort import Cohort, Shard
from luteal.cohort.split import BUCKETS, TRAIN
from luteal.errors import require
from luteal.events.private_vocabulary import select_vocabulary
from luteal.events.vocabulary import Vocabulary
from luteal.training import entropy
from luteal.training.accounting import Accountant

LARGEST_DEFAULT_DELTA = 1e-5
COUNT_SHARE, PROMPT_SHARE, ITEM_SHARE = 0.01, 0.07, 0.15
"""Of the budget; the gradients get the rest."""
VOCABULARY_DELTA_SHARE = 0.5
FEWEST_PEOPLE = 50
STEPS_PER_ROOT = 1.3
"""More work goes equally to more steps and to larger batches."""


def make_plan(
    training_people: Callable[[], Iterator[Shard]],
    gradients: Callable[[Vocabulary, int], float],
    *,
    epsilon: float,
    delta: float | None,
    lifetime_flag: bool,
) -> dict[str, Any]:
    """`gradients` gives how many people's gradients to take, from a vocabulary and a count."""
    gaussian_share = 1 - VOCABULARY_DELTA_SHARE
    accountant = Accountant.open(epsilon, gaussian_share * (delta or LARGEST_DEFAULT_DELTA))
    noise = accountant.spend_share(COUNT_SHARE)
    noised = sum(map(len, training_people())) + noise * entropy.normal(1)[0]
    people = max(int(float(f"{round(noised, -1):.2g}")), FEWEST_PEOPLE)
    delta = delta or default_delta((1.1 * people + 3 * noise) / (BUCKETS == TRAIN).mean())

    vocabulary = select_vocabulary(
        training_people(),
        prompt_noise=accountant.spend_share(PROMPT_SHARE),
        item_noise=accountant.spend_share(ITEM_SHARE),
        delta=VOCABULARY_DELTA_SHARE * delta,
        lifetime_flag=lifetime_flag,
    )
    work = max(gradients(vocabulary, people), 1)
    steps = max(round(STEPS_PER_ROOT * math.sqrt(work)), 1)
    batch = min(max(round(work / steps), 1), people)
    return {
        "epsilon": epsilon,
        "delta": delta,
        "noised_people": people,
        "steps": steps,
        "expected_batch": batch,
        "sample_rate": batch / people,
        "noise_multiplier": accountant.spend_rest(batch / people, steps, gaussian_share * delta),
        "renyi_order": accountant.order,
        "releases": [list(release) for release in accountant.releases],
        "vocabulary_delta": VOCABULARY_DELTA_SHARE * delta,
        "vocabulary": vocabulary.to_json(),
    }


def default_delta(most_people: float) -> float:
    """The smaller of 1e-5 and 1/(10N), rounded down to one digit."""
    digits, exponent = f"{min(LARGEST_DEFAULT_DELTA, 1 / (10 * most_people)):e}".split("e")
    return float(f"{digits[0]}e{exponent}")


def inherited(parent: dict[str, Any] | None, cohort: Cohort) -> tuple[float, float]:
    """The epsilon and delta that a parent's record has spent. Refuses one that voids them."""
    if parent is None:
        return 0.0, 0.0
    if guarantee := parent.get("privacy"):
        return guarantee["epsilon"], guarantee["delta"]
    # Synthetic people may come from a model of these very people.
    require(
        parent["cohort"]["origin"] == "simulated" and parent["cohort"]["digest"] != cohort.digest,
        "the --from model was trained without --epsilon on data that may tell of these people, "
        "so no guarantee would hold; start from a preset, a private model or a simulated one",
    )
    return inherited(parent["parent"], cohort)
