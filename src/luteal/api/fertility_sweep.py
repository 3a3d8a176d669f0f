"""The verb of `luteal.fertility` that searches over settings."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from luteal.api.fertility_labels import Reference, reference_table
from luteal.arguments import checked
from luteal.errors import require
from luteal.io import Source, read
from luteal.output import Location


@checked
def sweep(
    source: Source,
    out: Location,
    *,
    grid: Location = "quick",
    reference: Reference | None = None,
    targets: Literal["labels", "truth"] = "labels",
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Train a grid of fertility models, and choose among them on validation people alone.

    The table has a row for each run: `stage, preset, selected, validation_mse,
    validation_fertile_mse, epochs, seconds, model`, and its settings.

    Args:
        out: A folder for every run, `results.csv` and `best/PRESET`. The same call resumes a
            sweep that was killed.
        grid: "quick", "thesis" or a TOML file.
        minutes: With `epochs`, a limit on each run in place of the grid's.
        force: Start afresh, in place of an earlier sweep.
    """
    from luteal.ovulation.sweep.grid import read_grid
    from luteal.ovulation.sweep.run import sweep as run
    from luteal.training.device import choose_device

    choose_device(device)
    chosen, cohort = read_grid(grid), read(source)
    require(cohort.temperature_count, "these people have no temperatures to learn from")
    return run(
        cohort,
        replace(chosen, minutes=minutes, epochs=epochs) if minutes or epochs else chosen,
        Path(out),
        reference=reference_table(cohort, reference),
        targets=targets,
        seed=seed,
        fold=fold,
        device=device,
        force=force,
    )
