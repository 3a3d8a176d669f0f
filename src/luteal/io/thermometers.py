"""One table's temperatures of one name, as Celsius readings of a known sensor."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from luteal.cohort import ragged
from luteal.cohort.readings import BASAL, CORE, DAY_SECONDS, DEVIATION, SENSORS, SKIN, Series
from luteal.cohort.schema import Array
from luteal.io.degrees import HOTTEST, IMPOSSIBLE, celsius_by_level, from_fahrenheit, is_possible
from luteal.io.headers import SENSOR_OF_COLUMN, header_key, unit_in
from luteal.io.intake import Intake
from luteal.io.sensors import LEVELS, MIXED, UNSURE, infer_sensors
from luteal.io.table import MISSING, Rows

BESIDE = ("time", "sensor", "device", "unit", "excluded", "disturbed")
"""Columns that describe a reading."""
DEGREES = r"\s*(?:[°º]|deg(?:rees?)?)?\s*([cf]?)$"
EVENING = 18 * 3600
_SENSOR_WORDS = {
    CORE: "core cbt ingestible",
    BASAL: "basal bbt oral",
    SKIN: "skin wrist finger",
    DEVIATION: "deviation delta relative",
}
_SENSOR_OF_WORD = {
    word: SENSORS.index(sensor) for sensor, words in _SENSOR_WORDS.items() for word in words.split()
}
_DEVIATION, _CORE, _SKIN = map(SENSORS.index, (DEVIATION, CORE, SKIN))


@dataclass
class Thermometer:
    intake: Intake
    meaning: str
    """One of our temperature columns."""
    column: str
    """The column that holds the numbers."""
    label: str
    """The header or category, which may name the unit."""
    pick: Callable[[Rows], Array] | None = None
    """Which rows of a batch are its own, if not all."""
    _devices: dict[str, int] = field(default_factory=dict)

    def read(self, rows: Rows, person: Array) -> int:
        """Returns how many of the rows hold a number."""
        rows, person = self._own(rows, person)
        excluded = rows.flags("excluded", default=False) | rows.flags("disturbed", default=False)
        self.intake.leave_out("temperatures marked as excluded or disturbed", excluded)
        if not excluded.all():
            self._add(rows.keep(~excluded), person[~excluded])
        return len(rows)

    def _add(self, rows: Rows, person: Array) -> None:
        second, device = self.intake.dates.seconds(rows), self._device(rows)
        sensor, unit = self._stated_sensor(rows), self._stated_unit(rows)
        if (unstated := sensor == UNSURE).any():
            sensor, second = self._infer(rows, ragged.person_day(person, device), unstated, second)
        celsius = self._celsius(self.values(rows), unit, sensor)
        possible = is_possible(celsius, sensor == _DEVIATION)
        # A few are slips or a logger's error codes; most of a column is something else.
        cold = (sensor != _DEVIATION) & (celsius < LEVELS["room"])
        if 2 * (wrong := (~possible | cold) & (celsius != 0)).sum() > len(rows):
            rows.refuse(wrong, self.column, "is not a temperature of its sensor in °C or °F")
        self.intake.leave_out(IMPOSSIBLE, ~possible)
        series = device * len(SENSORS) + sensor
        self._check_times(rows, ragged.person_day(person, series), second, celsius)
        devices = list(self._devices)
        groups = pd.Series(series).groupby(np.where(possible, series, -1)).indices
        for number, own in groups.items():
            if number >= 0:
                kind = Series(SENSORS[number % len(SENSORS)], devices[number // len(SENSORS)])
                self.intake.builder.add_readings(person[own], second[own], celsius[own], kind)

    def _own(self, rows: Rows, person: Array) -> tuple[Rows, Array]:
        if self.pick:
            own = self.pick(rows)
            rows, person = rows.keep(own), person[own]
        measured = ~np.isnan(self.values(rows))
        return rows.keep(measured), person[measured]

    def values(self, rows: Rows) -> Array:
        return rows.numbers(self.column, unit=DEGREES)

    def _device(self, rows: Rows) -> Array:
        names = rows.text("device")
        known = self._devices
        device = names.per_row([known.setdefault(name, len(known)) for name in names.words])
        table = rows.table
        if len(known) > 1 and self.intake.owners.is_unnamed(table):
            serial = header_key(table.header("device")) == "deviceid"
            problem = "may name people; use --columns user_id=HEADER, or call the column device"
            rows.refuse((device > 0) & serial, "device", problem)
        return device

    def _stated_sensor(self, rows: Rows) -> Array:
        column = rows.text("sensor").folded()
        words = column.words.str.replace(r"[ _]?(body)?[ _]?temp(erature)?", "", regex=True)
        known = words.isin(MISSING) | words.isin(_SENSOR_OF_WORD)
        problem = (
            f"is not one of {', '.join(SENSORS)}; if it names the thermometer, "
            "use --columns device=HEADER"
        )
        rows.refuse(column.per_row(~known), "sensor", problem)
        return column.per_row([_SENSOR_OF_WORD.get(word, UNSURE) for word in words])

    def _infer(
        self, rows: Rows, wearer: Array, unstated: Array, second: Array
    ) -> tuple[Array, Array]:
        """Every row's sensor, and its time once a night's one reading is dated by its morning."""
        found = self._survey.index.get_indexer(wearer)
        inferred = np.where(unstated, self._survey["sensor"].to_numpy()[found], 0)
        if named := SENSOR_OF_COLUMN[self.meaning]:
            # Wearables call their deviations skin temperature too.
            relative = (inferred == _DEVIATION) & (named == SKIN)
            inferred = np.where(relative, _DEVIATION, SENSORS.index(named))
        else:
            remedy = (
                f"add a sensor column ({', '.join(SENSORS)}), or call the temperatures "
                "core_temperature, basal_temperature, skin_temperature or temperature_deviation"
            )
            mixed = f"holds more than one kind of temperature for this person; {remedy}"
            rows.refuse(inferred == MIXED, self.column, mixed)
            unsure = f"does not show which kind of sensor this person used; {remedy}"
            rows.refuse(inferred == UNSURE, self.column, unsure)
            for kind, count in zip(SENSORS, np.bincount(inferred[unstated]), strict=False):
                self._assume(f"{kind} temperatures, from their level and frequency", count)
        sensor = np.where(unstated, inferred, self._stated_sensor(rows))
        nightly = unstated & self._survey["daily"].to_numpy()[found] & (sensor >= _SKIN)
        if not nightly.any():
            return sensor, second
        evening = nightly & (second % DAY_SECONDS >= EVENING)
        self._assume("the next morning, for a night's temperature timed at bedtime", evening.sum())
        return sensor, np.where(evening, (second // DAY_SECONDS + 1) * DAY_SECONDS, second)

    @cached_property
    def _survey(self) -> pd.DataFrame:
        """A pass of its own, since a person's readings may lie anywhere in the table."""

        def batches() -> Iterator[tuple[Array, Array, Array]]:
            for rows in self.intake.table.rows(self.intake.columns):
                rows = rows.keep(~rows.blank)
                rows, person = self._own(rows, self.intake.owners.of(rows))
                if len(rows):
                    yield (
                        ragged.person_day(person, self._device(rows)),
                        self.intake.dates.seconds(rows) // DAY_SECONDS,
                        celsius_by_level(self.values(rows)),
                    )

        return infer_sensors(batches())

    def _celsius(self, values: Array, unit: Array, sensor: Array) -> Array:
        # Body temperatures in the two units lie far apart, so a change of unit midway shows.
        by_level = np.where(unit == 0, (values >= 90) & (values <= 110), values > HOTTEST)
        by_level |= (unit == 1) & ((values < 30) | (values > 43) | (sensor == _CORE))
        deviation = sensor == _DEVIATION
        self._assume(
            "Fahrenheit, from the readings' level", (by_level & (unit != 1) & ~deviation).sum()
        )
        self._assume("Celsius, for deviations without a unit", (deviation & (unit < 0)).sum())
        fahrenheit = np.where(deviation, unit == 1, by_level & (values != 0))
        if not fahrenheit.any():
            return values
        return np.where(fahrenheit, from_fahrenheit(values, deviation).round(4), values)

    def _stated_unit(self, rows: Rows) -> Array:
        """0 for Celsius, 1 for Fahrenheit, -1 where neither cell, unit column nor header says."""
        codes = {"c": 0, "f": 1, "": -1}
        column = rows.text("unit").folded()
        unit = column.per_row([codes[unit_in(word)] for word in column.words])
        problem = "is neither C nor F; give one, or leave it empty"
        rows.refuse((unit < 0) & ~column.is_in(MISSING), "unit", problem)
        if rows.plain_numbers(self.column) is None:
            cells = rows.text(self.column).folded()
            written = cells.per_row([codes[re.findall(DEGREES, word)[0]] for word in cells.words])
            unit = np.where(written < 0, unit, written)
        return np.where(unit < 0, codes[unit_in(self.label)], unit)

    def _check_times(self, rows: Rows, run: Array, second: Array, celsius: Array) -> None:
        """Without times of day, each day would keep one of a logger's readings."""
        if not (second % DAY_SECONDS).any():
            readings = pd.DataFrame({"run": run, "day": second, "is": celsius}).drop_duplicates()
            repeats = readings.duplicated(["run", "day"]).sum()
            if repeats > 1 and 3 * repeats > len(readings):
                raise rows.table.error(
                    "many days have several temperatures and no times; give each day its own "
                    "date, or name the column that tells them apart with --columns time=HEADER, "
                    "user_id=HEADER or device=HEADER"
                )

    def _assume(self, what: str, count: int) -> None:
        self.intake.builder.tally.assumed[what] += int(count)
