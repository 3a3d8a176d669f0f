"""`user_id, time, temperature[, sensor][, device]`, and temperatures within other tables."""

from functools import partial

import numpy as np

from luteal.cohort.schema import Array, is_free_text
from luteal.io.csv_table import CsvTable
from luteal.io.formats import demographics
from luteal.io.headers import SENSOR_OF_COLUMN, temperature_column
from luteal.io.intake import Format, Intake
from luteal.io.table import Rows, Table
from luteal.io.thermometers import BESIDE, DEGREES, Thermometer

COLUMNS = (*SENSOR_OF_COLUMN, *BESIDE)


def in_columns(intake: Intake) -> list[Thermometer]:
    table = intake.table
    names = list(filter(table.has, SENSOR_OF_COLUMN))
    for name in names:
        _refuse_split_decimals(table, name)
    return [Thermometer(intake, name, name, table.headers[table.columns[name]]) for name in names]


def _refuse_split_decimals(table: Table, name: str) -> None:
    """An unquoted 36,45 is two cells, which fit the header if her note was empty."""
    following = table.columns[name] + 1
    splits = isinstance(table, CsvTable) and not table.decimal_comma
    if splits and any(map(is_free_text, table.headers[following : following + 1])):
        for rows in table.rows([name, notes := table.add_column(following)]):
            whole, decimals = (rows.text(column) for column in (name, notes))
            rows.refuse(
                whole.per_row(whole.words.str.fullmatch("[+-]?[0-9]+"))
                & decimals.per_row(decimals.words.str.fullmatch("[0-9]{1,2}")),
                name,
                "seems to have its decimals in the next cell; write 36.45 with a point",
            )


class InRows:
    """The rows of an events table whose category is a temperature and whose value is a number."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._thermometers: dict[str, Thermometer] = {}

    def read(self, rows: Rows, person: Array) -> Array:
        """Returns which rows it took."""
        taken = np.zeros(len(rows), dtype=bool)
        for category in dict.fromkeys(rows.text("category").folded().words):
            if meaning := temperature_column(category):
                pick = partial(_readings_of, category)
                thermometer = Thermometer(self._intake, meaning, "value", category, pick)
                self._thermometers.setdefault(category, thermometer).read(rows, person)
                taken |= pick(rows)
        return taken


def _readings_of(category: str, rows: Rows) -> Array:
    value = rows.text("value").folded()
    numeric = value.words.str.fullmatch(r"[+-]?[0-9]*[.,]?[0-9]+" + DEGREES)
    own = rows.text("category").folded().is_in([category])
    deviations = own & value.per_row(value.words.str.match("[+-]?0?[.,][0-9]"))
    if temperature_column(category) == "temperature" and not deviations.any():
        # `temperature,3` is a rating.
        numeric &= ~value.words.str.fullmatch("[0-9]|10")
    return own & value.per_row(numeric)


def has_any(table: Table) -> bool:
    return any(map(table.has, SENSOR_OF_COLUMN))


def read(intake: Intake) -> None:
    thermometers = in_columns(intake)
    for rows, person in intake.batches():
        filled = sum(thermometer.read(rows, person) for thermometer in thermometers)
        intake.builder.tally.left_out["empty temperatures"] += (
            len(rows) * len(thermometers) - filled
        )
        demographics.read_beside_dates(intake, rows, person)


FORMAT = Format(
    "temperatures",
    lambda table: table.has("date") and has_any(table),
    ("date", *COLUMNS, *demographics.COLUMNS),
    read,
)
