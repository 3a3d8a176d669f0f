"""A row for each day, unscaled, from which any window can be cut."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.ovulation.days import Days, find_days
from luteal.ovulation.targets import Lesson, require_targets, targets_of
from luteal.ovulation.thesis.features import OBSERVABLE, STATIC
from luteal.ovulation.thesis.observable import resample, temperatures_on
from luteal.ovulation.thesis.static import static_features
from luteal.training.spill import spill

FIRST_TRAINED_DAY = 4
"""Of a person's history."""


class Sampling(NamedTuple):
    """The only settings on which the rows depend."""

    resolution: int
    aggregation: str

    @property
    def row(self) -> np.dtype:
        return np.dtype(
            [
                ("earlier_days", np.int32),
                ("hours_since_start", np.float32),  # at 09:00
                ("turns", np.float32, 2),  # through the week and the year
                ("static", np.float32, len(STATIC)),
                ("observable", np.float16, (self.resolution, len(OBSERVABLE))),
            ]
        )


class Store(NamedTuple):
    """Some people's days on disk, and those of them that have a target."""

    rows: Array
    scored: Array
    until_ovulation: Array


_kept: ContextVar[dict[Sampling, tuple[Store, Store]]] = ContextVar("kept")


def day_rows(shard: Shard, cycles: Cycles, days: Days, sampling: Sampling) -> Array:
    temperatures = temperatures_on(shard.readings, days)
    rows = np.empty(len(days.day), sampling.row)
    rows["earlier_days"] = np.arange(len(rows)) - np.searchsorted(days.person, days.person)
    rows["hours_since_start"] = 24 * (days.day - cycles.start[days.cycle]) + 9
    month = days.day.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
    dated = shard.users["dates_known"].to_numpy()[days.person, None]
    rows["turns"] = np.where(dated, np.column_stack([(days.day + 3) % 7 / 7, month / 12]), np.nan)
    rows["static"] = static_features(shard, cycles, days, temperatures.daily)[days.cycle]
    resample(temperatures, sampling.aggregation, rows["observable"])
    return rows


def stores(
    training: Iterable[Lesson],
    validation: Iterable[Lesson],
    sampling: Sampling,
    scratch: Path | None,
) -> tuple[Store, Store]:
    kept = _kept.get({})
    if sampling not in kept:
        kept.clear()
        kept[sampling] = (
            _store(training, sampling, scratch, "training"),
            _store(validation, sampling, scratch, "validation"),
        )
    return kept[sampling]


@contextmanager
def same_lessons() -> Iterator[None]:
    """A block whose runs all have the same people and targets, so one can use the last's rows."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def _store(lessons: Iterable[Lesson], sampling: Sampling, scratch: Path | None, name: str) -> Store:
    targets = [np.zeros(0, np.float32)]

    def parts() -> Iterator[Array]:
        for shard, cycles, ovulations in lessons:
            days = find_days(shard, cycles)
            rows = day_rows(shard, cycles, days, sampling)
            until = targets_of(days, cycles, ovulations).until_ovulation.astype(np.float32)
            targets.append(np.where(rows["earlier_days"] + 1 >= FIRST_TRAINED_DAY, until, np.nan))
            yield rows

    rows = spill(parts(), sampling.row, scratch)
    until_ovulation = np.concatenate(targets)
    scored = np.flatnonzero(~np.isnan(until_ovulation))
    require_targets(len(scored), name)
    return Store(rows, scored, until_ovulation[scored])
