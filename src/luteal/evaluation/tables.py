"""An evaluation's tables, in its folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from luteal.io import write_csv


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path, digits: int) -> dict[str, Any]:
    """Write each that has rows as CSV, and give them all as records for the manifest."""
    for name, table in tables.items():
        if len(table):
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                write_csv(table.round(digits), file)
    return {
        name: json.loads(table.to_json(orient="records", double_precision=digits))
        for name, table in tables.items()
    }
