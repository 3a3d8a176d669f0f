"""A cohort on disk: Parquet tables, sharded by person."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from luteal.cohort import ragged
from luteal.cohort.readings import NO_READINGS, Readings
from luteal.cohort.rows import dealer
from luteal.cohort.schema import complete_users
from luteal.cohort.shard import NO_SPANS, Shard
from luteal.output import FolderFormat

SHARDED_TABLES = ("events", "temperatures", "truth")
COHORT_FORMAT = FolderFormat(
    kind="cohort",
    manifest="cohort.json",
    version=2,
    contents=(
        "users.parquet",
        "spans.parquet",
        *SHARDED_TABLES,
        *(f"{table}/part-*.parquet" for table in SHARDED_TABLES),
    ),
)


def write_parquet(table: pd.DataFrame, path: Path) -> None:
    """Write a table whose timestamps are calendar days."""
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    columns = [
        column.cast(pa.date32()) if pa.types.is_timestamp(column.type) else column
        for column in arrow.columns
    ]
    pq.write_table(pa.table(columns, names=arrow.column_names), path)


def write_shards(shards: Iterable[Shard], folder: Path) -> dict[str, Any]:
    """Write the tables, holding one shard at a time. Returns the manifest's layout fields."""
    users, spans, events, readings = [], [], 0, 0
    for index, shard in enumerate(shards):
        for name in ("events", *shard.tables):
            (folder / name).mkdir(exist_ok=True)
        # Without the Arrow schema, other tools read the encoded columns as plain text.
        pq.write_table(_event_table(shard), _part(folder, "events", index), store_schema=False)
        if len(shard.readings):
            (folder / "temperatures").mkdir(exist_ok=True)
            _write_temperatures(shard, _part(folder, "temperatures", index))
        for name, table in shard.tables.items():
            write_parquet(table, _part(folder, name, index))
        users.append(shard.users)
        spans.append(shard.spans)
        events += len(shard.day)
        readings += len(shard.readings)
    write_parquet(pd.concat(users), folder / "users.parquet")
    write_parquet(pd.concat(spans), folder / "spans.parquet")
    sizes = [len(people) for people in users]
    counts = {"users": sum(sizes), "events": events, "spans": sum(map(len, spans))}
    return {"counts": counts | {"temperatures": readings}, "shard_users": sizes}


def open_shards(folder: Path, sizes: list[int]) -> tuple[pd.DataFrame, list[Callable[[], Shard]]]:
    """Everyone's demographics, and a function per shard that reads it."""
    users = complete_users(_read_parquet(folder / "users.parquet"))
    if len(users) != sum(sizes):
        raise ValueError("users.parquet does not hold the people that cohort.json counts")
    spans_of = dealer(users, _read_parquet(folder / "spans.parquet").astype(NO_SPANS.dtypes))
    bounds = ragged.offsets_of(np.array(sizes))

    def read(index: int) -> Shard:
        people = users.iloc[bounds[index] : bounds[index + 1]]
        parts = {name: _part(folder, name, index) for name in SHARDED_TABLES}
        with COHORT_FORMAT.reading(folder):
            events = _read_parquet(parts.pop("events"), encoded=["user_id", "category", "value"])
            return Shard.from_events(
                people,
                events,
                readings=_read_temperatures(people, parts.pop("temperatures")),
                spans=spans_of(bounds[index], bounds[index + 1]),
                tables={name: _read_parquet(path) for name, path in parts.items() if path.exists()},
            )

    return users, [partial(read, index) for index in range(len(sizes))]


def check_parts(folder: Path, shards: int, counts: dict[str, int]) -> None:
    """A shard may have no temperatures, so only their count shows that a part was lost."""
    for table in SHARDED_TABLES:
        parts = [_part(folder, table, index) for index in range(shards)]
        present = list(filter(Path.exists, parts))
        if table != "temperatures" and 0 < len(present) < shards:
            raise ValueError(f"some parts of {table} are missing")
        rows = sum(pq.read_metadata(part).num_rows for part in present)
        if rows != counts.get(table, rows):
            raise ValueError(f"{table} has {rows:,} rows, and cohort.json counts {counts[table]:,}")


def _part(folder: Path, table: str, index: int) -> Path:
    return folder / table / f"part-{index:05d}.parquet"


def _read_parquet(path: Path, encoded: list[str] | None = None) -> pd.DataFrame:
    table = pq.ParquetFile(path, read_dictionary=encoded).read().to_pandas(date_as_object=False)
    return table.astype(dict.fromkeys(table.select_dtypes("datetime"), "datetime64[s]"))


def _read_temperatures(people: pd.DataFrame, path: Path) -> Readings:
    if not path.exists():
        return NO_READINGS
    return Readings.from_table(people, _read_parquet(path, ["user_id", "sensor", "device"]))


def _write_temperatures(shard: Shard, path: Path) -> None:
    readings = shard.readings
    table = pa.table(
        {
            "user_id": _encoded(shard.users["user_id"].tolist(), readings.person),
            "time": readings.second.view("datetime64[s]"),
            "celsius": readings.celsius,
            "sensor": _encoded([each.sensor for each in readings.all_series], readings.series),
            "device": _encoded([each.device for each in readings.all_series], readings.series),
        }
    )
    pq.write_table(
        table,
        path,
        store_schema=False,
        use_dictionary=["user_id", "celsius", "sensor", "device"],
        column_encoding={"time": "DELTA_BINARY_PACKED"},
    )


def _encoded(words: Iterable[str], index: np.ndarray) -> pa.DictionaryArray:
    return pa.array(words, pa.string()).dictionary_encode().take(index)


def _event_table(shard: Shard) -> pa.Table:
    return pa.table(
        {
            "user_id": _encoded(shard.users["user_id"].tolist(), shard.person),
            "date": pa.array(shard.day).cast(pa.date32()),
            "category": _encoded([item.category for item in shard.items], shard.item),
            "value": _encoded([item.value for item in shard.items], shard.item),
        }
    )
