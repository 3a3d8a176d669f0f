"""`user_id, date, category, value`, with any vocabulary."""

import re

import numpy as np
import pandas as pd

from luteal.cohort.schema import BLEEDING, PERIOD, SPOTTING, Item
from luteal.io.formats import demographics, temperatures
from luteal.io.intake import Format, Intake
from luteal.io.thermometers import BESIDE

REQUIRED = ("date", "category", "value")
FLOWS = tuple(item.value for item in (SPOTTING, *BLEEDING))
NO_FLOW = frozenset({"0", "false", "no", "none", "no flow"})
FLOW_SYNONYMS = {
    "spot": "spotting",
    "very light": "light",
    "moderate": "medium",
    "normal": "medium",
    "very heavy": "heavy",
    "true": "unspecified",
    "yes": "unspecified",
}


def read(intake: Intake) -> None:
    readings = temperatures.InRows(intake)
    for rows, person in intake.batches():
        day = intake.dates.days(rows, "date", required=True)
        category, value = rows.text("category").folded(), rows.text("value").folded()
        rows.refuse(category.is_in([""]), "category", "is empty; name it, or remove the row")
        values = value.words
        if rows.table.decimal_comma:
            values = values.str.replace(r"^(-?\d+),(\d\d?)$", r"\1.\2", regex=True)
        item, pairs = pd.factorize(category.codes.astype(np.int64) * len(values) + value.codes)
        categories = category.words.iloc[pairs // len(values)].tolist()
        items = list(map(_item, categories, values.iloc[pairs % len(values)].tolist()))

        empty = np.array([not entry.value for entry in items])
        no_flow = np.array([name == PERIOD and word in NO_FLOW for name, word in items])
        valid = np.array([name != PERIOD or word in FLOWS for name, word in items])
        if (wrong := ~(valid | empty | no_flow)[item]).any():
            rows.refuse(wrong, "value", _not_a_flow(items[item[wrong.argmax()]].value))
        # A diary melted into rows has an empty value on each day that nothing happened.
        intake.leave_out("rows with an empty value", empty[item])
        intake.leave_out("period rows that say no bleeding", no_flow[item])

        keep = (valid & ~empty)[item] & ~readings.read(rows, person)
        intake.builder.add_events(person[keep], day[keep], items, item[keep])
        bleeding = np.array([entry in BLEEDING for entry in items])
        intake.owners.saw_periods(rows.table, day[bleeding[item]])
        demographics.read_beside_dates(intake, rows, person)


def _not_a_flow(value: str) -> str:
    """One short word or number is quoted. Anything longer may be a private note."""
    quoted = f"has {value!r}, which " if re.fullmatch(r"[\w.+-]{1,12}", value) else ""
    return f"{quoted}is not a flow; a period is {', '.join(FLOWS)} or none"


def _item(category: str, value: str) -> Item:
    if category.rstrip("s.:") != PERIOD:
        return Item(category, value)
    flow = value.replace("_", " ").rstrip(".")
    return Item(PERIOD, FLOW_SYNONYMS.get(flow, flow))


FORMAT = Format(
    "events", lambda table: table.has(*REQUIRED), (*REQUIRED, *BESIDE, *demographics.COLUMNS), read
)
