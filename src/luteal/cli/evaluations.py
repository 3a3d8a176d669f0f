"""Commands that measure a model, and give its view of people to other tools."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    Force,
    ModelFolder,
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
def evaluate(
    model: ModelFolder,
    sources: Sources,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    full: Annotated[
        bool, Option("--full", help="Every strategy in every sweep, on more people. Slow.")
    ] = False,
    min_cycles: Annotated[
        int, Option(min=0, help="Backtest the cycles that follow at least this many.")
    ] = 3,
    other_people: Annotated[
        bool, Option("--other-people", help="Vouch that none of these people trained the model.")
    ] = False,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Score a model on six tasks and a next-period backtest, beside baselines."""
    luteal.evaluate(
        luteal.load(model, device=device),
        luteal.read(sources, columns=parse_columns(columns), date_order=date_order),
        full=full,
        min_cycles=min_cycles,
        other_people=other_people,
        seed=seed,
        out=out,
        force=force,
    )
    echo(f"Wrote the evaluation; open {out / 'report.html'}")


@app.command()
def embed(
    sources: Sources,
    model: ModelOption = None,
    today: Today = None,
    out: TableOut = None,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Give each person a vector that sums up her log. It is as private as the log."""
    from luteal.api.forecasts import embed_in_parts

    cohort = luteal.read(sources, columns=parse_columns(columns), date_order=date_order)
    tables = embed_in_parts(cohort, luteal.load(model, device=device), today=today)
    emit(tables, out, private=cohort.is_real, force=force)
