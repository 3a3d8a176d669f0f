"""The command that scores the labeller and fertility models."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import Columns, DateOrder, Device, Force, Seed, Sources, parse_columns

app = Typer()


@app.command()
def evaluate(
    sources: Sources,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    models: Annotated[
        list[Path] | None,
        Option("--model", metavar="MODEL", help="By default, the starter. Repeat it to compare."),
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="FILE", help="Ovulation dates or LH tests to score against.")
    ] = None,
    fold: Annotated[
        int | None, Option(help="0 to 3; by default, the one that the models were trained with.")
    ] = None,
    other_people: Annotated[
        bool, Option("--other-people", help="Vouch that none of these people trained the models.")
    ] = False,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Score ovulation labels and daily estimates beside baselines, and write a report."""
    from luteal.api.fertility_evaluation import evaluate as run
    from luteal.errors import require
    from luteal.io.reference import read_reference

    named = [path for path in sources if _is_model(path)]
    sources = [path for path in sources if path not in named]
    require(sources, "only models were given; add the people to score them on")
    run(
        luteal.read(sources, columns=parse_columns(columns), date_order=date_order),
        [*named, *(models or [])] or None,
        reference=None if reference is None else read_reference(reference, date_order=date_order),
        fold=fold,
        other_people=other_people,
        seed=seed,
        device=device,
        out=out,
        force=force,
    )
    echo(f"Wrote the evaluation; open {out / 'report.html'}")


def _is_model(path: Path) -> bool:
    from luteal.training.model_folder import WEIGHTS

    if path.exists():
        return (path / WEIGHTS).is_file()
    return str(path) in ("starter", "fertility-starter")
