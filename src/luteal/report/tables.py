"""Tables as the templates take them."""

from typing import Any

import pandas as pd


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def nested(table: pd.DataFrame, *keys: str) -> dict[str, Any]:
    """The rows, in dictionaries by each of these columns in turn."""
    rows: dict[str, Any] = {}
    for row in records(table):
        place = rows
        for key in keys:
            place = place.setdefault(row[key], {})
        place.update(row)
    return rows
