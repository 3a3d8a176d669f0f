"""A cohort as a folder of CSV tables that imports back unchanged."""

import hashlib
from os import PathLike
from pathlib import Path
from typing import get_args

import pandas as pd
import pyarrow as pa

from luteal.cohort import Cohort, Origin, Shard
from luteal.io.results import Tables, write_csv
from luteal.output import FolderFormat

CSV_FORMAT = FolderFormat(
    kind="CSV export",
    manifest="export.json",
    version=1,
    contents=("users.csv", "events.csv", "spans.csv", "temperatures.csv"),
)


def export_csv(cohort: Cohort, path: str | PathLike[str], *, force: bool = False) -> None:
    """Write people, events, spans and any temperatures into a new folder, a shard at a time."""
    tables: dict[str, Tables] = {
        "users.csv": [cohort.users],
        "events.csv": (shard.events() for shard in cohort.shards()),
        "spans.csv": (shard.spans for shard in cohort.shards()),
    }
    if cohort.temperature_count:
        tables["temperatures.csv"] = map(_temperatures, cohort.shards())
    with CSV_FORMAT.write(Path(path), private=cohort.is_real, force=force) as folder:
        for name, parts in tables.items():
            with (folder / name).open("w", encoding="utf-8", newline="") as file:
                write_csv(parts, file)
        checksums = {} if cohort.origin == "real" else _checksums(folder)
        CSV_FORMAT.write_manifest(folder, {"origin": cohort.origin, "sha256": checksums})


def exported_origin(path: Path) -> Origin:
    """Tables are taken to be real people's, unless they are an untouched export of others."""
    if is_manifest(path / CSV_FORMAT.manifest):
        manifest = CSV_FORMAT.read_manifest(path)
        origin = manifest.get("origin")
        if origin in get_args(Origin) and origin != "real":
            return manifest["origin"] if manifest.get("sha256") == _checksums(path) else "real"
    return "real"


def is_manifest(path: Path) -> bool:
    """An app's file may have the same name as ours."""
    if path.name != CSV_FORMAT.manifest or not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"format_version"' in file.read(1024)


def _temperatures(shard: Shard) -> pd.DataFrame:
    table = shard.temperatures().rename(columns={"celsius": "temperature"})
    # As text, since `write_csv` takes a timestamp for a calendar day.
    return table.assign(time=pd.array(pa.array(table["time"]).cast(pa.string()), dtype="str"))


def _checksums(folder: Path) -> dict[str, str]:
    checksums = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file() and path != folder / CSV_FORMAT.manifest:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
            checksums[path.relative_to(folder).as_posix()] = digest.hexdigest()
    return checksums
