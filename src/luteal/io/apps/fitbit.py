"""Fitbit's menstrual health and temperature files, as Google Takeout gives them."""

import re

import numpy as np

from luteal.cohort.readings import DEVIATION, SKIN
from luteal.cohort.schema import HORMONAL, HORMONAL_METHODS, OPEN_END
from luteal.io.apps.app import Layout
from luteal.io.apps.cells import filled
from luteal.io.apps.files import AGAIN
from luteal.io.apps.log import PREDICTED, Log
from luteal.io.apps.vocabulary import translate
from luteal.io.dates import DateReader
from luteal.io.table import MISSING, Rows

APP = "Fitbit"
SYMPTOMS = ("fluids", "flow", "conditions", "sex", "ovulation_test", "cycle_altering_event", "mood")
DATED_NAME = re.compile(r"(.+ Temperature) - \d{4}-\d\d-\d\d\.csv")
NEAR_ZERO = 15


def read_cycles(rows: Rows, dates: DateReader, log: Log) -> None:
    if not rows.table.has("periodsource"):
        raise log.error(f"it has no period_source to tell periods from predictions; {AGAIN}")
    source = rows.text("periodsource").folded()
    first = dates.days(rows, "start", required=False)
    manual, dated = source.is_in(["manual"]), first != OPEN_END
    known = manual | source.is_in({"computed", *MISSING})
    rows.refuse(dated & ~known, "periodsource", "is neither Manual nor Computed; correct it")
    log.leave_out(PREDICTED, count=(dated & ~manual).sum())
    last = dates.days(rows, "end", required=False)
    for start, end in np.column_stack([first, last])[manual & dated].tolist():
        log.add_period(start, start if end == OPEN_END else end)


def read_symptoms(rows: Rows, dates: DateReader, log: Log) -> None:
    day = dates.days(rows, "date", required=True)
    log.lists_periods = False
    for column in SYMPTOMS:
        for on, listed in filled(rows, column.replace("_", ""), day):
            for word in filter(str.strip, re.split(r"[,;|\[\]\"']", listed)):
                log.add(on, column, word.strip())


def read_birth_control(rows: Rows, dates: DateReader, log: Log) -> None:
    """A method lasts until it is stopped, or until another is started."""
    day, started = dates.days(rows, "date", required=True), rows.flags("hasstarted", default=True)
    methods = rows.text("birthcontroltype")
    changes = zip(day.tolist(), started.tolist(), methods.per_row(methods.words), strict=True)
    current, since = None, 0
    for on, starts, word in sorted(changes):
        method = translate(APP, "birth_control_type", word).item
        if current and starts != (method == current):
            log.spans.append((since, max(since, on - starts), HORMONAL))
            current = None
        if starts and not (method and method.value in HORMONAL_METHODS):
            log.add(on, "birth_control_type", word)
        elif starts and not current:
            current, since = method, on
    if current:
        log.spans.append((since, OPEN_END, HORMONAL))


def read_nights(rows: Rows, dates: DateReader, log: Log) -> None:
    rows = rows.keep(~np.isnan(rows.numbers("nightlytemperature")))
    if len(rows):
        log.measure(dates.seconds(rows), rows.numbers("nightlytemperature"), SKIN)


def read_minutes(rows: Rows, dates: DateReader, log: Log) -> None:
    degrees = rows.numbers("temperature")
    # `Device Temperature` has the same columns, and may be the temperature of the watch itself.
    if 2 * (degrees > NEAR_ZERO).sum() > len(rows):
        log.leave_out("Fitbit's device temperatures", count=len(rows))
    else:
        log.measure(dates.seconds(rows), degrees, DEVIATION)


LAYOUTS = (
    Layout(
        APP,
        ("periodstartdate", "periodsource|ovulationsource|fertilesource"),
        read_cycles,
        roles={"start": "period_start_date", "end": "period_end_date"},
        part="cycles",
        has_row_ids=True,
    ),
    Layout(
        APP,
        ("timestamp", "flow", "cyclealteringevent"),
        read_symptoms,
        roles={"date": "timestamp"},
        part="symptoms",
    ),
    Layout(
        APP,
        ("birthcontroltype", "eventdate", "hasstarted"),
        read_birth_control,
        roles={"date": "event_date"},
        part="birth control",
    ),
    Layout(
        APP,
        ("sleepend", "nightlytemperature"),
        read_nights,
        roles={"date": "sleep_end"},
        part="nights",
        instalment=DATED_NAME,
    ),
    Layout(
        APP,
        ("recordedtime", "temperature"),
        read_minutes,
        roles={"date": "recorded_time"},
        part="minutes",
        closed=True,
        instalment=DATED_NAME,
    ),
)
