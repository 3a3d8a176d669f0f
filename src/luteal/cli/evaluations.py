"""Commands that measure a model, and give its view of people to other tools."""

from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    FolderOut,
    Force,
    ModelFolder,
    ModelOption,
    OtherPeople,
    Seed,
    Sources,
    TableOut,
    Today,
    emit,
    read_sources,
)
from luteal.output import REPORT

app = Typer()


@app.command()
def evaluate(
    model: ModelFolder,
    sources: Sources,
    out: FolderOut,
    full: Annotated[
        bool, Option("--full", help="Every strategy in every sweep, on more people. Slow.")
    ] = False,
    min_cycles: Annotated[
        int, Option(min=0, help="Backtest the cycles that follow at least this many.")
    ] = 3,
    other_people: OtherPeople = False,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Score a model on six tasks and a next-period backtest, beside baselines."""
    luteal.evaluate(
        luteal.load(model, device=device),
        read_sources(sources, columns, date_order),
        full=full,
        min_cycles=min_cycles,
        other_people=other_people,
        seed=seed,
        out=out,
        force=force,
    )
    echo(f"Wrote the evaluation; open {out / REPORT}")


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
    from luteal.forecasting.embedding import embedding_tables

    cohort = read_sources(sources, columns, date_order)
    tables = embedding_tables(luteal.load(model, device=device), cohort, today)
    emit(tables, out, private=cohort.is_real, force=force)
