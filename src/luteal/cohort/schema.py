"""The columns and fixed words of a cohort's tables."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]


class Item(NamedTuple):
    """Something that can be logged on a day."""

    category: str
    value: str

    def __str__(self) -> str:
        return f"{self.category}:{self.value}"


PERIOD = "period"
SPOTTING = Item(PERIOD, "spotting")
UNSPECIFIED_FLOW = Item(PERIOD, "unspecified")
BLEEDING = (Item(PERIOD, "light"), Item(PERIOD, "medium"), Item(PERIOD, "heavy"), UNSPECIFIED_FLOW)

FREE_TEXT_WORDS = frozenset(
    {"comment", "comments", "diary", "journal", "memo", "note", "notes", "remark", "remarks"}
    | {"tag", "tags", "text"}
    | {"bemerkung", "bemerkungen", "kommentar", "kommentare", "notiz", "notizen"}
    | {"commentaire", "commentaires", "remarque", "remarques"}
    | {"comentario", "comentarios", "nota", "notas"}
)

HIDDEN, PREGNANCY, HORMONAL, UNOBSERVED = SPAN_KINDS = (
    "hidden",
    "pregnancy",
    "hormonal",
    "unobserved",
)
OPEN_END = 1 << 30
"""The last day of a span that has not ended."""

NO_BIRTH_CONTROL = "none"
HORMONAL_METHODS = frozenset(
    {"combined_pill", "hormonal", "hormonal_iud", "implant", "injection", "mini_pill", "patch"}
    | {"pill", "progestin_pill", "ring"}
)

_EPOCH = datetime.date(1970, 1, 1).toordinal()
PLACEHOLDER_DAY = int(np.datetime64("2000-01-01").astype(int))
"""Where a history starts when its source has no dates."""

USER_COLUMNS: dict[str, tuple[str, object]] = {
    "user_id": ("str", None),
    "age": ("float64", np.nan),  # years, on the first logged day
    "height": ("float64", np.nan),  # cm
    "weight": ("float64", np.nan),  # kg
    "bmi": ("float64", np.nan),
    "birth_control": ("str", None),  # the method on the first logged day
    "dates_known": ("bool", True),  # false: days are right only relative to each other
    "period_length_known": ("bool", True),  # false: the source gives first days alone
}
"""Each column's type, and its value where a source says nothing."""


def is_free_text(category: str) -> bool:
    """Whether any word of its name says so. Free text is kept in the cohort, and out of models."""
    return not FREE_TEXT_WORDS.isdisjoint(re.findall(r"[^\W\d_]+", category.casefold()))


def complete_users(users: pd.DataFrame) -> pd.DataFrame:
    """Give a table of people every standard column, in order."""
    absent = {name: blank for name, (_, blank) in USER_COLUMNS.items() if name not in users}
    types = {name: dtype for name, (dtype, _) in USER_COLUMNS.items()}
    return users.assign(**absent)[list(USER_COLUMNS)].astype(types).reset_index(drop=True)


def to_day(date: datetime.date) -> int:
    """`to_days` for one date."""
    return date.toordinal() - _EPOCH


def to_date(day: int) -> datetime.date:
    return datetime.date.fromordinal(_EPOCH + int(day))


def to_days(dates: Any) -> Array:
    """Calendar dates as days since 1970; an empty date is `OPEN_END`."""
    days = np.asarray(dates, dtype="datetime64[D]")
    return np.where(np.isnat(days), OPEN_END, days.astype(np.int64)).astype(np.int32)


def to_dates(days: Array) -> Array:
    """The inverse of `to_days`, in a type that pandas keeps."""
    dates = days.astype("datetime64[D]").astype("datetime64[s]")
    dates[days == OPEN_END] = np.datetime64("NaT")
    return dates
