"""The command that writes for other tools."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    Force,
    Sources,
)

app = Typer()


@app.command()
def export(
    sources: Sources,
    out: Annotated[Path, Option(help="The folder to write.")],
    format: Annotated[Literal["csv", "meds"], Option()] = "csv",
    force: Force = False,
) -> None:
    """Write a cohort as CSV tables or as a MEDS dataset."""
    luteal.export(sources, out, format=format, force=force)
    echo(f"Wrote {out}")
