"""What one export says of one person, in our words."""

import datetime
import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from luteal.cohort.readings import BASAL, DAY_SECONDS, DEVIATION, Series
from luteal.cohort.schema import BLEEDING, PREGNANCY, UNSPECIFIED_FLOW, Array, Item, to_day
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.apps.files import AGAIN
from luteal.io.apps.vocabulary import ABSENT, translate
from luteal.io.degrees import IMPOSSIBLE, celsius_by_level, is_possible
from luteal.io.tally import Tally

PREDICTED = "an app's own predictions"
EXCLUDED = "entries that the user excluded"
NOTE = "note"
"""A category that no model or report reads. Its events show only that she logged that day."""


class Log:
    def __init__(self, app: str, name: str, path: Path | None, tally: Tally) -> None:
        self.app, self.name, self.path, self.tally = app, name, path, tally
        self.part = ""
        self.owner: str | None = None
        """Her id, in the rare file that has one."""
        self.exported: int | None = None
        """In seconds, if the export says when it was made."""
        self.lists_periods = True
        """False where a flow is an occasional remark, and its absence says nothing."""
        self.written = 0.0
        self.born: int | None = None
        self.days = array("i")
        self.items: list[Item] = []
        self.spans: list[tuple[int, int, str]] = []
        self.readings: dict[Series, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )
        self.place = ""
        """Where the reader is, for a message."""

    def add(self, day: int, category: str, value: str) -> None:
        """An entry in the app's own words."""
        meaning = translate(self.app, category, value)
        if meaning.reason == ABSENT:
            self.add_absence(day)
        elif meaning.item is None:
            self.leave_out(meaning.reason)
        else:
            self.add_item(day, meaning.item)
        if meaning.item and not meaning.known:
            self.tally.kept["values that are not in the vocabulary"] += 1
            self.tally.unknown_values.add(meaning.reason)

    def add_absence(self, day: int) -> None:
        self.leave_out(ABSENT)
        self.add_item(day, Item(NOTE, "nothing_to_report"))

    def add_excluded(self, day: int) -> None:
        self.leave_out(EXCLUDED)
        self.add_item(day, Item(NOTE, "excluded_entry"))

    def add_item(self, day: int, item: Item) -> None:
        if len(self.days) == limits.EXPORT_ENTRIES:
            raise self.error(
                f"it is over the limit of {limits.EXPORT_ENTRIES:,} entries; "
                "check that it is one person's export"
            )
        self.days.append(day)
        self.items.append(item)

    def days_from(self, first: int, last: int) -> range:
        """The days of an entry that lasts, both ends included."""
        if not 0 <= last - first < limits.PERIOD_DAYS:
            self.leave_out(f"ends before their start or over {limits.PERIOD_DAYS} days after it")
            last = first
        return range(first, last + 1)

    def add_period(self, first: int, last: int) -> None:
        for day in self.days_from(first, last):
            self.add_item(day, UNSPECIFIED_FLOW)

    def add_pregnancy(self, first: int, last: int | None) -> None:
        """Without a last day, it lasts as long as a positive test would."""
        if last is None or last <= first:
            self.add_item(first, Item("pregnancy", "yes"))
        else:
            self.spans.append((first, last, PREGNANCY))

    def measure(self, second: Any, degrees: Any, sensor: str = BASAL, device: str = "") -> None:
        """One reading or arrays of them; NaN is none. Fahrenheit shows by its level."""
        second, degrees = np.atleast_1d(second, degrees)
        degrees = degrees if sensor == DEVIATION else celsius_by_level(degrees)
        possible = is_possible(degrees, sensor == DEVIATION)
        self.leave_out(IMPOSSIBLE, count=(~possible & ~np.isnan(degrees)).sum())
        if possible.any():
            # A device's name or serial number may identify her.
            label = f"{self.app} {zlib.crc32(device.encode()) % 65_536:04x}" if device else self.app
            seconds, celsius = self.readings[Series(sensor, label)]
            seconds.extend(second[possible].tolist())
            celsius.extend(degrees[possible].round(4).tolist())

    def leave_out(self, reason: str, *, count: int = 1) -> None:
        self.tally.left_out[reason] += int(count)

    def entries(self, entries: Any, noun: str = "entry") -> Iterator[dict[str, Any]]:
        """The objects of a JSON array, keeping count for a message."""
        if not isinstance(entries, list):
            raise TypeError
        for number, entry in enumerate(entries, 1):
            self.place = f", {noun} {number}"
            if not isinstance(entry, dict):
                raise TypeError
            yield entry
        self.place = ""

    def day_of(self, text: Any) -> int:
        """The calendar date as written, whatever time or zone follows it."""
        try:
            date = datetime.date.fromisoformat(text.strip()[:10])
        except (AttributeError, ValueError):
            date = datetime.date.min
        if not limits.FIRST_YEAR <= date.year <= limits.LAST_YEAR:
            raise self.error(f"a date is missing or is not YYYY-MM-DD; correct it, or {AGAIN}")
        return to_day(date)

    def error(self, problem: str) -> LutealError:
        return LutealError(f"{self.name}{self.place}: {problem}")

    @contextmanager
    def expecting_its_layout(self) -> Iterator[None]:
        """Turn a missing key or a value of the wrong type into one line."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise self.error(f"this is not laid out as {self.app} writes it; {AGAIN}") from error

    @property
    def size(self) -> int:
        measured = sum(len(seconds) for seconds, _ in self.readings.values())
        return len(self.days) + len(self.spans) + measured

    @cached_property
    def period_days(self) -> Array:
        return np.array(self.days)[np.array([item in BLEEDING for item in self.items], bool)]

    @cached_property
    def cover(self) -> tuple[int, int]:
        """From its first entry to its last, or to the export if that is later."""
        days = [*self.days, *(start for start, _, _ in self.spans)]
        for seconds, _ in self.readings.values():
            days += [min(seconds) // DAY_SECONDS, max(seconds) // DAY_SECONDS]
        exported = [] if self.exported is None else [self.exported // DAY_SECONDS]
        return min(days), max(days + exported)


def number_in(value: Any) -> float:
    """A JSON number, which an app may have written as text; NaN for null."""
    if isinstance(value, bool):
        raise TypeError
    return math.nan if value in (None, "") else float(value)


def is_true(value: Any) -> bool:
    return str(value).strip().casefold() in ("1", "true", "yes")
