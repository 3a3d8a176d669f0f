"""Commands that date ovulation and estimate the fertile window."""

from typing import Annotated, Any, Literal

from typer import Option, Typer, echo

import luteal
from luteal.cli import fertility_evaluation, fertility_sweep
from luteal.cli.options import (
    Columns,
    DateOrder,
    Device,
    Epochs,
    Fold,
    Force,
    Minutes,
    ModelOption,
    ModelOut,
    Parent,
    Reference,
    Seed,
    Sources,
    TableOut,
    Targets,
    emit,
    read_reference,
    read_sources,
)

app = Typer(
    help="Ovulation and the fertile window, from temperatures. Not contraception.",
    no_args_is_help=True,
)


@app.command()
def label(
    sources: Sources,
    reference: Reference = None,
    out: TableOut = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Say of each cycle whether temperature rose, and when she ovulated."""
    from luteal.api.fertility_labels import (
        calibrated,
        describe_label_scores,
        label_in_parts,
        reference_table,
    )

    cohort = read_sources(sources, columns, date_order)
    dated = reference_table(cohort, reference, date_order)
    calibration = calibrated(cohort, dated)
    emit(label_in_parts(cohort, calibration), out, private=cohort.is_real, force=force)
    if dated is not None:
        echo(describe_label_scores(cohort, dated, calibration), err=True)


@app.command()
def predict(
    sources: Sources,
    model: ModelOption = None,
    ahead: Annotated[int, Option(metavar="N", help="Add this many coming days.")] = 0,
    today: Annotated[
        str, Option(metavar="DATE|last", help="End on this day, and ignore later entries.")
    ] = "last",
    out: TableOut = None,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Estimate fertility on each day, from what was known by 09:00. Not contraception."""
    from luteal.api.fertility import load, predict_in_parts

    cohort = read_sources(sources, columns, date_order)
    tables = predict_in_parts(cohort, load(model, device=device), ahead=ahead, today=today)
    emit(tables, out, private=cohort.is_real, force=force)


@app.command()
def train(
    sources: Sources,
    out: ModelOut,
    preset: Annotated[
        Literal["default", "lstm", "transformer", "conv-lstm", "conv-transformer"] | None,
        Option(help="Train this from scratch. Without it, the starter is adapted."),
    ] = None,
    parent: Parent = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change one of the preset's settings."),
    ] = None,
    curve: Annotated[
        Literal["wilcox-conception", "wilcox-clinical"] | None,
        Option(help="What fertility is the chance of.  [default: wilcox-conception]"),
    ] = None,
    reference: Reference = None,
    targets: Targets = "labels",
    minutes: Minutes = None,
    epochs: Epochs = None,
    fold: Fold = 0,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Train a fertility model. Run it again to resume after a kill."""
    settings = _settings(changes or []) | ({"curve": curve} if curve else {})
    model = luteal.fertility.train(
        read_sources(sources, columns, date_order),
        preset=preset,
        parent=parent,
        reference=read_reference(reference, date_order),
        targets=targets,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        fold=fold,
        device=device,
        out=out,
        force=force,
        **settings,
    )
    echo(f"Wrote {model.summary()} to {out}")


app.add_typer(fertility_sweep.app)
app.add_typer(fertility_evaluation.app)


def _settings(changes: list[str]) -> dict[str, Any]:
    """Values are JSON where they parse as that, and text otherwise."""
    import json
    from inspect import signature

    from luteal.errors import require

    arguments, settings = signature(luteal.fertility.train).parameters, {}
    for change in changes:
        name, equals, value = (part.strip() for part in change.partition("="))
        require(name and equals, f"--set takes NAME=VALUE, such as width=64, and not {change!r}")
        require(name not in arguments, f"{name} is not a setting; use the option --{name}")
        try:
            settings[name] = json.loads(value)
        except ValueError:
            settings[name] = value
    return settings
