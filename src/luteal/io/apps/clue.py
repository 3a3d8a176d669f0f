"""Clue: the old `.cluedata` backup, and `measurements.json` from the current download."""

import math
import re
from bisect import bisect_right
from typing import Any

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import HIDDEN, SPOTTING
from luteal.io.apps.app import Document
from luteal.io.apps.files import File
from luteal.io.apps.log import Log, is_true, number_in

SLEEP = ("0-3", "3-6", "6-9", ">9")
SLEEP_MINUTES = (180, 360, 540)


def read_backup(file: File, log: Log) -> None:
    backup, hidden = file.json(), []
    for entry in log.entries(backup["data"]):
        day = log.day_of(entry.pop("day", None))
        if is_true(entry.pop("marks_excluded_cycle", False)):
            hidden.append(day)
        for category, value in entry.items():
            _add(log, day, category, value)
    _hide(log, hidden)
    if backup.get("export_time"):
        log.exported = log.day_of(backup["export_time"]) * DAY_SECONDS


def read_measurements(file: File, log: Log) -> None:
    for entry in log.entries(file.json()):
        _add(log, log.day_of(entry.get("date")), entry["type"], entry["value"])
    if named := re.findall(r"ClueDataDownload-(20\d\d-[01]\d-[0-3]\d)", file.name):
        log.exported = log.day_of(named[-1]) * DAY_SECONDS


def read_cycle_attributes(file: File, log: Log) -> None:
    cycles = log.entries(file.json(), f"{file.path.name} entry")
    _hide(log, [log.day_of(c.get("startDate")) for c in cycles if is_true(c.get("excluded"))])


def _add(log: Log, day: int, category: str, value: Any) -> None:
    """Any category may hold a word, an object or an array of either."""
    for one in value if isinstance(value, list) else [value]:
        if one is None:
            continue
        if not isinstance(one, dict):
            log.add(day, category, "yes" if one is True else str(one))
        elif category == "bbt":
            _add_temperature(log, day, one)
        elif category == "sleep_duration":
            if not math.isnan(minutes := number_in(one["minutes"])):
                log.add(day, "sleep", SLEEP[bisect_right(SLEEP_MINUTES, minutes)])
        elif "option" in one or category == "period":
            _add(log, day, category, one["option"])
        else:
            log.add(day, category, "logged")


def _add_temperature(log: Log, day: int, reading: dict[str, Any]) -> None:
    if any(is_true(flag) for key, flag in reading.items() if re.search("exclude|question", key)):
        log.add_excluded(day)
    else:
        key = next(filter(reading.__contains__, ("celsius", "fahrenheit")), "temperature")
        log.measure(day * DAY_SECONDS, number_in(reading[key]))


def _hide(log: Log, starts: list[int]) -> None:
    """Clue may start a cycle with spotting, which for us still belongs to the cycle before."""
    spotting = {day for day, item in zip(log.days, log.items, strict=True) if item == SPOTTING}
    spotting -= set(log.period_days.tolist())
    for day in starts:
        while day in spotting:
            day += 1
        log.spans.append((day, day, HIDDEN))


LAYOUTS = (
    Document(
        "Clue",
        re.compile(rb'"day"\s*:\s*"[\d-]{10}T00:00:00|"user_defaults"\s*:|"export_time"\s*:'),
        read_backup,
    ),
    Document(
        "Clue",
        re.compile(rb'(?s)\A[^\[{]*+\[(?=.*"type"\s*:)(?=.*"date"\s*:)(?=.*"value"\s*:\s*[\[{])'),
        read_measurements,
        companion=("cycle_attributes.json", read_cycle_attributes),
    ),
)
