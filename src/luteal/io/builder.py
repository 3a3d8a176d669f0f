"""Gathers what every source says, and deals it out as shards of whole people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import DAY_SECONDS, Readings, Series
from luteal.cohort.rows import dealer
from luteal.cohort.schema import OPEN_END, SPAN_KINDS, UNOBSERVED, Array, Item, to_dates, to_days
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.coverage import Coverage, Stretch, without
from luteal.io.people import FACTS, FLAGS, People
from luteal.io.pregnancy import with_pregnancies
from luteal.io.sorter import Sorter
from luteal.io.span_ends import observed_again
from luteal.io.tally import Tally

SHARD_EVENTS = 2_000_000
READINGS_PER_EVENT = 2
"""So many readings take the room of one event in a shard."""


class Builder:
    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.people = People(tally)
        self.coverage = Coverage()
        self.items: dict[Item, int] = {}
        self.series: dict[Series, int] = {}
        self._events = Sorter(day="i4", item="i4")
        self._readings = Sorter(series="i2", second="i8", celsius="f8")
        self._spans: list[pd.DataFrame] = []
        self._has_exports = False
        """From then on, the first of `_spans` holds all that came before."""
        self._tables: dict[str, list[pd.DataFrame]] = defaultdict(list)
        nobody = np.zeros(0, dtype=np.int32)
        self.add_spans(nobody, nobody, nobody, SPAN_KINDS[0])

    def add_events(self, person: Array, day: Array, items: Sequence[Item], item: Array) -> None:
        numbers = [self.items.setdefault(entry, len(self.items)) for entry in items]
        if len(self.items) > limits.ITEMS:
            raise LutealError(
                f"the events have over {limits.ITEMS:,} different pairs of category and value; "
                "check --columns, and remove free text or round measurements"
            )
        if len(day):
            self.coverage.saw_events(person, day, items, item)
            self._events.add(person, day, np.array(numbers)[item])

    def add_readings(self, person: Array, second: Array, celsius: Array, series: Series) -> None:
        """`second` is on her local clock, and a night is dated by the morning it ends."""
        self._add_readings(person, second, celsius, [series], np.zeros(len(person), dtype=np.int8))

    def add_spans(self, person: Array, start: Array, end: Array, kind: Array | str) -> None:
        spans = {"person": person, "start": to_dates(start), "end": to_dates(end), "kind": kind}
        self._spans.append(pd.DataFrame(spans))

    def observe(
        self, person: int, watched: Sequence[Stretch], spans: Sequence[tuple[int, int, str]]
    ) -> None:
        """An export fills days that her cohort had as unobserved, and ends spans left open."""
        if not self._has_exports:
            self._spans, self._has_exports = [pd.concat(self._spans)], True
        earlier = self._spans[0]
        is_hers = earlier["person"].to_numpy() == person
        hers, self._spans[0] = earlier[is_hers], earlier[~is_hers]
        restated = {(start, kind) for start, _, kind in spans}
        for start, end, kind in zip(
            to_days(hers["start"]).tolist(),
            to_days(hers["end"]).tolist(),
            hers["kind"],
            strict=True,
        ):
            if end != OPEN_END or (start, kind) not in restated:
                for first, last in without((start, end), watched if kind == UNOBSERVED else []):
                    self.add_spans(np.array([person]), np.array([first]), np.array([last]), kind)

    def add_shard(self, shard: Shard) -> None:
        person = self.people.number(shard.users["user_id"].tolist())
        self.add_events(person[shard.person], shard.day, shard.items, shard.item)
        own = shard.readings
        self._add_readings(person[own.person], own.second, own.celsius, own.all_series, own.series)
        for name in FACTS:
            self.people.add_fact(name, person, shard.users[name].to_numpy())
        for flag in FLAGS:
            self.people.clear_flag(flag, person[~shard.users[flag].to_numpy()])
        for kind in SPAN_KINDS:
            owner, start, end = shard.spans_of([kind])
            self.add_spans(person[owner], start, end, kind)
        for name, table in shard.tables.items():
            self._tables[name].append(table)

    def shards(self, dropped: Set[str]) -> Iterator[Shard]:
        """Everyone but the dropped, in the order of their ids."""
        everyone = self.people.table()
        users = everyone[~everyone["user_id"].isin(dropped)].sort_values("user_id")
        if users.empty:
            raise LutealError("--drop-users leaves nobody; check the list")
        self.tally.left_out["people on the list to drop"] += len(everyone) - len(users)
        self.tally.left_out["ids to drop that match nobody"] += (
            len(dropped) - len(everyone) + len(users)
        )
        order = users.index.to_numpy()
        offsets = ragged.offsets_of(self._events.counts(len(everyone))[order])
        measured = ragged.offsets_of(self._readings.counts(len(everyone))[order])
        room = offsets + measured // READINGS_PER_EVENT
        firsts = np.flatnonzero(ragged.run_starts(room[:-1] // SHARD_EVENTS))
        bounds = np.append(firsts, len(users))

        spans = pd.concat(self._spans).drop_duplicates()
        spans["user_id"] = everyone["user_id"].array.take(spans["person"].to_numpy())
        spans_of = dealer(users, spans.sort_values("user_id", kind="stable"))
        tables = {
            name: dealer(users, pd.concat(parts).drop_duplicates())
            for name, parts in self._tables.items()
        }
        items = list(self.items)
        groups = self._events.groups(order, np.diff(offsets[bounds]))
        temperatures = self._readings.groups(order, np.diff(measured[bounds]))
        for first, last, (place, day, item), (wearer, *measurements) in zip(
            firsts.tolist(), bounds[1:].tolist(), groups, temperatures, strict=True
        ):
            people = users.iloc[first:last]
            item, used = pd.factorize(item)
            readings = Readings.build(list(self.series), wearer - first, *measurements)
            shard = Shard.build(
                people,
                [items[number] for number in used],
                place - first,
                day,
                item,
                spans=spans_of(first, last),
                tables={name: rows_of(first, last) for name, rows_of in tables.items()},
                readings=readings,
            )
            self.tally.merged["repeated events"] += len(day) - len(shard.day)
            self.tally.merged["repeated temperatures"] += len(wearer) - len(readings)
            yield with_pregnancies(observed_again(shard))

    def close(self) -> None:
        self._events.close()
        self._readings.close()

    def _add_readings(
        self, person: Array, second: Array, celsius: Array, series: Sequence[Series], which: Array
    ) -> None:
        if not len(second):
            return
        numbers = [self.series.setdefault(each, len(self.series)) for each in series]
        if len(self.series) > limits.SERIES:
            raise LutealError(
                f"the temperatures name over {limits.SERIES:,} devices; "
                "number each person's devices from 1"
            )
        self.coverage.saw_readings(second // DAY_SECONDS)
        self._readings.add(person, np.array(numbers, dtype=np.int16)[which], second, celsius)
