"""Forecasts as the tables that users get."""

import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.schema import OPEN_END, Array, to_dates, to_day
from luteal.errors import LutealError, require
from luteal.forecasting.outlook import Outlook, outlooks
from luteal.forecasting.renewal import HORIZON, quantile
from luteal.progress import counting, log

if TYPE_CHECKING:
    from luteal.events.model import EventModel
    from luteal.forecasting.symptoms import Symptom

Today = str | datetime.date | None
QUANTILES = {"next_period": 0.5, "low_80": 0.1, "high_80": 0.9}
DAILY_COVERAGE = 0.995


def forecast_tables(
    model: "EventModel", cohort: Cohort, today: Today, *, daily: bool, seed: int = 0
) -> Iterator[pd.DataFrame]:
    day, stale, rng = parse_today(today), 0, np.random.default_rng(seed)

    def dated() -> Iterator[tuple[Shard, Array]]:
        return ((s, each_today(s, day, given=today is not None)) for s in cohort.shards())

    if daily:
        require(hasattr(model, "network"), "an ONNX export has no --daily; give the model itself")
        from luteal.forecasting.symptoms import symptoms_in  # late, as it needs PyTorch

        symptoms = symptoms_in(shard.as_of(days) for shard, days in dated())
    with counting("Forecasting", len(cohort)) as count:
        for shard, days in dated():
            for outlook in outlooks(model, shard, days):
                yield _daily(model, outlook, symptoms, rng) if daily else summary_table(outlook)
                stale += (outlook.status == "stale").sum()
                count(len(outlook.shard))
    if stale and day is not None:
        log.info(
            "No estimate for %d of %d: silent too long to tell. --today last forecasts from each "
            "log's last day.",
            stale,
            len(cohort),
        )


def parse_today(today: Today) -> int | None:
    """The day, or None for each person's last."""
    if isinstance(today, str):
        if today.strip().lower() == "last":
            return None
        try:
            today = datetime.date.fromisoformat(today.strip())
        except ValueError:
            raise LutealError(f"today is {today!r}; give a date as YYYY-MM-DD, or last") from None
    return to_day(today or datetime.date.today())


def each_today(shard: Shard, day: int | None, *, given: bool) -> Array:
    if day is None:
        return shard.last_entry
    # A log with placeholder dates has no place in the calendar: it stands at its last day.
    on_calendar = shard.users["dates_known"].to_numpy() | given
    return np.where(on_calendar, day, shard.last_entry).astype(np.int32)


def summary_table(outlook: Outlook) -> pd.DataFrame:
    people, person = len(outlook.shard), outlook.person
    p_unlogged = np.full(people, np.nan)
    p_unlogged[person] = outlook.next_period.p_unlogged.round(4)
    table = {
        "user_id": outlook.shard.users["user_id"],
        "today": to_dates(outlook.today),
        "status": pd.array(outlook.status, dtype="str"),
        "p_unlogged": p_unlogged,
    }
    for name, share in QUANTILES.items():
        days = np.full(people, OPEN_END)
        days[person] = outlook.today[person] + quantile(outlook.next_period.chances, share)
        table[name] = to_dates(days)
    return pd.DataFrame(table)


def _daily(
    model: "EventModel", outlook: Outlook, symptoms: list["Symptom"], rng: np.random.Generator
) -> pd.DataFrame:
    from luteal.forecasting.symptoms import daily_symptoms

    chances = outlook.next_period.chances
    days = np.minimum(quantile(chances, DAILY_COVERAGE) + 1, HORIZON)
    row, ahead = ragged.expand(days)
    person = outlook.person[row]
    return pd.DataFrame(
        {
            "user_id": outlook.shard.ids(person),
            "date": to_dates(outlook.today[person] + ahead),
            "p_period_start": chances[row, ahead].round(8),
        }
    ).join(daily_symptoms(model, outlook, symptoms, days, rng))
