"""Verbs that look ahead."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from luteal.api.models import load
from luteal.arguments import checked
from luteal.cohort import Cohort
from luteal.errors import require
from luteal.io import Source, check_table_target, read, write_table
from luteal.output import Location

if TYPE_CHECKING:
    from luteal.events.model import EventModel
    from luteal.forecasting.tables import Today
    from luteal.personal.page import Page


@checked
def forecast(
    source: Source,
    model: "Location | EventModel | None" = None,
    *,
    today: "Today" = None,
    daily: bool = False,
    seed: int = 0,
    user: str | None = None,
    out: Location | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Next periods: `user_id, today, status, p_unlogged, next_period, low_80, high_80`.

    `today` is a date, or "last" for each person's last logged day; later entries are ignored.
    With `daily`, a row per coming day instead: `user_id, date, p_period_start`, and a column per
    symptom, for which `seed` fixes the sampling. Without a model, the starter forecasts.

    `user` picks one person by her id. `out` also writes the table, as .csv, .parquet or .json;
    or, ending in .html, draws one person's page.
    """
    check_out(out, daily=daily, force=force)
    cohort, model = pick(read(source), user), load(model)
    from luteal.forecasting.tables import forecast_tables, summary_table

    if out is not None and is_page(out):
        page = draw_page(cohort, model, today=today, out=out, force=force)
        return summary_table(page.person.outlook)
    parts = forecast_tables(model, cohort, today, daily=daily, seed=seed)
    table = pd.concat(parts, ignore_index=True)
    if out is not None:
        write_table(table, out, private=cohort.is_real, force=force)
    return table


def is_page(out: Location) -> bool:
    return Path(out).suffix.casefold() in (".html", ".htm")


def check_out(out: Location | None, *, daily: bool, force: bool) -> None:
    """Refuse a wrong `out` before anything is read."""
    if out is None:
        return
    if not is_page(out):
        return check_table_target(out, force=force)
    from luteal.report.personal_file import check_page_target

    require(not daily, "--daily gives a table; leave it out for a page, or end --out in .csv")
    check_page_target(Path(out), force=force)


def pick(cohort: Cohort, user: str | None) -> Cohort:
    if user is None:
        return cohort
    chosen = cohort.select([str(user)])
    require(len(chosen) == 1, f"nobody here has the id {user!r}; luteal cycles lists the ids")
    return cohort if len(cohort) == 1 else chosen


def draw_page(
    cohort: Cohort, model: "EventModel", *, today: "Today", out: Location, force: bool
) -> "Page":
    require(
        len(cohort) == 1,
        f"a page is for one person, and this source has {len(cohort):,}; pick one with --user ID",
    )
    require(has_headline(cohort), "a page needs real dates, and this source has none; write a .csv")
    from luteal.personal.page import page
    from luteal.report.personal import personal_page
    from luteal.report.personal_file import save_page

    content = page(cohort, model, today)
    save_page(personal_page(content), Path(out), force=force)
    return content


def has_headline(cohort: Cohort) -> bool:
    return len(cohort) == 1 and bool(cohort.users["dates_known"].all())


@checked
def embed(
    source: Source, model: "Location | EventModel | None" = None, *, today: "Today" = None
) -> pd.DataFrame:
    """A vector per person, from what she had logged by `today`: `user_id, e0, e1, ...`."""
    from luteal.forecasting.embedding import embedding_tables

    cohort = read(source)
    return pd.concat(embedding_tables(load(model), cohort, today), ignore_index=True)
