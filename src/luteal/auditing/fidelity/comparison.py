"""Every fidelity figure, for any two cohorts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from luteal.auditing.fidelity import cycles, engagement, futures, learners, symptoms
from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, or_skipped, plain
from luteal.auditing.fidelity.populations import POPULATIONS, Population
from luteal.auditing.fidelity.summaries import Summaries, summarise
from luteal.auditing.fidelity.targets import judge
from luteal.auditing.fidelity.topics import Topics
from luteal.cohort import Cohort, Shard
from luteal.cycle import find_cycles
from luteal.errors import require
from luteal.progress import progress
from luteal.stats.sampling import at_most, full_shards

MOST_PEOPLE = 30_000
"""A side with more is sampled, which bounds time and memory."""

Sections = dict[str, Callable[[Contrast], Json]]
DESCRIPTIONS: Sections = {
    "cycles": cycles.cycles,
    "drift": cycles.drift,
    "tails": cycles.percentiles,
    "ages": cycles.ages,
    "variability": cycles.variability,
    "contraception": cycles.contraception,
    "categories": symptoms.categories,
    "phases": symptoms.phases,
    "habits": symptoms.habits,
    "engagement": engagement.engagement,
    "archetypes": engagement.archetypes,
}
LEARNERS: Sections = {
    "classifier": learners.classifier,
    "train_on_synthetic": learners.train_on_synthetic,
}


def compare(real: Cohort, synthetic: Cohort, *, heat_map: bool = False, seed: int = 0) -> Json:
    """The figures of `everyone` and of the `comparison` cohort, as JSON; see docs/audit.md.

    With `heat_map`, the archetypes of `everyone` hold some real people's logged days.
    """
    real, synthetic = _sample(real, seed), _sample(synthetic, seed)
    topics, results = Topics.of(real), {}
    members = [_members(cohort, topics) for cohort in (real, synthetic)]
    for name, population in POPULATIONS.items():
        sections = DESCRIPTIONS | LEARNERS
        if heat_map and name == "everyone":
            sections["archetypes"] = partial(engagement.archetypes, heat_map=True)
        sides = [side[name] for side in members]
        results[name] = _figures(sides, topics, population, sections, paired=False, seed=seed)
    return results


def compare_continuations(real: Cohort, generated: Cohort, *, seed: int = 0) -> Json:
    """As `compare`, for one generated future per person against her real one.

    Prompts are not scored. Lengths come from the cycles that both futures have.
    """
    shards = futures.aligned_futures(real, generated)
    require(len(shards[0]), "the continuations are not of these people; generate one future each")
    topics, results = Topics.of(real), {}
    found = [find_cycles(shard) for shard in shards]
    sections = DESCRIPTIONS | {"one_to_one": futures.one_to_one}
    for name, population in POPULATIONS.items():
        members, counted = zip(*map(population.choose, shards, found), strict=True)
        sides = []
        for shard, its, own, shared in zip(
            shards, found, counted, futures.matched(found, list(counted)), strict=True
        ):
            side = summarise(shard, its, shared, topics, prompt=0)
            # Matching would make the numbers of cycles equal.
            side.table["cycles"] = np.bincount(its.person[own], minlength=len(shard)).astype(float)
            sides.append(side.take(np.flatnonzero(members[0] & members[1])))
        results[name] = _figures(sides, topics, population, sections, paired=True, seed=seed)
    return results


def _sample(cohort: Cohort, seed: int) -> Cohort:
    if len(cohort) <= MOST_PEOPLE:
        return cohort
    return cohort.select(at_most(MOST_PEOPLE, cohort.users["user_id"], seed))


def _members(cohort: Cohort, topics: Topics) -> dict[str, Summaries]:
    """Of each population."""
    parts: dict[str, list[Summaries]] = {name: [] for name in POPULATIONS}
    for shard in map(Shard.without_free_text, full_shards(cohort)):
        found = find_cycles(shard)
        for name, population in POPULATIONS.items():
            members, counted = population.choose(shard, found)
            rows = summarise(shard, found, counted, topics)
            parts[name].append(rows.take(np.flatnonzero(members)))
    return {name: Summaries.stack(rows) for name, rows in parts.items()}


def _figures(
    sides: list[Summaries],
    topics: Topics,
    population: Population,
    sections: Sections,
    *,
    paired: bool,
    seed: int,
) -> Json:
    for name, side in zip(("real test", "synthetic"), sides, strict=True):
        if len(side) < SMALLEST_CELL:
            return {"skipped": f"there are fewer than {SMALLEST_CELL} {name} {population.who}"}
    contrast = Contrast.of(
        sides[0], sides[1], topics, population.age_strata, paired=paired, seed=seed
    )
    figures: Json = {}
    with progress("Comparing") as report:
        for name, section in sections.items():
            report(len(figures) / len(sections), name)
            figures[name] = plain(or_skipped(section, contrast))
    return {"people": contrast.count(), "targets": plain(judge(figures)), **figures}
