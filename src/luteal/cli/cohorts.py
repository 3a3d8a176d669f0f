"""Commands that read cohorts and list their cycles."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer, echo

from luteal.cli.options import (
    CohortOut,
    Columns,
    DateOrder,
    Force,
    Sources,
    TableOut,
    emit,
    read_sources,
)

app = Typer()


@app.command("import")
def import_(
    sources: Sources,
    out: CohortOut,
    columns: Columns = None,
    date_order: DateOrder = None,
    user_from: Annotated[
        Literal["folder", "filename"] | None,
        Option(help="What names the owner of a file that has no ids."),
    ] = None,
    drop_users: Annotated[
        Path | None, Option(metavar="FILE", help="Ids to leave out, one to a line.")
    ] = None,
    force: Force = False,
) -> None:
    """Read tables and apps' exports into a cohort folder."""
    from luteal.io import describe_import

    cohort = read_sources(
        sources,
        columns,
        date_order,
        user_from=user_from,
        drop_users=drop_users,
        out=out,
        force=force,
    )
    echo("\n".join([*describe_import(cohort), f"Wrote {cohort.summary()} to {out}"]))


@app.command()
def cycles(
    sources: Sources,
    daily: Annotated[bool, Option("--daily", help="Each day's cycle day and phase.")] = False,
    out: TableOut = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """List everyone's cycles."""
    from luteal.api.cohorts import cycles_in_parts

    cohort = read_sources(sources, columns, date_order)
    emit(cycles_in_parts(cohort, daily=daily), out, private=cohort.is_real, force=force)
