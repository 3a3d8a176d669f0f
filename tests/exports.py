"""Small exports of invented people, as each app writes them. Day 0 is 2024-01-01."""

import io
import json
import struct
import zipfile
import zlib

from logs import date

STARTS = (0, 28, 57)
TEMPERATURES = {40: 36.4, 41: 36.35, 42: 36.8}


def iso(day):
    return date(day).date().isoformat()


def bleeding(starts):
    return [start + day for start in starts for day in range(3)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def locked(name, content, password):
    """A zip of one stored file under ZipCrypto, which zipfile reads but does not write."""
    data, keys = content.encode(), [0x12345678, 0x23456789, 0x34567890]

    def crc(value, byte):
        return zlib.crc32(bytes([byte]), value ^ 0xFFFFFFFF) ^ 0xFFFFFFFF

    def cipher(byte):
        mask = ((keys[2] | 2) * ((keys[2] | 2) ^ 1) >> 8) & 255
        keys[0] = crc(keys[0], byte)
        keys[1] = ((keys[1] + (keys[0] & 255)) * 134775813 + 1) & 0xFFFFFFFF
        keys[2] = crc(keys[2], keys[1] >> 24)
        return byte ^ mask

    list(map(cipher, password.encode()))
    sealed = bytes(map(cipher, bytes(11) + bytes([zlib.crc32(data) >> 24]) + data))
    archive = bytearray(zipped({name: sealed}, zipfile.ZIP_STORED))
    for flags in (6, archive.rindex(b"PK\x01\x02") + 8):
        archive[flags] |= 1
        struct.pack_into("<III", archive, flags + 8, zlib.crc32(data), len(sealed), len(data))
    return bytes(archive)


def clue_backup(starts=STARTS, temperatures=TEMPERATURES, more=(), exported=None):
    days = [(day, {"period": "medium"}) for day in bleeding(starts)]
    days += [(day, {"bbt": {"temperature": value}}) for day, value in temperatures.items()]
    data = [{"day": f"{iso(day)}T00:00:00Z", **logged} for day, logged in [*days, *more]]
    stamp = {} if exported is None else {"export_time": f"{iso(exported)}T09:00:00Z"}
    return json.dumps({"data": data, "version": 6, **stamp})


def clue(starts=STARTS, temperatures=TEMPERATURES, more=()):
    rows = [(day, "period", {"option": "medium"}) for day in bleeding(starts)]
    rows += [(day, "bbt", {"celsius": c, "excluded": False}) for day, c in temperatures.items()]
    return json.dumps([{"type": t, "date": iso(day), "value": v} for day, t, v in [*rows, *more]])


def record(kind, start, value, end=None, source="Health", unit="degC", inside=""):
    """`start` and `end` are days, or whole timestamps."""
    start, end = (
        each if isinstance(each, str) else f"{iso(each)} 07:00:00 +0100"
        for each in (start, start if end is None else end)
    )
    family = "Category" if isinstance(value, str) else "Quantity"
    value = f"HKCategoryValue{value}" if family == "Category" else f'{value}" unit="{unit}'
    return (
        f' <Record type="HK{family}TypeIdentifier{kind}" sourceName="{source}" '
        f'startDate="{start}" endDate="{end}" value="{value}"'
    ) + (f">\n  {inside}\n </Record>\n" if inside else "/>\n")


def apple(starts=STARTS, temperatures=TEMPERATURES, more=(), exported=70, dtd="", born=""):
    records = [record("MenstrualFlow", day, "VaginalBleedingMedium") for day in bleeding(starts)]
    records += [record("BasalBodyTemperature", day, c) for day, c in temperatures.items()]
    return (
        f'<?xml version="1.0"?>\n<!DOCTYPE HealthData [\n{dtd}\n]>\n<HealthData locale="en_GB">\n'
        f' <ExportDate value="{iso(exported)} 12:00:00 +0100"/>\n'
        f' <Me HKCharacteristicTypeIdentifierDateOfBirth="{born}"/>\n'
        f"{record('StepCount', 0, 812, unit='count')}{''.join([*records, *more])}</HealthData>\n"
    )


def table(header, rows, separator=","):
    """Each row is a dict of some of the header's columns."""
    names = header.split(",")
    lines = [names, *([str(row.get(name, "")) for name in names] for row in rows)]
    return "\n".join(map(separator.join, lines)) + "\n"


def drip(starts=STARTS, temperatures=TEMPERATURES, more=()):
    rows = [(day, {"bleeding.value": 2, "bleeding.exclude": "false"}) for day in bleeding(starts)]
    rows += [
        (day, {"temperature.value": celsius, "temperature.time": "06:40"})
        for day, celsius in temperatures.items()
    ]
    return table(
        "date,temperature.value,temperature.exclude,temperature.time,bleeding.value,"
        "bleeding.exclude,mucus.texture,note.value,sex.condom,pain.cramps,mood.new,mood.note",
        [{"date": iso(day), **row} for day, row in [*rows, *more]],
    )


def natural_cycles(starts=STARTS, temperatures=TEMPERATURES, more=()):
    rows = [(day, {"Menstruation": "MENSTRUATION"}) for day in bleeding(starts)]
    rows += [(day, {"Temperature": celsius}) for day, celsius in temperatures.items()]
    return table(
        "Date,Temperature,Menstruation,LH test,Pregnancy test,Had sex,Notes,Skipped,Data Flag,"
        "Menstruation Quantity",
        [{"Date": iso(day), **row} for day, row in [*rows, *more]],
    )


def flo(starts=STARTS, temperatures=TEMPERATURES, more=(), cycles=()):
    periods = [
        {
            "period_start_date": f"{iso(start)} 00:00:00.0",
            "period_end_date": f"{iso(start + 2)} 00:00:00.0",
            **fields,
        }
        for start, fields in [*((start, {}) for start in starts), *cycles]
    ]
    points = [
        (day, {"category": "Temperature", "properties": {"value": celsius}})
        for day, celsius in temperatures.items()
    ]
    points = [{"date": f"{iso(day)} 00:00:00.0", **point} for day, point in [*points, *more]]
    return json.dumps({"operationalData": {"cycles": periods, "point_events_manual_v2": points}})


def fitbit_cycles(starts=STARTS):
    periods = [*((start, "MANUAL") for start in starts), (starts[-1] + 28, "COMPUTED")]
    rows = [
        f"{number},{iso(start)},{iso(start + 2)},{source}\n"
        for number, (start, source) in enumerate(periods)
    ]
    return "id,period_start_date,period_end_date,period_source\n" + "".join(rows)


def fitbit_nights(temperatures=TEMPERATURES):
    rows = [f"IDT,{iso(day - 1)}T23:10,{iso(day)}T06:50,{c}\n" for day, c in temperatures.items()]
    return "type,sleep_start,sleep_end,nightly_temperature\n" + "".join(rows)


def takeout(starts=STARTS, temperatures=TEMPERATURES):
    """The files of a Takeout, by their paths."""
    files = {
        f"Takeout/Fitbit/Temperature/Computed Temperature - {iso(day)}.csv": fitbit_nights({day: c})
        for day, c in temperatures.items()
    }
    return files | {
        "Takeout/Fitbit/Menstrual Health/menstrual_health_cycles.csv": fitbit_cycles(starts),
        "Takeout/Fitbit/Global Export Data/steps.csv": "date,value\n2024-01-01,812\n",
    }


def oura_api(nights):
    days = [{"day": iso(day), "temperature_deviation": value} for day, value in nights.items()]
    return json.dumps({"data": days, "next_token": None})


def oura_csv(nights):
    rows = [f'x{day};{{"a": 1, "b": 2}};{iso(day)};{value}\n' for day, value in nights.items()]
    return "id;contributors;day;temperature_deviation\n" + "".join(rows)


def ibutton(rows, start="Tue Jan 02 22:00:00 CET 2024", serial="41"):
    return (
        f"1-Wire/iButton Part Number: DS1922L\n1-Wire/iButton Registration Number: {serial}\n"
        f"Mission Start Time:  {start}\n\nDate/Time,Unit,Value\n" + "\n".join(rows) + "\n"
    )


TRACKERS = {
    "backup.cluedata": clue_backup,
    "measurements.json": clue,
    "export.xml": apple,
    "drip-data.csv": drip,
    "Daily Entries.csv": natural_cycles,
    "flo.json": flo,
    "eksport.zip": lambda *logs: zipped({"apple_health_export/eksport.xml": apple(*logs)}),
    "takeout.zip": lambda *logs: zipped(takeout(*logs)),
}


def days_of(dates):
    return (dates - date(0)).dt.days.tolist()


def starts_in(cohort):
    from luteal import cycles

    return days_of(cycles(cohort)["start"])


def readings_in(cohort):
    readings = cohort.temperatures
    return sorted(zip(days_of(readings["time"]), readings["celsius"], strict=True))


def entries_in(cohort):
    """Day and `category:value` of all but bleeding and notes."""
    events = cohort.events.query("category not in ('period', 'note')")
    return list(zip(days_of(events["date"]), events.category + ":" + events.value, strict=True))


def spans_in(cohort, without=None):
    spans = cohort.spans[cohort.spans["kind"] != without]
    ends = [None if day != day else int(day) for day in days_of(spans["end"])]
    return list(zip(days_of(spans["start"]), ends, spans["kind"], strict=True))
