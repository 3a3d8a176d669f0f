"""The command that searches over a fertility model's settings."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    Fold,
    Force,
    Reference,
    Seed,
    Sources,
    Targets,
    read_reference,
    read_sources,
)

app = Typer()


@app.command()
def sweep(
    sources: Sources,
    out: Annotated[Path, Option(metavar="DIR", help="For the runs, results and best models.")],
    grid: Annotated[
        str, Option(metavar="quick|thesis|FILE.toml", help="The stages, and what each varies.")
    ] = "quick",
    reference: Reference = None,
    targets: Targets = "labels",
    minutes: Annotated[float | None, Option(help="For each run, not the grid's limit.")] = None,
    epochs: Annotated[int | None, Option(help="For each run, not the grid's limit.")] = None,
    fold: Fold = 0,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Train a grid of fertility models and keep the best. Run it again to resume after a kill."""
    from luteal.api.fertility_sweep import sweep as run

    table = run(
        read_sources(sources, columns, date_order),
        out,
        grid=grid,
        reference=read_reference(reference, date_order),
        targets=targets,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        fold=fold,
        device=device,
        force=force,
    )
    for best in table[table["selected"]].groupby("preset", sort=False).tail(1).itertuples():
        echo(
            f"{out / 'best' / best.preset}: validation MSE {best.validation_mse:.5f}, "
            f"and {best.validation_fertile_mse:.5f} on fertile days"
        )
    echo(f"Wrote {table['model'].nunique()} runs to {out}; results.csv compares them")
