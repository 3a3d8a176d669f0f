"""Apple Health's `export.xml`.

A few records in ten thousand concern the cycle, so the bytes are searched for their types and
only those records are parsed. No XML parser sees the file: its DTD, which is sometimes broken, is
never read, and no entity is expanded.
"""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import IO

from luteal.cohort.readings import BASAL, DAY_SECONDS, DEVIATION, SKIN
from luteal.cohort.schema import HORMONAL, HORMONAL_METHODS, OPEN_END, to_day
from luteal.io import limits
from luteal.io.apps.app import Document
from luteal.io.apps.files import AGAIN, File
from luteal.io.apps.log import Log, number_in
from luteal.io.apps.vocabulary import categories_of, translate
from luteal.io.degrees import from_fahrenheit
from luteal.progress import progress

APP = "Apple Health"
SENSORS = {"BasalBodyTemperature": BASAL, "AppleSleepingWristTemperature": SKIN}
PROTECTION = {"1": "protected", "0": "unprotected"}
SCALES = "HKCategoryValue(?:{kind}|VaginalBleeding|Severity|Presence)?"
CHUNK_BYTES = 4 << 20
NEAR_ZERO = 10

_TAG = re.compile(rb"""<(?:Record|ExportDate|Me)\s(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>""")
_ATTRIBUTE = re.compile(r"""(\w+)\s*+=\s*+(?:"([^"]*)"|'([^']*)')""")
_PROTECTION = re.compile(rb"<MetadataEntry\s(?=[^<>]*ProtectionUsed)[^<>]*value\W+(\d)")
_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:[ T]?(\d\d):?(\d\d):?(\d\d)|$)", re.ASCII)

Record = dict[str, str]
Reading = tuple[int, float, str]
"""Its time, its degrees and the app or watch that wrote it."""


def read(file: File, log: Log) -> None:
    kinds = "|".join(sorted({*categories_of(APP), *SENSORS}))
    wanted = re.compile(rf"TypeIdentifier({kinds})[\"']".encode())
    readings: dict[str, list[Reading]] = defaultdict(list)
    with file.open() as stream, progress("Reading Apple Health") as report:
        for offset, text in _pieces(stream, log):
            report(offset / file.size, "")
            if offset < limits.RECORD_BYTES:
                _read_header(text, log)
            for found in wanted.finditer(text):
                start = text.rfind(b"<", 0, found.start())
                # Workouts and their statistics name types too.
                if text.startswith(b"<Record", start):
                    log.place = f", byte {offset + start:,}"
                    _add(log, found[1].decode(), _record(text, start, log), readings)
    log.place = ""
    for sensor, theirs in readings.items():
        _add_one_a_day(log, sensor, theirs)


def _pieces(stream: IO[bytes], log: Log) -> Iterator[tuple[int, bytes]]:
    """The file from its root on, without comments, in pieces that split no record."""
    held, offset, begun = b"", 0, False
    while chunk := stream.read(CHUNK_BYTES):
        text = held + chunk
        if not begun and (root := text.find(b"<HealthData")) >= 0:
            text, offset, begun = text[root:], offset + root, True
        near_end = max(len(text) - limits.RECORD_BYTES, 0)
        cut = text.rfind(b"<Record", near_end)
        cut = cut if cut >= 0 else text.rfind(b"<", near_end)
        if begun and b"!" in text:
            text, cut = _without_comments(text, cut)
        if cut < near_end:
            raise log.error(
                f"an element is over the limit of {limits.RECORD_BYTES // 10**6} MB; {AGAIN}"
            )
        if begun:
            yield offset, text[:cut]
        held, offset = text[cut:], offset + cut
    if not begun or not re.search(rb"</HealthData\s*>|\A<HealthData[^<>]*/>", held):
        log.place = ""
        raise log.error(f"it is cut short, as it does not end in </HealthData>; {AGAIN}")
    yield offset, held


def _without_comments(text: bytes, cut: int) -> tuple[bytes, int]:
    """Comments become spaces. One that is still open waits for the next piece."""
    text = re.sub(
        rb"(?s)<!--.*?(-->|\Z)", lambda found: b" " * len(found[0]) if found[1] else found[0], text
    )
    unclosed = text.find(b"<!--")
    return text, cut if unclosed < 0 else min(cut, unclosed)


