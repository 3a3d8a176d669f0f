"""Flo's JSON."""

import datetime
import json
import re
from typing import Any

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import to_day
from luteal.io.apps.app import Document
from luteal.io.apps.files import File
from luteal.io.apps.log import EXCLUDED, PREDICTED, Log, is_true, number_in
from luteal.io.apps.vocabulary import FREE_TEXT

POINTS = "point_events_manual_v2"


def read(file: File, log: Log) -> None:
    export = file.json()
    data, manual = export["operationalData"], export.get("pointEventsManualData") or []
    for cycle in log.entries(data["cycles"], "cycle"):
        _add_cycle(log, cycle)
    for points in (
        data.get(POINTS),
        manual.get(POINTS) if isinstance(manual, dict) else manual,
        data.get("repeatable_child_point_events"),
    ):
        for point in log.entries(points or [], "event"):
            _add_point(log, point)
    log.leave_out(FREE_TEXT, count=len(data.get("notes") or []))


def _add_cycle(log: Log, cycle: dict[str, Any]) -> None:
    first = log.day_of(cycle.get("period_start_date"))
    last = log.day_of(cycle.get("period_end_date") or cycle["period_start_date"])
    # Nothing documented marks a prediction, but nobody logs a period before it has begun.
    today = to_day(datetime.date.today())
    stamps = [log.day_of(cycle[key]) for key in ("created_at", "updated_at") if cycle.get(key)]
    flagged = any(is_true(flag) for key, flag in cycle.items() if "predict" in key.casefold())
    if flagged or first > min([today, *(day + 1 for day in sorted(stamps)[-1:])]):
        log.leave_out(PREDICTED)
        return
    log.add_period(first, min(last, today))
    if cycle.get("period_intensity") not in (None, "", "{}", {}, []):
        log.leave_out("Flo's flow levels, whose scale is not known")
    if is_true(cycle.get("pregnant")):
        ended = cycle.get("pregnant_end_date")
        log.add_pregnancy(first, log.day_of(ended) if ended else None)


def _add_point(log: Log, point: dict[str, Any]) -> None:
    if is_true(point.get("deleted")):
        log.leave_out(EXCLUDED)
        return
    day = log.day_of(point.get("local_date") or point.get("date"))
    properties = point.get("properties") or {}
    if point["category"] == "Temperature":
        log.measure(day * DAY_SECONDS, number_in(_unpacked(properties)["value"]))
    elif point.get("subcategory") == "Pills" and is_true(_unpacked(properties).get("missed_pill")):
        log.add(day, "pill", "missed")
    else:
        log.add(day, point["category"], point.get("subcategory") or "logged")


def _unpacked(properties: Any) -> dict[str, Any]:
    return json.loads(properties) if isinstance(properties, str) else properties


LAYOUTS = (Document("Flo", re.compile(rb'"operationalData"\s*:'), read),)
