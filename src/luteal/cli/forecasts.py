"""Commands that look ahead."""

from typing import Annotated

from typer import Option, Typer

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Force,
    ModelOption,
    Seed,
    Sources,
    TableOut,
    Today,
    emit,
    parse_columns,
)

app = Typer()


@app.command()
def forecast(
    sources: Sources,
    model: ModelOption = None,
    today: Today = None,
    daily: Annotated[
        bool, Option("--daily", help="The chances of a period and of her symptoms, by day.")
    ] = False,
    out: TableOut = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Estimate each person's next period. Not medical advice or contraception."""
    from luteal.api.forecasts import forecast_in_parts

    cohort = luteal.read(sources, columns=parse_columns(columns), date_order=date_order)
    tables = forecast_in_parts(cohort, model, today=today, daily=daily, seed=seed)
    emit(tables, out, private=cohort.is_real, force=force)
