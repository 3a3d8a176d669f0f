"""A shard reduced to a row per person. Every figure is worked out from these rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from luteal.auditing.fidelity.topics import Topics
from luteal.cohort import Shard, ragged
from luteal.cohort.schema import HORMONAL_METHODS, OPEN_END, Array
from luteal.cycle import PHASES, Cycles
from luteal.stats.cycle_stats import LONGEST_CYCLE_DAYS, person_stats
from luteal.stats.engagement import day_after_cycles, engagement, logged_days

PROMPT_CYCLES = 3
SUCCESSIVE_CYCLES = 12
LONGEST_PERIOD_DAYS = 15
LONGEST_LAPSE_DAYS = 730
FEWEST_CYCLES_FOR_HABITS = 4
CYCLE_TRAITS = ("cycle length", "period length", "share of days logged", "symptom entries")
"""What is noted of each cycle. After these comes whether each symptom was logged in it."""


@dataclass(frozen=True)
class Summaries:
    """People are on the first axis of every field. NaN means that she has no such value."""

    table: pd.DataFrame
    """`person_stats`, `engagement`, `lapses`, `lapse_length`, `age` and `hormonal`; no id."""
    successive_lengths: Array
    successive_periods: Array
    length_counts: Array
    """Her cycles by length in days."""
    period_counts: Array
    category_counts: Array
    symptom_counts: Array
    """People, symptoms, phases."""
    phase_days: Array
    first_cycles: Array
    """People, her first three cycles, traits."""
    halves: Array
    """People, the earlier and later half of her cycles, mean traits."""
    logged: Array
    """Whether she logged on each of the 84 days after her prompt."""

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: Array) -> "Summaries":
        table, *arrays = self._parts()
        return Summaries(table.iloc[rows], *(array[rows] for array in arrays))

    @classmethod
    def stack(cls, parts: Sequence["Summaries"]) -> "Summaries":
        tables, *arrays = zip(*(part._parts() for part in parts), strict=True)
        return cls(pd.concat(tables, ignore_index=True), *map(np.concatenate, arrays))

    def _parts(self) -> list:
        return [getattr(self, field.name) for field in fields(self)]


def summarise(
    shard: Shard, cycles: Cycles, counted: Array, topics: Topics, prompt: int = PROMPT_CYCLES
) -> Summaries:
    """Of the `counted` cycles. Engagement is measured after her first `prompt` cycles."""
    people, person = len(shard), cycles.person[counted]
    total = np.bincount(person, minlength=people)
    place = ragged.expand(total)[1]
    event_cycle = cycles.containing(shard.person, shard.day)
    traits = _cycle_traits(shard, cycles, event_cycle, topics)[counted]
    window = day_after_cycles(shard, cycles, prompt)

    def first(count: int, values: Array) -> Array:
        rows = np.full((people, count, *values.shape[1:]), np.nan, dtype=np.float32)
        rows[person[place < count], place[place < count]] = values[place < count]
        return rows

    def by_days(days: Array, longest: int) -> Array:
        known = ~np.isnan(days)
        return _tally((people, longest + 1), person[known], days[known].clip(max=longest))

    enough = total[person] >= FEWEST_CYCLES_FOR_HABITS
    half = 2 * person + (2 * place >= total[person])
    halves = pd.DataFrame(traits[enough]).groupby(half[enough]).mean().reindex(range(2 * people))
    usable = ~cycles.excludes(shard.person, shard.day)
    categories = (people, len(topics.categories) + 1)
    symptom_counts, phase_days = _by_phase(shard, cycles, counted, event_cycle, topics)
    return Summaries(
        table=_table(shard, cycles, counted, window),
        successive_lengths=first(SUCCESSIVE_CYCLES, cycles.length[counted]),
        successive_periods=first(SUCCESSIVE_CYCLES, cycles.period_length[counted]),
        length_counts=by_days(cycles.length[counted], LONGEST_CYCLE_DAYS),
        period_counts=by_days(cycles.period_length[counted], LONGEST_PERIOD_DAYS),
        category_counts=_tally(categories, shard.person[usable], topics.category_of(shard)[usable]),
        symptom_counts=symptom_counts,
        phase_days=phase_days,
        first_cycles=first(PROMPT_CYCLES, traits),
        halves=halves.to_numpy(np.float32).reshape(people, 2, traits.shape[1]),
        logged=logged_days(shard, window),
    )


def trait_names(topics: Topics) -> list[str]:
    return [*CYCLE_TRAITS, *map(str, topics.symptoms)]


def _table(shard: Shard, cycles: Cycles, counted: Array, window: Array) -> pd.DataFrame:
    method = shard.users["birth_control"]
    lapsed = cycles.complete & (cycles.length > LONGEST_CYCLE_DAYS)
    lapses = person_stats(shard, cycles, lapsed)
    engaged = engagement(shard, window).set_axis(np.flatnonzero(window != OPEN_END))
    table = person_stats(shard, cycles, counted).join(engaged.drop(columns="user_id"))
    return (
        table.drop(columns="user_id")
        .astype(float)
        .assign(
            lapses=lapses["cycles"].astype(float),
            lapse_length=lapses["cycle_length"].clip(upper=LONGEST_LAPSE_DAYS),
            age=np.floor(shard.users["age"]),
            hormonal=np.where(method.notna(), method.isin(HORMONAL_METHODS), np.nan),
        )
    )


def _cycle_traits(shard: Shard, cycles: Cycles, event_cycle: Array, topics: Topics) -> Array:
    count, inside = len(cycles.person), event_cycle >= 0
    days = _tally((count,), event_cycle[inside & ragged.run_starts(shard.person, shard.day)])
    symptom = inside & ~shard.bleeding
    entries = _tally(
        (count, len(topics.symptoms) + 1), event_cycle[symptom], topics.symptom_of(shard)[symptom]
    )
    traits = [
        cycles.length,
        cycles.period_length,
        days / cycles.length,
        np.log1p(entries.sum(axis=1)),  # so that one diarist does not decide a correlation
        entries[:, :-1] > 0,
    ]
    return np.column_stack(traits).astype(np.float32)


def _by_phase(
    shard: Shard, cycles: Cycles, counted: Array, event_cycle: Array, topics: Topics
) -> tuple[Array, Array]:
    """Entries of each symptom, and days, by phase."""
    cycle, offset = ragged.expand(np.where(counted, cycles.length, 0).astype(np.int64))
    phase = cycles.phase(cycle, cycles.start[cycle] + offset)
    days = _tally((len(shard), len(PHASES)), cycles.person[cycle], phase)
    symptom = topics.symptom_of(shard)
    named = np.append(counted, False)[event_cycle] & (symptom < len(topics.symptoms))
    phase = cycles.phase(event_cycle[named], shard.day[named])
    shape = (len(shard), len(topics.symptoms), len(PHASES))
    return _tally(shape, shard.person[named], symptom[named], phase), days


def _tally(shape: tuple[int, ...], *indices: Array) -> Array:
    counts = np.zeros(shape, dtype=np.float32)
    np.add.at(counts, tuple(index.astype(np.int64) for index in indices), np.float32(1))
    return counts
