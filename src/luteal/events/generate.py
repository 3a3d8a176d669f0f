"""Synthetic cohorts: new people, or the futures of given ones."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard
from luteal.errors import LutealError
from luteal.events.codec import decode, encode
from luteal.events.demographics import people_from_words
from luteal.events.sampler import sample
from luteal.events.subgroup import subgroup_prompts
from luteal.events.tokens import CS, PROMPT_LENGTH, Timelines
from luteal.io import Source, read
from luteal.progress import Report, log, progress

if TYPE_CHECKING:
    from luteal.events.model import EventModel

PEOPLE_PER_SHARD = 20_000
PAPER_TOP_K = 100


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
    if users < 1:
        raise LutealError(f"users is {users}; ask for at least 1")
    vocabulary = model.vocabulary
    openings, chances = subgroup_prompts(model.network, age, birth_control)

    def shards(run: _Run) -> Iterator[Shard]:
        for first in range(0, users, PEOPLE_PER_SHARD):
            count = min(PEOPLE_PER_SHARD, users - first)
            timelines = run.sample(
                Timelines.from_tokens(run.rng.choice(openings, count, p=chances))
            )
            prompts = timelines.steps["token"][
                timelines.offsets[:-1, None] + np.arange(PROMPT_LENGTH)
            ]
            people, first_day = people_from_words(vocabulary.prompt_words(prompts), run.rng)
            people["user_id"] = [f"synthetic-{seed}-{first + i:07d}" for i in range(count)]
            people["period_length_known"] = not vocabulary.first_days_only
            yield decode(timelines, vocabulary, people, first_day)

    with _running(model, users, seed, age=age, birth_control=birth_control) as run:
        return Cohort.collect(shards(run), "synthetic", run.details, out=out, force=force)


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
    if prompt_cycles < 0 or rollouts < 1 or (top_k is not None and top_k < 1):
        raise LutealError("prompt cycles must be 0 or more, and rollouts and top-k 1 or more")
    cohort = read(source)

    def shards(run: _Run) -> Iterator[Shard]:
        continued = 0
        for shard in cohort.shards():
            person, prompts = first_cycles(encode(shard, model.vocabulary), prompt_cycles)
            run.count_finished(rollouts * (len(shard) - len(person)))
            continued += len(person)
            first_day = model.vocabulary.restrict(shard).first_day
            people_at_once = max(PEOPLE_PER_SHARD // rollouts, 1)
            for first in range(0, len(person), people_at_once):
                some = np.arange(first, min(first + people_at_once, len(person)))
                timelines = run.sample(prompts.take(some), rollouts=rollouts, top_k=top_k)
                some = some.repeat(rollouts)
                people = _numbered(shard.users.iloc[person[some]], rollouts)
                people["period_length_known"] = not model.vocabulary.first_days_only
                start, skip = first_day[person[some]], prompts.lengths[some]
                yield decode(timelines, model.vocabulary, people, start, skip)
        if not continued:
            raise LutealError(
                f"nobody here has {prompt_cycles} complete cycles to continue from; "
                "lower --prompt-cycles"
            )
        if too_short := len(cohort) - continued:
            log.warning("Left out %d people with fewer than %d cycles.", too_short, prompt_cycles)
        run.details["generation"]["people_left_out"] = too_short

    total = len(cohort) * rollouts
    with _running(model, total, seed, prompt_cycles=prompt_cycles, top_k=top_k) as run:
        return Cohort.collect(shards(run), "real-derived", run.details, out=out, force=force)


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


@dataclass
class _Run:
    """Samples for one cohort, and keeps its tally."""

    model: "EventModel"
    people: int
    rng: np.random.Generator
    report: Report
    details: dict[str, Any]
    finished: int = field(default=0, init=False)

    def sample(self, prompts: Timelines, rollouts: int = 1, top_k: int | None = None) -> Timelines:
        began = time.perf_counter()
        timelines = sample(
            self.model.network,
            prompts,
            self.rng,
            rollouts=rollouts,
            top_k=top_k,
            on_finished=self.count_finished,
        )
        tally = self.details["generation"]
        tally["tokens"] += len(timelines.steps) - rollouts * len(prompts.steps)
        tally["seconds"] += time.perf_counter() - began
        return timelines

    def count_finished(self, people: int) -> None:
        self.finished += people
        self.report(self.finished / self.people, "")


@contextmanager
def _running(model: "EventModel", people: int, seed: int, **options: Any) -> Iterator[_Run]:
    tally = {"tokens": 0, "seconds": 0.0, "seed": seed, "model": model.fingerprint}
    details = {"generation": tally | options}
    with progress("Generating") as report:
        yield _Run(model, people, np.random.default_rng(seed), report, details)
