"""The command that scores the labeller and fertility models."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    FolderOut,
    Force,
    OtherPeople,
    Reference,
    Seed,
    Sources,
    read_reference,
    read_sources,
)
from luteal.output import REPORT

app = Typer()


@app.command()
def evaluate(
    sources: Sources,
    out: FolderOut,
    models: Annotated[
        list[Path] | None,
        Option("--model", metavar="MODEL", help="By default, the starter. Repeat it to compare."),
    ] = None,
    reference: Reference = None,
    fold: Annotated[
        int | None, Option(help="0 to 3; by default, the one that the models were trained with.")
    ] = None,
    other_people: OtherPeople = False,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Score ovulation labels and daily estimates beside baselines, and write a report."""
    from luteal.api.fertility_evaluation import evaluate as run
    from luteal.errors import require

    named = [path for path in sources if _is_model(path)]
    sources = [path for path in sources if path not in named]
    require(sources, "only models were given; add the people to score them on")
    run(
        read_sources(sources, columns, date_order),
        [*named, *(models or [])] or None,
        reference=read_reference(reference, date_order),
        fold=fold,
        other_people=other_people,
        seed=seed,
        device=device,
        out=out,
        force=force,
    )
    echo(f"Wrote the evaluation; open {out / REPORT}")


def _is_model(path: Path) -> bool:
    from luteal.training.model_folder import WEIGHTS, locate

    return (locate(path, "fertility") / WEIGHTS).is_file()