def _record(text: bytes, start: int, log: Log) -> Record:
    tag = _TAG.match(text, start, start + limits.CELL_CHARACTERS)
    if tag is None:
        raise log.error(f"a record is damaged; {AGAIN}")
    pairs = _ATTRIBUTE.findall(tag[0].decode(errors="replace"))
    record = {name: (double or single).strip() for name, double, single in pairs}
    if "SexualActivity" in record.get("type", "") and not tag[0].endswith(b"/>"):
        end = text.find(b"</Record", start, start + limits.CELL_CHARACTERS)
        if used := _PROTECTION.search(text, start, max(end, start)):
            record["value"] = PROTECTION.get(used[1].decode(), record["value"])
    return record


def _read_header(text: bytes, log: Log) -> None:
    if (at := text.find(b"<ExportDate ")) >= 0:
        made = _second(_record(text, at, log)["value"], log)
        log.exported = made if made < OPEN_END * DAY_SECONDS else None
    if (at := text.find(b"<Me ")) >= 0:
        born = _record(text, at, log).get("HKCharacteristicTypeIdentifierDateOfBirth")
        log.born = _second(born, log) // DAY_SECONDS if born else None


def _add(log: Log, kind: str, record: Record, readings: dict[str, list[Reading]]) -> None:
    start, end = (_second(record[name], log) for name in ("startDate", "endDate"))
    first = start // DAY_SECONDS
    # An entry that lasts until midnight does not touch the next day.
    last = min((end - (end > start)) // DAY_SECONDS, OPEN_END)
    value = re.sub(SCALES.format(kind=kind), "", record.get("value", "Unspecified"))
    if first == OPEN_END or (kind in SENSORS and last >= OPEN_END - 1):
        raise log.error(f"a date is after {limits.LAST_YEAR}; {AGAIN}")
    if kind in SENSORS:
        sensor, degrees = SENSORS[kind], number_in(value)
        if sensor == SKIN and abs(degrees) < NEAR_ZERO:
            sensor = DEVIATION
            if record["unit"] == "degF":
                degrees = from_fahrenheit(degrees, is_deviation=True)
        time = start if sensor == BASAL else end
        readings[sensor].append((time, degrees, record.get("sourceName", "")))
    elif kind in ("Pregnancy", "Contraceptive", "Lactation"):
        ongoing = log.exported is not None and end >= log.exported
        _add_span(log, kind, value, first, OPEN_END if ongoing or last >= OPEN_END - 1 else last)
    elif value == "NotPresent":
        log.add_absence(first)
    else:
        for day in log.days_from(first, last):
            log.add(day, kind, value)


def _add_span(log: Log, kind: str, value: str, first: int, last: int) -> None:
    method = translate(APP, kind, value).item
    if kind == "Pregnancy":
        log.add_pregnancy(first, last)
    elif method and method.value in HORMONAL_METHODS and last > first:
        log.spans.append((first, last, HORMONAL))
    else:
        log.add(first, kind, value)


def _second(text: str, log: Log) -> int:
    """On the clock that it was written by. What has not ended, Apple ends in the year 4001."""
    found = _MOMENT.match(text)
    try:
        moment = datetime.datetime(*map(int, found.groups("0"))) if found else None  # type: ignore[arg-type]
    except ValueError:
        moment = None
    if moment is None or moment.year < limits.FIRST_YEAR:
        raise log.error(f"a date is not YYYY-MM-DD HH:MM:SS; {AGAIN}")
    if moment.year > limits.LAST_YEAR:
        return OPEN_END * DAY_SECONDS
    clock = 3600 * moment.hour + 60 * moment.minute + moment.second
    return to_day(moment) * DAY_SECONDS + clock


def _add_one_a_day(log: Log, sensor: str, readings: list[Reading]) -> None:
    """Apps copy each other's readings. A day's counts once, from the source that wrote most."""
    written = Counter(source for _, _, source in readings)
    by_day: dict[int, Reading] = {}
    for reading in sorted(readings, key=lambda each: (-written[each[2]], each[2], each[0])):
        by_day.setdefault(reading[0] // DAY_SECONDS, reading)
    log.tally.merged["repeated temperatures"] += len(readings) - len(by_day)
    for second, degrees, source in by_day.values():
        log.measure(second, degrees, sensor, source)


LAYOUTS = (Document(APP, re.compile(rb"<(!DOCTYPE\s+)?HealthData\b"), read),)
