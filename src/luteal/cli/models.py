"""Commands that train a model and generate from it."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer, echo

import luteal
from luteal.cli.options import (
    CohortOut,
    Columns,
    DateOrder,
    Device,
    Epochs,
    Fold,
    Force,
    Minutes,
    ModelFolder,
    ModelOut,
    Parent,
    Seed,
    Sources,
    read_sources,
)
from luteal.errors import require

app = Typer()


@app.command()
def train(
    sources: Sources,
    out: ModelOut,
    preset: Annotated[
        Literal["tiny", "small", "paper"] | None, Option(help="Train this size from scratch.")
    ] = None,
    parent: Parent = None,
    minutes: Minutes = None,
    epochs: Epochs = None,
    keep: Annotated[
        Literal["best", "last"], Option(help="Which weights: best by validation loss, or last.")
    ] = "best",
    epsilon: Annotated[
        float | None,
        Option(help="Train with differential privacy for each person; keeps the last weights."),
    ] = None,
    delta: Annotated[
        float | None, Option(help="With --epsilon.  [default: 1e-5, or 1/(10N) if smaller]")
    ] = None,
    fold: Fold = 0,
    seed: Seed = 0,
    device: Device = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    force: Force = False,
) -> None:
    """Train a model of cycles and symptoms. Run it again to resume after a kill."""
    model = luteal.train(
        read_sources(sources, columns, date_order),
        preset=preset,
        parent=parent,
        minutes=minutes,
        epochs=epochs,
        keep=keep,
        epsilon=epsilon,
        delta=delta,
        seed=seed,
        fold=fold,
        device=device,
        out=out,
        force=force,
    )
    echo(f"Wrote {model.summary()} to {out}")


@app.command()
def generate(
    model: ModelFolder,
    out: CohortOut,
    users: Annotated[int | None, Option(help="How many new people.")] = None,
    age: Annotated[str | None, Option(help="Only this age, or range: 30 or 21-33.")] = None,
    birth_control: Annotated[str | None, Option(help="Only this method, or none.")] = None,
    source: Annotated[
        Path | None,
        Option("--continue", metavar="SOURCE", help="Generate these people's futures instead."),
    ] = None,
    prompt_cycles: Annotated[
        int | None, Option(help="Continue after this many cycles.  [default: 3]")
    ] = None,
    rollouts: Annotated[int | None, Option(help="Futures per person.  [default: 1]")] = None,
    top_k: Annotated[
        int | None, Option(help="Continue from the k likeliest tokens.  [default: 100]")
    ] = None,
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Generate new people, or the futures of given ones."""
    options = {"prompt_cycles": prompt_cycles, "rollouts": rollouts, "top_k": top_k}
    given = {name: value for name, value in options.items() if value is not None}
    require((users is None) != (source is None), "give one of --users N and --continue SOURCE")
    if source is None:
        require(not given, "--prompt-cycles, --rollouts and --top-k go with --continue")
        cohort = luteal.load(model, device=device).generate(
            users or 0, age=age, birth_control=birth_control, seed=seed, out=out, force=force
        )
    else:
        require(age is None and birth_control is None, "--age and --birth-control go with --users")
        cohort = luteal.load(model, device=device).continue_from(
            source, **given, seed=seed, out=out, force=force
        )
    echo(f"Wrote {cohort.summary()} to {out}")
