"""Between people's demographics and the words of their prompt."""

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import (
    HORMONAL,
    NO_BIRTH_CONTROL,
    OPEN_END,
    PLACEHOLDER_DAY,
    Array,
    to_dates,
    to_days,
)

UNKNOWN = "unknown"
BMI_EDGES = (0, 18.5, 25, 30, 40, np.inf)
TYPICAL_BMI = {"underweight": 17.5, "normal": 22, "overweight": 27, "obese": 34, "very_obese": 43}
"""A generated person has a BMI category only; this is the value written for it."""
BIRTH_CONTROL_CATEGORIES = frozenset(
    {"birth_control", "implant", "injection", "iud", "patch", "pill", "ring"}
)


def prompt_words(shard: Shard, *, lifetime: bool) -> pd.DataFrame:
    """A column per prompt slot.

    With `lifetime`, the last slot looks at her whole history, as the paper's does. That leaks
    the future, so otherwise it is what was known on her first logged day.
    """
    users, everyone = shard.users, np.arange(len(shard))
    until = np.full(len(shard), OPEN_END) if lifetime else shard.first_day
    ever = (users["birth_control"].fillna(NO_BIRTH_CONTROL) != NO_BIRTH_CONTROL).to_numpy(copy=True)
    ever |= shard.in_span([HORMONAL], everyone, np.full_like(until, -OPEN_END), until)
    logged = np.flatnonzero(shard.matches(lambda item: item.category in BIRTH_CONTROL_CATEGORIES))
    ever[shard.person[logged[shard.day[logged] <= until[shard.person[logged]]]]] = True
    year = pd.Series(to_dates(shard.first_day)).dt.year.where(users["dates_known"])
    words = {
        "age": np.floor(users["age"]).astype("Int64"),
        "bmi": pd.cut(users["bmi"], BMI_EDGES, right=False, labels=list(TYPICAL_BMI)),
        "birth_control": users["birth_control"],
        "year": year.astype("Int64"),
        "ever_birth_control": np.where(ever, "yes", "no"),
    }
    return pd.DataFrame(words).astype("str").fillna(UNKNOWN)


def people_from_words(words: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, Array]:
    """Demographics for generated prompts, and a first day in each one's year."""
    known = words.where(words != UNKNOWN)
    dated = known["year"].notna().to_numpy()
    new_year = to_days(pd.to_datetime(known["year"], format="%Y"))
    users = pd.DataFrame(
        {
            "age": known["age"].astype(float),
            "bmi": known["bmi"].map(TYPICAL_BMI),
            "birth_control": known["birth_control"],
            "dates_known": dated,
        }
    )
    return users, np.where(dated, new_year + rng.integers(365, size=len(words)), PLACEHOLDER_DAY)
