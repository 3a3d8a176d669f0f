"""Verbs that look ahead."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from luteal.api.models import load
from luteal.cohort import Cohort
from luteal.io import Source, read
from luteal.output import Location

if TYPE_CHECKING:
    from luteal.events.model import EventModel
    from luteal.forecasting.tables import Today


def forecast(
    source: Source,
    model: "Location | EventModel | None" = None,
    *,
    today: "Today" = None,
    daily: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Next periods: `user_id, today, status, p_unlogged, next_period, low_80, high_80`.

    `today` is a date, or "last" for each person's last logged day; later entries are ignored.
    With `daily`, a row per coming day instead: `user_id, date, p_period_start`, and a column per
    symptom, for which `seed` fixes the sampling. Without a model, the starter forecasts.
    """
    parts = forecast_in_parts(read(source), model, today=today, daily=daily, seed=seed)
    return pd.concat(parts, ignore_index=True)


def forecast_in_parts(
    cohort: Cohort, model: "Location | EventModel | None", *, today: "Today", daily: bool, seed: int
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.tables import forecast_tables

    return forecast_tables(load(model), cohort, today, daily=daily, seed=seed)


def embed(
    source: Source, model: "Location | EventModel | None" = None, *, today: "Today" = None
) -> pd.DataFrame:
    """A vector per person, from what she had logged by `today`: `user_id, e0, e1, ...`."""
    return pd.concat(embed_in_parts(read(source), load(model), today=today), ignore_index=True)


def embed_in_parts(
    cohort: Cohort, model: "EventModel", *, today: "Today"
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.embedding import embedding_tables

    return embedding_tables(model, cohort, today)
