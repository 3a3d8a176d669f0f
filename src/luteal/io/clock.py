"""Times of day as people write them."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from luteal.cohort.readings import DAY_SECONDS
from luteal.cohort.schema import Array
from luteal.io.table import MISSING, Rows

_CLOCK = re.compile(
    r"(?P<hour>\d\d?)([:.h]?(?P<minute>\d\d)(:?(?P<second>\d\d)([.,]\d+)?)?)?"
    r"\s?((?P<half>[ap])\.?m\.?)?\s?(z|[a-z]{3,4})?\s?([+-]\d\d:?(\d\d)?)?"
)
_NO_TIME = -1


def clock_seconds(rows: Rows, name: str, clocks: pd.Series) -> Array:
    """Seconds since midnight in each row, from the clock part of each of a column's words."""
    codes, distinct = pd.factorize(clocks)
    seconds = rows.text(name).per_row(np.array(list(map(_seconds, distinct.tolist())))[codes])
    rows.refuse(seconds == _NO_TIME, name, "is not a time of day; write it as HH:MM")
    return seconds


@lru_cache(maxsize=1 << 17)
def _seconds(word: str) -> int:
    text = word.casefold().strip()
    if text in MISSING:
        return 0
    # A spreadsheet holds a time as a fraction of a day.
    if re.fullmatch(r"[.,]\d+|0[.,]\d{3,}", text):
        return min(round(float(text.replace(",", ".")) * DAY_SECONDS), DAY_SECONDS - 1)
    if (match := _CLOCK.fullmatch(text)) is None:
        return _NO_TIME
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    seconds = 3600 * hour + 60 * minute + second
    return seconds if minute < 60 and second < 60 and seconds <= DAY_SECONDS else _NO_TIME
