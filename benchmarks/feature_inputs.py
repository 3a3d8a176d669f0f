"""Makes the inputs of features.py in the current folder: `python feature_inputs.py dense-10 ...`.

A name is a shape and a size, with `-csv` after it for tables in place of a cohort folder.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import luteal
from luteal.cohort import Cohort, Shard
from luteal.cohort.readings import DAY_SECONDS, NO_READINGS, Readings, Series
from luteal.cohort.schema import Item

LAST_DAY = int(np.datetime64("2025-06-01").astype(int))
FLOWS = ("medium", "heavy", "medium", "light")
SHARD_EVENTS = 2_000_000
READINGS_A_DAY = {"basal": 1, "core": 288}
GRID = """
epochs = 1
presets = { lstm = { window = 10, resolution = 1 } }
stages = [{ name = "size", vary = { width = [8, 16] } }]
"""


def diaries(people, days, entries_a_day, other_words=0, sensor=None):
    """Logs that owe nothing to the simulator, in the starter's words or so many others."""
    rng = np.random.default_rng(0)
    symptoms = [Item(f"größe {word // 6}", str(word % 6 + 1)) for word in range(other_words // 5)]
    symptoms += [
        Item(f"症状 {word // 8}", f"é{word}") for word in range(len(symptoms), other_words)
    ]
    symptoms = symptoms or [it for it in luteal.load().vocabulary.items if it.category != "period"]
    items, words = [*(Item("period", flow) for flow in FLOWS), *symptoms], len(symptoms)
    popularity = rng.permutation(1 / np.arange(5, words + 5))

    def shard(ids):
        count, entries = len(ids), round(days * entries_a_day)
        lengths = rng.normal(rng.normal(29, 2, (count, 1)), 2, (count, days // 20 + 1))
        starts = np.cumsum(lengths.round().astype(int), 1) - 25
        bleeds = (starts[..., None] + np.arange(len(FLOWS))).reshape(count, -1)
        day = np.hstack([bleeds, rng.integers(days, size=(count, entries))])
        logged = rng.choice(words, (count, entries), p=popularity / popularity.sum())
        item = np.hstack([np.indices(bleeds.shape)[1] % len(FLOWS), len(FLOWS) + logged])
        kept = (day >= 0) & (day < days)
        return Shard.build(
            pd.DataFrame({"user_id": ids, "age": rng.integers(25, 30, count)}),
            items,
            np.nonzero(kept)[0],
            day[kept] + LAST_DAY - days,
            item[kept],
            readings=_readings(rng, starts, days, sensor) if sensor else NO_READINGS,
        )

    ids = [f"diarist {number}" for number in range(people)]
    at_once = int(SHARD_EVENTS / days / (entries_a_day + 0.2 + READINGS_A_DAY.get(sensor, 0)))
    return Cohort.collect((shard(ids[i : i + at_once]) for i in range(0, people, at_once)), "real")


def _readings(rng, starts, days, sensor):
    step = DAY_SECONDS // READINGS_A_DAY[sensor]
    person, second = np.meshgrid(
        np.arange(len(starts)), np.arange(7 * 3600, days * DAY_SECONDS, step), indexing="ij"
    )
    day = second[0] // DAY_SECONDS
    following = [row[np.searchsorted(row, day, "right").clip(max=len(row) - 1)] for row in starts]
    rhythm = 0.4 * np.sin(2 * np.pi * (second / DAY_SECONDS - 0.4))
    celsius = rng.normal(36.7 + rhythm + 0.35 * (following - day <= 13), 0.12).round(2)
    columns = (person, 0 * person, second + (LAST_DAY - days) * DAY_SECONDS, celsius)
    return Readings.build([Series(sensor)], *(column.ravel() for column in columns))


COHORTS = {
    "tracker": lambda people: luteal.simulate(people, prior="shifted"),
    "basal": lambda people: luteal.simulate(people, prior="shifted", sensor="basal"),
    "core": lambda people: diaries(people, 180, 0.4, sensor="core"),
    "foreign": lambda people: diaries(people, 365, 0.4, other_words=300),
    "dense": lambda people: diaries(people, 365, 12),
    "words": lambda words: diaries(200, 200, 2, other_words=words),
    "years": lambda years: diaries(1, 365 * years, 3, sensor="basal"),
    "months": lambda months: diaries(40, 30 * months, 0.4, sensor="basal"),
}


def apple(years, path):
    """Periods and basal readings among 50 step counts a day."""
    her = COHORTS["years"](years)

    def record(kind, time, value, unit=""):
        dates = (f'{name}Date="{time} +0100"' for name in ("creation", "start", "end"))
        about = f'type="HK{kind}" sourceName="Phone"{unit} {" ".join(dates)}'
        return f' <Record {about} value="{value}"/>\n'

    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_US">\n')
        file.write(' <ExportDate value="2025-06-02 12:00:00 +0100"/>\n')
        for _, date, _, flow in her.events.query("category == 'period'").itertuples(index=False):
            value = f"HKCategoryValueMenstrualFlow{flow.title()}"
            file.write(record("CategoryTypeIdentifierMenstrualFlow", date, value))
        for time, celsius in her.temperatures[["time", "celsius"]].itertuples(index=False):
            kind = "QuantityTypeIdentifierBasalBodyTemperature"
            file.write(record(kind, time, celsius, ' unit="degC"'))
            file.write(50 * record("QuantityTypeIdentifierStepCount", time, 9, ' unit="count"'))
        file.write("</HealthData>\n")


def clue(years, path):
    events = COHORTS["years"](years).events
    rows = zip(events["date"].astype("str"), events["category"], events["value"], strict=True)
    entries = [
        {"type": kind, "id": str(number), "date": date, "value": {"option": value}}
        for number, (date, kind, value) in enumerate(rows)
    ]
    path.write_text(json.dumps(entries, indent=1))


EXPORTS = {"apple": (apple, "export.xml"), "clue": (clue, "measurements.json")}


def make(name):
    shape, size, *as_tables = name.split("-")
    if shape in EXPORTS:
        write, file = EXPORTS[shape]
        Path(name).mkdir()
        write(int(size), Path(name, file))
    elif as_tables:
        luteal.export(COHORTS[shape](int(size)), name)
    else:
        COHORTS[shape](int(size)).save(name)


if __name__ == "__main__":
    Path("grid.toml").write_text(GRID)
    for name in sys.argv[1:]:
        make(name)
