"""Prompts for new people of a given age or birth control."""

import itertools
import math
import re

import numpy as np
import torch

from luteal.cohort.schema import Array
from luteal.errors import LutealError
from luteal.events.demographics import UNKNOWN
from luteal.events.network import Network
from luteal.events.readout import read_out
from luteal.events.tokens import PROMPT_SLOTS, START, Timelines
from luteal.events.vocabulary import MIN_PEOPLE


def subgroup_prompts(
    network: Network, age: int | str | None, birth_control: str | None
) -> tuple[Array, Array]:
    """Every opening of a prompt that fits the subgroup, and the model's chance of each.

    Forcing just the asked word would leave the words before it as they are in the whole
    population: pill users would come out as old as everyone else.
    """
    vocabulary, wanted = network.vocabulary, {}
    if age is not None:
        wanted["age"] = _ages(str(age), vocabulary.prompt["age"])
    if birth_control is not None:
        wanted["birth_control"] = {birth_control.strip().lower()}
    for slot, asked in wanted.items():
        if not asked & set(vocabulary.prompt[slot]):
            known = ", ".join(vocabulary.prompt[slot][1:]) or "no value"
            raise LutealError(
                f"the model has no people of that {slot.replace('_', ' ')} (it takes "
                f"{MIN_PEOPLE} training people); it knows: {known}"
            )

    rows, log_chance = np.array([[START]]), np.zeros(1)
    depth = max((PROMPT_SLOTS.index(slot) + 1 for slot in wanted), default=0)
    for slot, first in zip(PROMPT_SLOTS[:depth], vocabulary.slot_starts, strict=False):
        hidden, inputs = read_out(network, Timelines.from_tokens(rows))
        with torch.no_grad():
            logits = torch.where(inputs.allowed, network.logits(hidden, inputs), -math.inf)
        words = vocabulary.prompt[slot]
        tokens = [first + i for i, word in enumerate(words) if word in wanted.get(slot, words)]
        log_chance = (log_chance[:, None] + logits.log_softmax(-1)[:, tokens].cpu().numpy()).ravel()
        rows = np.array([[*row, token] for row, token in itertools.product(rows, tokens)])
    chance = np.exp(log_chance - log_chance.max())
    return rows, chance / chance.sum()


def _ages(asked: str, known: list[str]) -> set[str]:
    match = re.fullmatch(r"\s*(\d{1,3})\s*(?:-\s*(\d{1,3})\s*)?", asked)
    if not match:
        raise LutealError(f"age {asked!r} is not understood; give years, such as 30 or 21-33")
    youngest, oldest = int(match[1]), int(match[2] or match[1])
    youngest, oldest = sorted((youngest, oldest))
    return {word for word in known if word != UNKNOWN and youngest <= int(word) <= oldest}
