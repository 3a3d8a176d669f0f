"""The command that writes for other tools."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer, echo

import luteal
from luteal.cli.options import Force

app = Typer()


@app.command()
def export(
    sources: Annotated[
        list[Path],
        Argument(metavar="SOURCE...|MODEL", help="What import reads; for onnx, a model."),
    ],
    out: Annotated[Path, Option(help="The folder to write.")],
    format: Annotated[Literal["csv", "meds", "onnx"], Option()] = "csv",
    force: Force = False,
) -> None:
    """Write a cohort as CSV tables or a MEDS dataset, or a model as ONNX."""
    luteal.export(sources, out, format=format, force=force)
    echo(f"Wrote {out}")
