"""Commands that look ahead."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    Force,
    ModelOption,
    Seed,
    Sources,
    Today,
    emit,
    read_sources,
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
    device: Device = None,
    force: Force = False,
) -> None:
    """Estimate each person's next period. Not medical advice or contraception."""
    from luteal.api import forecasts

    forecasts.check_out(out, daily=daily, force=force)
    cohort = forecasts.pick(read_sources(sources, columns, date_order), user)
    loaded = luteal.load(model, device=device)
    if out is not None and forecasts.is_page(out):
        page = forecasts.draw_page(cohort, loaded, today=today, out=out, force=force)
        echo(f"{page.headline}\n{CAUTION} Your page is at {out}")
    elif out is None and not daily and sys.stdout.isatty() and forecasts.has_headline(cohort):
        from luteal.personal.headline import headline
        from luteal.personal.person import Person

        echo(headline(Person.of(cohort, loaded, today)))
        echo(f"{CAUTION} For a page with more, add --out me.html")
    else:
        from luteal.forecasting.tables import forecast_tables

        tables = forecast_tables(loaded, cohort, today, daily=daily, seed=seed)
        emit(tables, out, private=cohort.is_real, force=force)
