"""What she is likely to log on each coming day.

Her rate in each phase comes from her own log, steadied by futures that the model samples for her,
and is then averaged over where in her cycle the day may fall. A symptom that the model does not
know, and every graded rating, rests on her own log alone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.scales import ratings, symptoms_among
from luteal.cohort.schema import BLEEDING, Array, Item, is_free_text
from luteal.events.codec import decode, encode
from luteal.events.model import EventModel
from luteal.events.sampler import Limits, sample
from luteal.forecasting.outlook import Outlook
from luteal.forecasting.phases import (
    BEFORE,
    MIDDLE,
    PHASES,
    UNKNOWN,
    coming_phases,
    days_in_phases,
    phase_of,
)

MOST_COLUMNS = 200
ROLLOUTS, ROLLOUT_LIMITS = 16, Limits(new_cycles=4, new_tokens=400)
TEAM_EVENTS = 150_000
MODEL_WEIGHT = 12.0
"""The sampled futures count as this many of her own days in each phase."""
FLAT_WEIGHT = 0.25
"""And her rate over all phases as this many."""
NEIGHBOUR_WEIGHT = 0.2


@dataclass(frozen=True)
class Symptom:
    column: str
    scores: dict[Item, float]
    """What each of its items adds: 1 for a plain symptom, the level for a graded one."""
    graded: bool


def symptoms_in(shards: Iterable[Shard]) -> list[Symptom]:
    """A column for each of the most logged symptoms, and one for each graded category."""
    entries: Counter[Item] = Counter()
    for shard in shards:
        counts = np.bincount(shard.item, minlength=len(shard.items))
        entries.update({item: n for item, n in zip(shard.items, counts, strict=True) if n})
    values = defaultdict(list)
    for item in entries:
        if item not in BLEEDING and not is_free_text(item.category):
            values[item.category].append(item.value)
    symptoms = []
    for category, theirs in values.items():
        if scale := ratings(theirs):
            scores = {Item(category, value): level for value, level in scale.items()}
            symptoms.append(Symptom(f"rating_{category}", scores, graded=True))
        else:
            items = (Item(category, value) for value in symptoms_among(theirs))
            symptoms += [Symptom(f"p_{item}", {item: 1}, graded=False) for item in items]
    symptoms.sort(
        key=lambda symptom: (-sum(map(entries.__getitem__, symptom.scores)), symptom.column)
    )
    return sorted(symptoms[:MOST_COLUMNS], key=lambda symptom: symptom.column)


def daily_symptoms(
    model: EventModel,
    outlook: Outlook,
    symptoms: list[Symptom],
    days: Array,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A column per symptom, and a row for each of the first `days[i]` days of estimate i."""
    rows = [np.zeros((0, len(symptoms)))]
    if symptoms and len(days):
        applies = np.isin(np.arange(len(outlook.shard)), outlook.person)
        rates = _rates(model, outlook.shard.keep_people(applies), symptoms, rng)
        phases = coming_phases(outlook, int(days.max()))
        rows += [phases[row, :count] @ rates[row] for row, count in enumerate(days)]
    return pd.DataFrame(np.concatenate(rows).round(4), columns=[s.column for s in symptoms])


def _rates(
    model: EventModel, shard: Shard, symptoms: list[Symptom], rng: np.random.Generator
) -> Array:
    """[people, PHASES, symptoms]; NaN for a rating that she has never given."""
    totals, chances = _tally(shard, symptoms)
    known = np.array(
        [not s.graded and set(s.scores) <= set(model.vocabulary.items) for s in symptoms]
    )
    if known.any():
        their_totals, their_chances = np.concatenate(
            [_tally_of_futures(model, some, symptoms, rng) for some in _teams(shard)], axis=1
        )
        weight = known * MODEL_WEIGHT / np.maximum(their_chances, MODEL_WEIGHT)
        totals, chances = totals + weight * their_totals, chances + weight * their_chances
    with np.errstate(invalid="ignore"):
        overall = totals.sum(1, keepdims=True) / chances.sum(1, keepdims=True)
    return (_smoothed(totals) + FLAT_WEIGHT * overall) / (_smoothed(chances) + FLAT_WEIGHT)


def _tally(shard: Shard, symptoms: list[Symptom]) -> tuple[Array, Array]:
    """By person, phase and symptom: her scores added up, and how many chances she had."""
    scores = {
        item: (at, score) for at, s in enumerate(symptoms) for item, score in s.scores.items()
    }
    column, score = np.array([scores.get(item, (-1, 0)) for item in shard.items]).T[:, shard.item]
    phase = phase_of(shard, shard.person, shard.day)
    counted = (column >= 0) & (phase != UNKNOWN)
    shape = (len(shard), PHASES, len(symptoms))
    cell = np.ravel_multi_index(
        [x[counted].astype(int) for x in (shard.person, phase, column)], shape
    )
    totals, answers = (
        np.bincount(cell, weights, np.prod(shape)).reshape(shape)
        for weights in (score[counted], None)
    )
    graded = np.array([symptom.graded for symptom in symptoms])
    return totals, np.where(graded, answers, days_in_phases(shard)[..., None])


def _teams(shard: Shard) -> Iterator[Shard]:
    """A few people at a time, since each future holds a copy of her whole history."""
    team = np.cumsum(np.diff(shard.offsets) + ROLLOUT_LIMITS.new_tokens) // TEAM_EVENTS
    return (shard.keep_people(team == number) for number in np.unique(team))


def _tally_of_futures(
    model: EventModel, shard: Shard, symptoms: list[Symptom], rng: np.random.Generator
) -> Array:
    """As `_tally`, added up over the futures that the model samples for each person."""
    prompts = encode(shard, model.vocabulary).without_end()
    drawn = sample(model.network, prompts, rng, rollouts=ROLLOUTS, limits=ROLLOUT_LIMITS)
    users = pd.DataFrame({"user_id": np.arange(len(drawn)).astype(str)})
    skip = prompts.lengths.repeat(ROLLOUTS)
    futures = decode(drawn, model.vocabulary, users, np.zeros(len(drawn), np.int64), skip)
    tallies = _tally(futures, symptoms)
    return np.stack([part.reshape(len(shard), ROLLOUTS, PHASES, -1).sum(1) for part in tallies])


def _smoothed(by_phase: Array) -> Array:
    """Each day borrows from its neighbours, but not across a period's start, where rates jump."""
    distance = np.abs(np.subtract.outer(*[np.arange(PHASES)] * 2))
    side = np.searchsorted([BEFORE, BEFORE + 1, MIDDLE], np.arange(PHASES), side="right")
    return (np.equal.outer(side, side) * NEIGHBOUR_WEIGHT**distance) @ by_phase
