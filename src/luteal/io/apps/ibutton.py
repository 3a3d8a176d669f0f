"""iButton loggers, as OneWireViewer saves them."""

import re
from contextlib import suppress
from typing import get_args

import numpy as np
import pandas as pd

from luteal.cohort.readings import CORE, DAY_SECONDS, SKIN
from luteal.cohort.schema import Array
from luteal.errors import LutealError
from luteal.io.apps.app import Layout
from luteal.io.apps.log import Log
from luteal.io.apps.sheet import Sheet
from luteal.io.date_order import DateOrder
from luteal.io.dates import DateReader
from luteal.io.degrees import from_fahrenheit
from luteal.io.sensors import LEVELS
from luteal.io.table import Rows

UNITS = ("c", "f")
_START = re.compile(r"mission start[^:\n]*:\W*\w+ (\w{3} +\d\d?) [\d:]+ \S+ (\d{4})", re.I)
_SERIAL = re.compile(r"registration number:\W*(\w+)", re.I)


def read(rows: Rows, dates: DateReader, log: Log) -> None:
    above = rows.table.above if isinstance(rows.table, Sheet) else ""
    unit, degrees = rows.text("unit").folded(), rows.numbers("value")
    rows.refuse(~unit.is_in(UNITS), "unit", "is neither C nor F; save the temperature log")
    celsius = np.where(unit.is_in(["f"]), from_fahrenheit(degrees), degrees)
    worn = celsius[celsius >= LEVELS["cool"]]
    sensor = CORE if len(worn) and np.median(worn) >= LEVELS["warm"] else SKIN
    log.tally.assumed[f"{sensor} temperatures, from their level"] += len(rows)
    log.part = "".join(_SERIAL.findall(above)[:1])
    log.measure(_seconds(rows, dates, above), celsius, sensor, log.part)


def _seconds(rows: Rows, dates: DateReader, above: str) -> Array:
    """Rows follow the computer's locale, but the mission's start spells out its month."""
    written = _START.search(above)
    start = written and pd.to_datetime(
        " ".join(written.groups()), format="%b %d %Y", errors="coerce"
    )
    if not isinstance(start, pd.Timestamp):
        return dates.seconds(rows)
    readings = []
    for order in get_args(DateOrder):
        with suppress(LutealError):
            readings.append(DateReader(rows.table, order).seconds(rows))
    since_start = [
        seconds
        for seconds in readings or [dates.seconds(rows)]
        if seconds.min() >= start.timestamp() - DAY_SECONDS
    ]
    if not since_start:
        raise rows.table.error(
            "its dates lie before the mission's start; check the file, or write them as YYYY-MM-DD"
        )
    return min(since_start, key=np.max)


def mend(cells: list[str]) -> list[str]:
    """A decimal comma is written without quotes, and so is a comma after the date."""
    unit = next((at for at, cell in enumerate(cells) if cell.strip().casefold() in UNITS), 0)
    if not unit or unit == len(cells) - 1:
        return cells
    value = ",".join(filter(None, map(str.strip, cells[unit + 1 :])))
    return [" ".join(cells[:unit]), cells[unit], value]


LAYOUTS = (
    Layout(
        "iButton",
        ("datetime", "unit", "value"),
        read,
        roles={"date": "Date/Time"},
        mend=mend,
        closed=True,
    ),
)
