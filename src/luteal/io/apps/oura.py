"""Oura: each night's deviation from the wearer's baseline, from the API or either CSV."""

import re

from luteal.cohort.readings import DAY_SECONDS, DEVIATION
from luteal.io.apps.app import Document, Layout
from luteal.io.apps.files import File
from luteal.io.apps.log import Log, number_in
from luteal.io.dates import DateReader
from luteal.io.table import Rows

CELSIUS_PER_UNIT = {
    "temperaturedeviation": 1,
    "temperaturedeviationc": 1,
    "temperaturedeviationf": 1 / 1.8,
}


def read_api(file: File, log: Log) -> None:
    """A page of `daily_readiness`, or an array of pages or of their days."""
    document = file.json()
    for page in document if isinstance(document, list) else [document]:
        # The sleep endpoint repeats the figure, one level down and for naps too.
        days = [
            (log.day_of(entry.get("day")) * DAY_SECONDS, number_in(entry["temperature_deviation"]))
            for entry in log.entries(page.get("data", [page]))
            if "temperature_deviation" in entry
        ]
        if days:
            midnights, deviations = zip(*days, strict=True)
            log.measure(midnights, deviations, DEVIATION)


def read_table(rows: Rows, dates: DateReader, log: Log) -> None:
    midnight = dates.days(rows, "date", required=True).astype(int) * DAY_SECONDS
    column = next(filter(rows.table.has, CELSIUS_PER_UNIT))
    log.measure(midnight, rows.numbers(column) * CELSIUS_PER_UNIT[column], DEVIATION)


LAYOUTS = (
    Document("Oura", re.compile(rb'"temperature_deviation"\s*:'), read_api),
    Layout(
        "Oura",
        ("day", "temperaturedeviation", "contributors|temperaturetrenddeviation"),
        read_table,
        roles={"date": "day"},
        has_row_ids=True,
    ),
    Layout(
        "Oura",
        (
            "date",
            "temperaturedeviationc|temperaturedeviationf",
            "sleepscore|readinessscore|activityscore|temperaturetrenddeviation",
        ),
        read_table,
    ),
)
