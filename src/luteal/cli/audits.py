"""The command that judges a synthetic cohort."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer, echo

import luteal
from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    Force,
    ModelFolder,
    Seed,
    Sources,
    read_sources,
)
from luteal.output import REPORT

EXIT_CODES = {"pass": 0, "fail": 3, "inconclusive": 4}
MOST_REASONS = 4

app = Typer()


@app.command()
def audit(
    model: ModelFolder,
    sources: Sources,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html and audit.json.")],
    synthetic: Annotated[
        Path | None,
        Option(metavar="COHORT", help="The very cohort to be shared. By default one is generated."),
    ] = None,
    heat_map: Annotated[
        bool,
        Option("--heat-map", help="Show real people's logged days; the report is then private."),
    ] = False,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Judge privacy and fidelity. Exits 3 if privacy fails, and 4 if it is inconclusive."""

    result = luteal.audit(
        luteal.load(model, device=device),
        read_sources(sources, columns, date_order),
        synthetic=synthetic,
        out=out,
        heat_map=heat_map,
        seed=seed,
        force=force,
    )
    echo(f"{describe_audit(result)}\nWrote {out / REPORT}")
    raise Exit(EXIT_CODES[result["privacy"]["verdict"]])


def describe_audit(result: dict[str, Any]) -> str:
    """The verdict and its reasons, in a few lines."""
    from luteal.report.audit import fidelity_in_words

    privacy = result["privacy"]
    parts = ", ".join(f"the {name}: {privacy[name]['verdict']}" for name in ("cohort", "weights"))
    reasons = privacy["reasons"][:MOST_REASONS]
    if more := len(privacy["reasons"]) - len(reasons):
        reasons.append(f"The report gives {more} more.")
    lines = [f"Privacy: {privacy['verdict']} (sharing {parts})", *(f"  {r}" for r in reasons)]
    headline, misses = fidelity_in_words(result["fidelity"])
    return "\n".join([*lines, f"Fidelity: {headline}", *(f"  {miss}" for miss in misses)])
