"""Some people's whole logs, as arrays: the unit that every step works on."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.readings import DAY_SECONDS, NO_READINGS, Readings, Series
from luteal.cohort.rows import rows_in
from luteal.cohort.schema import (
    BLEEDING,
    HORMONAL,
    HORMONAL_METHODS,
    OPEN_END,
    Array,
    Item,
    complete_users,
    is_free_text,
    to_dates,
    to_days,
)

NO_SPANS = pd.DataFrame({"user_id": [], "start": [], "end": [], "kind": []}).astype(
    {"user_id": "str", "start": "datetime64[s]", "end": "datetime64[s]", "kind": "str"}
)


@dataclass(frozen=True)
class Shard:
    """Events are parallel arrays, sorted by person, day and item, with no repeats."""

    users: pd.DataFrame
    items: tuple[Item, ...]
    """In the alphabetical order of `category:value`."""
    person: Array
    """The row in `users`."""
    day: Array
    """Days since 1970."""
    item: Array
    """The index in `items`."""
    spans: pd.DataFrame
    """`user_id, start, end, kind`; both ends count, and `end` is empty while a span lasts."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables with a `user_id` column, such as the simulator's `truth`."""
    readings: Readings = NO_READINGS

    @classmethod
    def build(
        cls,
        users: pd.DataFrame,
        items: Sequence[Item],
        person: Array,
        day: Array,
        item: Array,
        *,
        spans: pd.DataFrame = NO_SPANS,
        tables: Mapping[str, pd.DataFrame] | None = None,
        readings: Readings = NO_READINGS,
    ) -> Self:
        """Make a shard from events in any order, dropping repeats."""
        ordered = tuple(sorted(set(items), key=lambda entry: (str(entry), entry)))
        place = {entry: index for index, entry in enumerate(ordered)}
        item = np.array([place[entry] for entry in items], dtype=np.int32).take(item)
        if len(day):
            first = int(day.min())
            shape = (len(users), int(day.max()) - first + 1, len(ordered))
            key = np.ravel_multi_index((person, day - first, item), shape)
            if (key[1:] <= key[:-1]).any():
                key.sort()
                person, day, item = np.unravel_index(key[ragged.run_starts(key)], shape)
                day = day + first
        return cls(
            complete_users(users),
            ordered,
            person.astype(np.int32),
            day.astype(np.int32),
            item.astype(np.int32),
            spans[list(NO_SPANS)].astype(NO_SPANS.dtypes).reset_index(drop=True),
            dict(tables or {}),
            readings,
        )

    @classmethod
    def from_events(
        cls,
        users: pd.DataFrame,
        events: pd.DataFrame,
        *,
        spans: pd.DataFrame = NO_SPANS,
        tables: Mapping[str, pd.DataFrame] | None = None,
        readings: Readings = NO_READINGS,
    ) -> Self:
        """Make a shard from clean `user_id, date, category, value` rows of the given people."""
        ids, categories, values = (
            pd.Categorical(events[name]) for name in ("user_id", "category", "value")
        )
        width = len(values.categories)
        item, pairs = pd.factorize(categories.codes.astype(np.int64) * width + values.codes)
        items = map(Item, categories.categories[pairs // width], values.categories[pairs % width])
        person = rows_in(users, ids.categories)[ids.codes]
        day = to_days(events["date"])
        return cls.build(
            users, list(items), person, day, item, spans=spans, tables=tables, readings=readings
        )

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def offsets(self) -> Array:
        """Person i's events are those from `offsets[i]` up to `offsets[i + 1]`."""
        return np.searchsorted(self.person, np.arange(len(self) + 1, dtype=np.int32))

    @cached_property
    def has_events(self) -> Array:
        return np.diff(self.offsets) > 0

    @cached_property
    def first_day(self) -> Array:
        """Each person's first logged day, or `OPEN_END` if she has none."""
        return self._day_of(self.offsets[:-1])

    @cached_property
    def last_day(self) -> Array:
        """Each person's last logged day, or `OPEN_END` if she has none."""
        return self._day_of(self.offsets[1:] - 1)

    @cached_property
    def last_entry(self) -> Array:
        """The day of each person's last event or temperature, or `OPEN_END` if she has neither."""
        readings = self.readings
        ends = np.flatnonzero(ragged.run_ends(readings.person, readings.series))
        last = np.where(self.has_events, self.last_day, -OPEN_END)
        np.maximum.at(last, readings.person[ends], readings.second[ends] // DAY_SECONDS)
        return np.where(last == -OPEN_END, OPEN_END, last)

    @cached_property
    def bleeding(self) -> Array:
        """Which events are bleeding heavier than spotting."""
        return self.matches(BLEEDING.__contains__)

    def matches(self, test: Callable[[Item], bool]) -> Array:
        """Which events are of an item that passes `test`."""
        return np.array([test(item) for item in self.items], dtype=bool).take(self.item)

    def ids(self, person: Array) -> pd.api.extensions.ExtensionArray:
        """The `user_id` column of a table whose rows belong to these people."""
        return self.users["user_id"].array.take(person)

    def events(self) -> pd.DataFrame:
        items = pd.DataFrame(self.items, columns=list(Item._fields), dtype="str")
        columns = {name: items[name].array.take(self.item) for name in items}
        return pd.DataFrame(
            {"user_id": self.ids(self.person), "date": to_dates(self.day), **columns}
        )

    def temperatures(self) -> pd.DataFrame:
        readings = self.readings
        series = pd.DataFrame(readings.all_series, columns=list(Series._fields), dtype="str")
        return pd.DataFrame(
            {
                "user_id": self.ids(readings.person),
                "time": readings.second.view("datetime64[s]"),
                "celsius": readings.celsius,
                **{name: series[name].array.take(readings.series) for name in series},
            }
        )

    def spans_of(self, kinds: Collection[str]) -> tuple[Array, Array, Array]:
        """The person, first day and last day of each span of these kinds."""
        person, start, end, kind = self._span_arrays
        wanted = np.isin(kind, list(kinds))
        return person[wanted], start[wanted], end[wanted]

    def in_span(self, kinds: Collection[str], person: Array, first: Array, last: Array) -> Array:
        """Whether each stretch of days, `first` to `last`, touches a span of these kinds."""
        owner, start, end = self.spans_of(kinds)
        starts, ends = (np.sort(ragged.person_day(owner, day)) for day in (start, end))
        begun = np.searchsorted(starts, ragged.person_day(person, last), side="right")
        return begun > np.searchsorted(ends, ragged.person_day(person, first))

    def on_hormones(self, day: Array, person: Array | None = None) -> Array:
        """Who uses hormonal contraception on her `day`: by her spans so far, else her method.

        Without `person`, there is one day for each person.
        """
        person = np.arange(len(self)) if person is None else person
        has_spans = self.in_span([HORMONAL], person, np.full_like(day, -OPEN_END), day)
        by_method = self.users["birth_control"].isin(HORMONAL_METHODS).to_numpy()[person]
        return np.where(has_spans, self.in_span([HORMONAL], person, day, day), by_method)

    def on_hormones_between(self, person: Array, first: Array, last: Array) -> Array:
        """Whether she does on any day of each stretch."""
        return self.on_hormones(first, person) | self.in_span([HORMONAL], person, first, last)

    def age_on(self, day: Array, person: Array | slice = slice(None)) -> Array:
        """In years; NaN if unknown. Without `person`, there is one day for each person."""
        return self.users["age"].to_numpy()[person] + (day - self.first_day[person]) / 365.25

    def without_free_text(self) -> Self:
        return self.keep_events(~self.matches(lambda item: is_free_text(item.category)))

    def keep_events(self, keep: Array) -> Self:
        """The same people, with only the marked events."""
        return replace(self, person=self.person[keep], day=self.day[keep], item=self.item[keep])

    def keep_people(self, keep: Array) -> Self:
        """Only the marked people."""
        if keep.all():
            return self
        users = self.users[keep].reset_index(drop=True)
        events = self.keep_events(keep.take(self.person))
        readings = self.readings.keep(keep[self.readings.person])
        row = np.cumsum(keep, dtype=np.int32) - 1

        def theirs(table: pd.DataFrame) -> pd.DataFrame:
            return table[rows_in(users, table["user_id"]) >= 0].reset_index(drop=True)

        return replace(
            events,
            users=users,
            person=row.take(events.person),
            readings=replace(readings, person=row[readings.person]),
            spans=theirs(self.spans),
            tables={name: theirs(table) for name, table in self.tables.items()},
        )

    def as_of(self, today: Array) -> Self:
        """What was known on each person's `today`: no later entry, span, or end of a span."""
        owner, start, end = self.spans_of(self.spans["kind"].unique())
        spans = self.spans.assign(end=self.spans["end"].where(end <= today[owner]))
        return replace(
            self.keep_events(self.day <= today[self.person]),
            spans=spans[start <= today[owner]].reset_index(drop=True),
            tables={},
            readings=self.readings.keep(self.readings.day <= today[self.readings.person]),
        )

    @cached_property
    def _span_arrays(self) -> tuple[Array, Array, Array, Array]:
        spans = self.spans
        person = rows_in(self.users, spans["user_id"])
        return person, to_days(spans["start"]), to_days(spans["end"]), spans["kind"].to_numpy()

    def _day_of(self, event: Array) -> Array:
        days = np.full(len(self), OPEN_END, dtype=np.int32)
        days[self.has_events] = self.day[event[self.has_events]]
        return days
