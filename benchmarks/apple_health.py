"""`luteal import` beside plain `iterparse` loops, on a large invented Apple Health export.

    python benchmarks/apple_health.py [--gigabytes 2]

Each runs in a process of its own, start-up included, and must find the same period days.
"""

import argparse
import datetime
import random
import sys
import tempfile
import zipfile
from pathlib import Path

from measuring import LUTEAL, measure, print_header, print_row

DAYS, CYCLE, PERIOD = 3650, 29, 5
DEVICE = (
    "&lt;&lt;HKDevice: 0x{:x}&gt;, name:Apple Watch, manufacturer:Apple Inc., model:Watch, "
    "hardware:Watch6,1, software:10.2&gt;"
)
BULK = (
    ("QuantityTypeIdentifierHeartRate", 'unit="count/min" value="{}"', True),
    ("QuantityTypeIdentifierActiveEnergyBurned", 'unit="kcal" value="0.{}"', False),
    ("QuantityTypeIdentifierStepCount", 'unit="count" value="{}"', False),
    ("QuantityTypeIdentifierBasalEnergyBurned", 'unit="kcal" value="1.{}"', False),
    ("CategoryTypeIdentifierSleepAnalysis", 'value="HKCategoryValueSleepAnalysisInBed"', False),
)
LOOP = """
import sys
from {module} import iterparse
days = set()
for _, element in iterparse(sys.argv[1]{options}):
    if element.tag == "Record":
        if element.get("type") == "HKCategoryTypeIdentifierMenstrualFlow":
            days.add(element.get("startDate")[:10])
        element.clear()
print(len(days))
"""
LOOPS = {
    "xml.etree iterparse": LOOP.format(module="xml.etree.ElementTree", options=""),
    "lxml iterparse": LOOP.format(module="lxml.etree", options=', tag="Record"'),
}
COUNT = "import sys, luteal; print((luteal.read(sys.argv[1]).events.category == 'period').sum())"


def record(kind, clock, rest, with_metadata=False):
    """With `DAY` where the date goes."""
    time = f"DAY {clock} +0100"
    child = '>\n  <MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="0"/>\n </Record>'
    return (
        f' <Record type="HK{kind}" sourceName="Watch" sourceVersion="10.2" '
        f'device="{DEVICE.format(random.getrandbits(36))}" creationDate="{time}" '
        f'startDate="{time}" endDate="{time}" {rest}{child if with_metadata else "/>"}\n'
    )


def write_export(path, size):
    """Ten years, type after type as Apple writes them. Returns how many period days it holds."""
    first = datetime.date(2015, 1, 1)
    days = [str(first + datetime.timedelta(day)) for day in range(DAYS)]
    period_days = [day for number, day in enumerate(days) if number % CYCLE < PERIOD]
    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_GB">\n')
        file.write(f' <ExportDate value="{days[-1]} 23:00:00 +0100"/>\n')
        for kind, rest, with_metadata in BULK:
            one_day = ""
            while len(one_day) < size / len(BULK) / DAYS:
                clock = ":".join(f"{random.randrange(limit):02}" for limit in (24, 60, 60))
                one_day += record(kind, clock, rest.format(random.randrange(200)), with_metadata)
            file.writelines(one_day.replace("DAY", day) for day in days)
        for kind, rest, dates in (
            (
                "CategoryTypeIdentifierMenstrualFlow",
                "HKCategoryValueMenstrualFlowLight",
                period_days,
            ),
            ("CategoryTypeIdentifierHeadache", "HKCategoryValueSeverityMild", days[::3]),
            ("QuantityTypeIdentifierAppleSleepingWristTemperature", '35.4" unit="degC', days),
        ):
            line = record(kind, "07:00:00", f'value="{rest}"')
            file.writelines(line.replace("DAY", day) for day in dates)
        file.write("</HealthData>\n")
    return len(period_days)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2)
    size = parser.parse_args().gigabytes * 1e9
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        xml, archive = Path(scratch, "export.xml"), Path(scratch, "export.zip")
        expected = write_export(xml, size)
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            zipped.write(xml, "apple_health_export/export.xml")
        print(f"{xml.stat().st_size / 1e9:.2f} GB, zipped {archive.stat().st_size / 1e6:.0f} MB\n")

        costs = {}
        for source in (xml, archive):
            cohort = Path(scratch, f"cohort-{source.suffix[1:]}")
            costs[f"luteal import {source.name}"] = measure(
                *LUTEAL, "import", source, "--out", cohort
            )
            assert int(measure(sys.executable, "-c", COUNT, cohort).output) == expected
        for name, code in LOOPS.items():
            costs[name] = measure(sys.executable, "-c", code, xml)
            assert int(costs[name].output) == expected

    fastest = min(costs[name].cpu for name in LOOPS)
    print_header("Reader", "Wall s", "CPU s", "Peak MiB", "Speed beside the faster loop, by CPU")
    for name, (wall, cpu, mebibytes, _) in costs.items():
        print_row(name, f"{wall:.1f}", f"{cpu:.1f}", f"{mebibytes:.0f}", f"{fastest / cpu:.1f}x")


if __name__ == "__main__":
    main()
