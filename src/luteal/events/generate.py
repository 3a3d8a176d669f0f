"""Synthetic cohorts: new people, or the futures of given ones."""

from collections.abc import Iterator
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from luteal.arguments import checked
from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import Array
from luteal.cycle import find_cycles
from luteal.errors import LutealError
from luteal.events.codec import decode, encode
from luteal.events.demographics import people_from_words
from luteal.events.production import Order, Production
from luteal.events.subgroup import subgroup_prompts
from luteal.events.tokens import CS, PROMPT_LENGTH, Timelines
from luteal.io import Source, read
from luteal.progress import log

if TYPE_CHECKING:
    from luteal.events.model import EventModel

PEOPLE_PER_SHARD = 20_000
PAPER_TOP_K = 100


@checked
def new_people(
    model: "EventModel",
    users: int,
    *,
    age: int | str | None = None,
    birth_control: str | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Cohort:
    """People from no real prompt, drawn from the model's full distribution.

    `age` is in years, or a range such as "21-33". With `out`, they stream into that folder.
    """
    vocabulary = model.vocabulary
    openings, chances = subgroup_prompts(model.network, age, birth_control)

    def decoded(first: int, rng: np.random.Generator, timelines: Timelines) -> Shard:
        prompts = timelines.steps["token"][timelines.offsets[:-1, None] + np.arange(PROMPT_LENGTH)]
        people, first_day = people_from_words(vocabulary.prompt_words(prompts), rng)
        people["user_id"] = [f"synthetic-{seed}-{first + i:07d}" for i in range(len(people))]
        people["period_length_known"] = not vocabulary.first_days_only
        return decode(timelines, vocabulary, people, first_day)

    def orders() -> Iterator[Order]:
        for first in range(0, users, PEOPLE_PER_SHARD):
            rng = next(run.streams)
            prompts = rng.choice(openings, min(PEOPLE_PER_SHARD, users - first), p=chances)
            yield Order(Timelines.from_tokens(prompts), rng, partial(decoded, first, rng))

    run = Production(model, users, seed, {"age": age, "birth_control": birth_control})
    return run.cohort(orders(), "synthetic", out=out, force=force)


@checked
def continuations(
    model: "EventModel",
    source: Source,
    *,
    prompt_cycles: int = 3,
    rollouts: int = 1,
    top_k: int | None = PAPER_TOP_K,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Cohort:
    """Each person's future after her first `prompt_cycles` cycles: the generated days alone.

    It starts on the real first day of her next period, and keeps her id and demographics, so it
    is real data. With several `rollouts`, ids end in `#1`, `#2` and so on.
    """
    cohort = read(source)
    vocabulary, people_at_once = model.vocabulary, max(PEOPLE_PER_SHARD // rollouts, 1)
    options = {"prompt_cycles": prompt_cycles, "top_k": top_k}
    run = Production(model, len(cohort) * rollouts, seed, options, rollouts, top_k)

    def decoded(users: pd.DataFrame, prompts: Timelines, start: Array, drawn: Timelines) -> Shard:
        each = np.arange(len(users)).repeat(rollouts)
        people = _numbered(users.iloc[each], rollouts)
        people["period_length_known"] = not vocabulary.first_days_only
        return decode(
            drawn, vocabulary, people, (start - prompts.days)[each], prompts.lengths[each]
        )

    def orders() -> Iterator[Order]:
        continued = 0
        for shard in cohort.shards():
            person, prompts = first_cycles(encode(shard, vocabulary), prompt_cycles)
            run.finished += rollouts * (len(shard) - len(person))
            continued += len(person)
            cycles = find_cycles(shard)
            start = cycles.start[np.searchsorted(cycles.person, person) + prompt_cycles]
            for first in range(0, len(person), people_at_once):
                some = np.arange(first, min(first + people_at_once, len(person)))
                theirs, users = prompts.take(some), shard.users.iloc[person[some]]
                yield Order(theirs, next(run.streams), partial(decoded, users, theirs, start[some]))
        if not continued:
            raise LutealError(
                f"nobody here has {prompt_cycles} complete cycles to continue from; "
                "lower --prompt-cycles"
            )
        if too_short := len(cohort) - continued:
            log.warning("Left out %d people with fewer than %d cycles.", too_short, prompt_cycles)
        run.tally["people_left_out"] = too_short

    return run.cohort(orders(), "real-derived", out=out, force=force)


def first_cycles(timelines: Timelines, cycles: int) -> tuple[np.ndarray, Timelines]:
    """Who has this many closed cycles, and their timelines up to the CS that follows those."""
    opening = timelines.find(CS, cycles)
    person = np.flatnonzero(opening >= 0)
    return person, timelines.take(person, opening[person] + 1)


def _numbered(people: pd.DataFrame, rollouts: int) -> pd.DataFrame:
    people = people.reset_index(drop=True)
    if rollouts > 1:
        people["user_id"] += "#" + (people.index % rollouts + 1).astype("str")
    return people
