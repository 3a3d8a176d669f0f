"""Arguments and options that several commands take, and how a table comes out."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import luteal
from luteal.errors import require

if TYPE_CHECKING:
    import pandas as pd

    from luteal.cohort import Cohort

Sources = Annotated[
    list[Path],
    Argument(metavar="SOURCE...", help="A cohort folder, or files and folders that import reads."),
]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model folder, or starter.")]
ModelOption = Annotated[
    Path | None, Option("--model", metavar="MODEL", help="By default, the starter.")
]
Today = Annotated[
    str | None,
    Option(metavar="DATE|last", help="Ignore later entries; last is each person's last day."),
]
CohortOut = Annotated[Path, Option(metavar="COHORT", help="The cohort folder to write.")]
FolderOut = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
ModelOut = Annotated[Path, Option(metavar="MODEL", help="The model folder to write.")]
TableOut = Annotated[
    Path | None, Option(help="Write a .csv, .parquet or .json file instead of printing.")
]
Force = Annotated[bool, Option("--force", help="Replace an earlier output of the same kind.")]
Seed = Annotated[int, Option(min=0, help="The same seed repeats a run.")]
Device = Annotated[
    Literal["cpu", "cuda"] | None, Option(help="By default, cuda where there is a GPU.")
]
Columns = Annotated[
    str | None, Option(metavar="OURS=THEIRS,...", help="The headers that your tables use.")
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read a date such as 01/02/24.")
]
Reference = Annotated[
    Path | None, Option(metavar="FILE", help="Ovulation dates or LH tests; never a model's input.")
]
OtherPeople = Annotated[
    bool, Option("--other-people", help="Vouch that none of these people trained the model.")
]

Parent = Annotated[
    Path | None, Option("--from", metavar="MODEL", help="Adapt this model to the cohort.")
]
Targets = Annotated[
    Literal["labels", "truth"], Option(help="The labeller's days, or the simulator's.")
]
Minutes = Annotated[float | None, Option(help="A time budget.")]
Epochs = Annotated[int | None, Option(help="At most this many passes over the data.")]
Fold = Annotated[int, Option(help="0 to 3; each holds out other people.")]


def read_sources(
    sources: list[Path], columns: str | None, date_order: DateOrder, **options: Any
) -> "Cohort":
    return luteal.read(sources, columns=_parse_columns(columns), date_order=date_order, **options)


def read_reference(path: Path | None, date_order: DateOrder) -> "pd.DataFrame | None":
    from luteal.io import reference

    return None if path is None else reference.read_reference(path, date_order=date_order)


def _parse_columns(text: str | None) -> dict[str, str] | None:
    if text is None:
        return None
    pairs = [[name.strip() for name in pair.split("=", 1)] for pair in text.split(",")]
    require(
        all(len(pair) == 2 and all(pair) for pair in pairs),
        "--columns takes ours=theirs pairs, such as user_id=subject,date=day",
    )
    return dict(map(tuple, pairs))  # type: ignore[arg-type]


def emit(tables: "Iterable[pd.DataFrame]", out: Path | None, *, private: bool, force: bool) -> None:
    """Write a table to `out`, or print it as CSV."""
    from luteal.io import write_csv, write_table

    if out is None:
        write_csv(tables, sys.stdout)
    else:
        write_table(tables, out, private=private, force=force)
