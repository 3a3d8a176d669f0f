"""The command that makes simulated people."""

from typing import Annotated, Literal

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import CohortOut, Force, Seed

app = Typer()


@app.command()
def simulate(
    users: Annotated[int, Option(help="How many people.")],
    out: CohortOut,
    prior: Annotated[
        Literal["tracker", "wide", "shifted"],
        Option(help="People like a tracker's users, far more varied ones, or different ones."),
    ] = "tracker",
    sensor: Annotated[
        Literal["core", "basal", "skin", "deviation", "mixed"] | None,
        Option(help="They also take their temperature, with this."),
    ] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Simulate a cohort, with its hidden truth."""
    cohort = luteal.simulate(users, prior=prior, sensor=sensor, seed=seed, out=out, force=force)
    echo(f"Wrote {cohort.summary()} to {out}")
