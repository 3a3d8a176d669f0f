"""Some people's temperatures, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.schema import Array

CORE, BASAL, SKIN, DEVIATION = SENSORS = ("core", "basal", "skin", "deviation")
PLAUSIBLE_CELSIUS = {CORE: (35, 43), BASAL: (35, 43), SKIN: (28, 40), DEVIATION: (-5, 5)}
DAY_SECONDS = 86_400


class Series(NamedTuple):
    """Readings that can be compared with each other. Changing thermometer starts another."""

    sensor: str
    device: str = ""


@dataclass(frozen=True)
class Readings:
    """Parallel arrays, sorted by person, series and time, with one reading at each time."""

    all_series: tuple[Series, ...]
    """In alphabetical order."""
    person: Array
    series: Array
    """The index in `all_series`."""
    second: Array
    """Since 1970 on her local clock. A night is dated by the morning it ends."""
    celsius: Array

    @classmethod
    def build(
        cls,
        all_series: Sequence[Series],
        person: Array,
        series: Array,
        second: Array,
        celsius: Array,
    ) -> Self:
        """From readings in any order. Of several at one time, the last one given is kept."""
        ordered = tuple(sorted(set(all_series)))
        series = np.array([ordered.index(entry) for entry in all_series], dtype=np.int16)[series]
        second = second.astype(np.int64, copy=False)
        run = person.astype(np.int64) * len(ordered) + series
        later = (run[1:] > run[:-1]) | ((run[1:] == run[:-1]) & (second[1:] > second[:-1]))
        if not later.all():
            order = np.lexsort((second, run))
            order = order[ragged.run_ends(run[order], second[order])]
            person, series, second, celsius = (a[order] for a in (person, series, second, celsius))
        return cls(
            ordered,
            person.astype(np.int32, copy=False),
            series,
            second,
            celsius.astype(np.float64, copy=False),
        )

    @classmethod
    def from_table(cls, users: pd.DataFrame, table: pd.DataFrame) -> Self:
        """From clean `user_id, time, celsius, sensor[, device]` rows of the given people."""
        if "device" not in table:
            table = table.assign(device="")
        ids, sensors, devices = (pd.Categorical(table[c]) for c in ("user_id", "sensor", "device"))
        return cls.build(
            [Series(s, d) for s in sensors.categories for d in devices.categories],
            pd.Index(users["user_id"]).get_indexer(ids.categories)[ids.codes],
            sensors.codes.astype(np.int32) * len(devices.categories) + devices.codes,
            table["time"].to_numpy("datetime64[s]").view(np.int64),
            table["celsius"].to_numpy(),
        )

    def __len__(self) -> int:
        return len(self.person)

    @property
    def day(self) -> Array:
        return (self.second // DAY_SECONDS).astype(np.int32)

    @property
    def sensor(self) -> Array:
        """Each reading's index in `SENSORS`."""
        kinds = [SENSORS.index(entry.sensor) for entry in self.all_series]
        return np.array(kinds, dtype=np.int8)[self.series]

    @cached_property
    def out_of_range(self) -> tuple[Array, Array]:
        """Which are not plausible for their sensor, and which of those are too cold."""
        limits = np.array([PLAUSIBLE_CELSIUS[each.sensor] for each in self.all_series], np.float32)
        low, high = (limit[self.series] for limit in limits.reshape(-1, 2).T)
        return ~((self.celsius >= low) & (self.celsius <= high)), self.celsius < low

    def keep(self, keep: Array) -> Self:
        """Only the marked readings."""
        columns = ("person", "series", "second", "celsius")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})


NO_READINGS = Readings.build([], *np.zeros((4, 0), dtype=np.int64))
