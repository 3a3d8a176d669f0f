"""Commands that look ahead."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Force,
    ModelOption,
    Seed,
    Sources,
    Today,
    emit,
    parse_columns,
)

CAUTION = "Not medical advice or contraception."

app = Typer()


@app.command()
def forecast(
    sources: Sources,
    model: ModelOption = None,
    today: Today = None,
    daily: Annotated[
        bool, Option("--daily", help="The chances of a period and of her symptoms, by day.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(help="Draw one person's page as .html, or write .csv, .parquet or .json."),
    ] = None,
    user: Annotated[str | None, Option(metavar="ID", help="Only this person.")] = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Estimate each person's next period. Not medical advice or contraception."""
    from luteal.api import forecasts

    forecasts.check_out(out, daily=daily, force=force)
    everyone = luteal.read(sources, columns=parse_columns(columns), date_order=date_order)
    cohort = forecasts.pick(everyone, user)
    if out is not None and forecasts.is_page(out):
        headline = forecasts.draw_page(cohort, model, today=today, out=out, force=force)
        echo(f"{headline}\n{CAUTION} Your page is at {out}")
    elif out is None and not daily and sys.stdout.isatty() and forecasts.has_headline(cohort):
        headline = forecasts.headline_of(cohort, model, today=today)
        echo(f"{headline}\n{CAUTION} For a page with more, add --out me.html")
    else:
        tables = forecasts.forecast_in_parts(cohort, model, today=today, daily=daily, seed=seed)
        emit(tables, out, private=cohort.is_real, force=force)
