"""Natural Cycles' `Daily Entries.csv`."""

import numpy as np

from luteal.cohort.readings import DAY_SECONDS
from luteal.io.apps.app import Layout
from luteal.io.apps.cells import filled
from luteal.io.apps.log import Log
from luteal.io.dates import DateReader
from luteal.io.headers import header_key
from luteal.io.table import MISSING, NO, Rows

READ_APART = ("date", "user_id", "temperature", "skipped", "source", "dataflag")
QUANTITY = "menstruationquantity"


def read(rows: Rows, dates: DateReader, log: Log) -> None:
    day = dates.days(rows, "date", required=True)
    degrees, flags = rows.numbers("temperature"), rows.text("dataflag").folded()
    excluded = flags.per_row(flags.words.str.contains("deviation"))
    excluded |= ~rows.text("skipped").folded().is_in(NO | MISSING)
    for on in day[excluded & ~np.isnan(degrees)].tolist():
        log.add_excluded(on)
    log.measure(day.astype(int) * DAY_SECONDS, np.where(excluded, np.nan, degrees))

    for on, listed in filled(rows, "dataflag", day):
        for flag in filter(str.strip, listed.split(",")):
            group, _, name = flag.strip().partition("_")
            log.add(on, *((group, name) if name else ("symptom", group)))
    # Spotting and a miscarriage may have a quantity too.
    kinds = rows.text("menstruation")
    period = kinds.per_row(kinds.words.map(header_key) == "menstruation")
    for on, word in filled(rows.keep(period), QUANTITY, day[period]):
        log.add(on, QUANTITY, word)
    for column, at in rows.table.columns.items():
        if column not in (*READ_APART, QUANTITY):
            for on, word in filled(rows, column, day):
                log.add(on, rows.table.headers[at], word)


LAYOUTS = (
    Layout("Natural Cycles", ("date", "menstruation", "dataflag|menstruationquantity"), read),
)
