"""drip's CSV: a row a day, and a column for each `group.field`."""

import numpy as np

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import Array, is_free_text
from luteal.io.apps.app import Layout
from luteal.io.apps.cells import filled
from luteal.io.apps.log import Log
from luteal.io.apps.vocabulary import FREE_TEXT
from luteal.io.dates import DateReader
from luteal.io.headers import header_key
from luteal.io.table import Rows

SCALES = ("bleeding", "mucus", "cervix", "desire")
READ_ELSEWHERE = ("date", "user_id", "mucusvalue")
"""drip derives `mucus.value` from feeling and texture."""


def read(rows: Rows, dates: DateReader, log: Log) -> None:
    day = dates.days(rows, "date", required=True)
    for column, at in rows.table.columns.items():
        header = rows.table.headers[at].strip()
        group, _, field = header.partition(".")
        group = header_key(group)
        if is_free_text(header):
            log.leave_out(FREE_TEXT, count=len(list(filled(rows, column, day))))
        elif column == "temperaturevalue":
            degrees = _unless_excluded(rows, column, group, day, log)
            # A time is a time of day, whatever date a spreadsheet puts before it.
            clock = dates.seconds(rows) % DAY_SECONDS
            log.measure(day.astype(int) * DAY_SECONDS + clock, degrees)
        elif column in READ_ELSEWHERE or group == "temperature" or column.endswith("exclude"):
            continue
        elif not field:
            log.leave_out("columns that are not read")
            log.tally.unread_headers.add(header)
        elif group in SCALES:
            level = _unless_excluded(rows, column, group, day, log)
            for at in np.flatnonzero(~np.isnan(level)).tolist():
                log.add(int(day[at]), header, f"{level[at]:g}".replace("-", "minus_"))
        else:
            for on, word in filled(rows, column, day):
                if word.casefold() in YES:
                    log.add(on, group, field)
                elif word.casefold() not in NO:
                    log.add(on, header, word)


def _unless_excluded(rows: Rows, column: str, group: str, day: Array, log: Log) -> Array:
    values = rows.numbers(column)
    excluded = rows.flags(f"{group}exclude", default=False) & ~np.isnan(values)
    for on in day[excluded].tolist():
        log.add_excluded(on)
    return np.where(excluded, np.nan, values)


LAYOUTS = (
    Layout(
        "drip",
        ("date", "bleeding.value|temperature.value|mucus.feeling|mucus.texture|pain.cramps"),
        read,
        roles={"time": "temperature.time"},
    ),
)
