"""A cohort as a MEDS 0.4 dataset."""

import json
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from luteal.cohort import Cohort, Shard
from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import OPEN_END, SPAN_KINDS, Array, is_free_text
from luteal.io.apps import meds_codes as codes
from luteal.output import FolderFormat, Location

MEDS_VERSION = "0.4.1"
TIMELESS = -(10**12)
"""A second before any date, so that facts without a time sort first."""
MEDS_FORMAT = FolderFormat(
    kind="MEDS export",
    manifest="metadata/luteal.json",
    version=1,
    contents=(
        *("data", "data/train", "data/tuning", "data/held_out", "data/*/part-*.parquet"),
        *("metadata", "metadata/dataset.json", "metadata/codes.parquet", codes.IDS),
        "metadata/subject_splits.parquet",
    ),
)
_CODES = pa.schema(
    {"code": pa.string(), "description": pa.string(), "parent_codes": pa.list_(pa.string())}
)


def export_meds(
    cohort: Cohort, path: Location, split_of: Callable[[Iterable[str]], Array], *, force: bool
) -> None:
    """`split_of` gives each id's `train`, `tuning` or `held_out`."""
    ids = pd.Index(cohort.users["user_id"])
    numeric = bool(ids.str.fullmatch("0|[1-9][0-9]{0,17}").all())
    subjects = ids.astype("int64").to_numpy() if numeric else np.arange(1, len(ids) + 1)
    splits = split_of(ids)
    used: set[str] = set()
    with MEDS_FORMAT.write(Path(path), private=cohort.is_real, force=force) as folder:
        for number, shard in enumerate(cohort.shards()):
            row = ids.get_indexer(shard.users["user_id"])
            for split in np.unique(splits[row]):
                theirs = splits[row] == split
                table = _table(shard.keep_people(theirs), subjects[row[theirs]])
                used.update(table["code"].unique().to_pylist())
                (folder / "data" / split).mkdir(parents=True, exist_ok=True)
                pq.write_table(table, folder / "data" / split / f"part-{number:05d}.parquet")

        metadata = folder / "metadata"
        metadata.mkdir()
        listed = [
            {
                "code": code,
                "description": code.replace(codes.JOINT, ": ").lower(),
                "parent_codes": [],
            }
            for code in sorted(used)
        ]
        pq.write_table(pa.Table.from_pylist(listed, _CODES), metadata / "codes.parquet")
        table = pa.table({"subject_id": subjects, "split": pa.array(splits, pa.string())})
        pq.write_table(table, metadata / "subject_splits.parquet")
        if not numeric:
            pq.write_table(pa.table({"subject_id": subjects, "user_id": ids}), folder / codes.IDS)
        about = {
            "dataset_name": f"{cohort.origin} menstrual cycle logs",
            "etl_name": "luteal",
            "etl_version": version("luteal"),
            "meds_version": MEDS_VERSION,
        }
        (metadata / "dataset.json").write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")
        MEDS_FORMAT.write_manifest(folder, {"origin": cohort.origin})


def _table(shard: Shard, subjects: Array) -> pa.Table:
    """A subject's rows lie together: what has no time, and then the rest by time."""
    rows = pa.concat_tables(_parts(shard))
    rows = rows.sort_by([("person", "ascending"), ("second", "ascending")])
    second = rows["second"].to_numpy()
    return pa.table(
        {
            "subject_id": subjects[rows["person"].to_numpy()],
            "time": pa.array(second * 10**6, pa.timestamp("us"), mask=second == TIMELESS),
            **{name: rows[name] for name in ("code", "numeric_value", "text_value")},
        }
    )


def _parts(shard: Shard) -> Iterator[pa.Table]:
    users, everyone = shard.users, np.arange(len(shard))
    for name, code in codes.NUMBER_CODES.items():
        known = users[name].notna().to_numpy()
        yield _rows(everyone[known], None, [code], number=users[name].to_numpy()[known])
    for name, code in codes.FLAG_CODES.items():
        yield _rows(everyone[~users[name]], None, [code])
    which, methods = pd.factorize(users["birth_control"])
    names = [codes.BIRTH_CONTROL + codes.JOINT + method for method in methods]
    yield _rows(everyone[which >= 0], None, names, which[which >= 0])

    for kind in SPAN_KINDS:
        person, start, end = shard.spans_of([kind])
        for code, day in ((codes.SPAN_START, start), (codes.SPAN_END, end)):
            dated = day != OPEN_END
            yield _rows(person[dated], _midnight(day[dated]), [code + codes.JOINT + kind])

    # Free text is a value, and no code: the list of codes is shown far more widely than the data.
    texts = [value if is_free_text(category) else None for category, value in shard.items]
    names = [
        category.upper() + ("" if text else codes.JOINT + value)
        for (category, value), text in zip(shard.items, texts, strict=True)
    ]
    yield _rows(shard.person, _midnight(shard.day), names, shard.item, texts)

    readings = shard.readings
    series = readings.all_series
    names = [codes.SENSOR_CODES[each.sensor] + codes.JOINT + codes.CELSIUS for each in series]
    devices = [each.device or None for each in series]
    yield _rows(readings.person, readings.second, names, readings.series, devices, readings.celsius)


def _rows(
    person: Array,
    second: Array | None,
    names: list[str],
    which: Array | None = None,
    texts: list[str | None] | None = None,
    number: Array | None = None,
) -> pa.Table:
    """`which` picks each row's code from `names`, and its text from `texts`."""
    size = len(person)
    which = np.zeros(size, dtype=np.int8) if which is None else which
    return pa.table(
        {
            "person": person.astype(np.int32),
            "second": np.full(size, TIMELESS) if second is None else second,
            "code": pa.array(names, pa.string()).take(which),
            "numeric_value": (pa.nulls(size) if number is None else pa.array(number)).cast(
                pa.float32()
            ),
            "text_value": pa.array(texts or [None] * len(names), pa.large_string()).take(which),
        }
    )


def _midnight(day: Array) -> Array:
    return day.astype(np.int64) * DAY_SECONDS
