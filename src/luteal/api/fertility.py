"""The verbs of `luteal.fertility` that open, train and run models."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import pandas as pd

from luteal.api.fertility_labels import Reference, reference_table, warn_of_unused
from luteal.arguments import checked
from luteal.cohort import Cohort
from luteal.cohort.split import SMALL_COHORT, SMALL_COHORT_ADVICE
from luteal.errors import require
from luteal.io import Source, read
from luteal.output import Location
from luteal.ovulation.cleaning import filter_counts
from luteal.ovulation.groups import in_groups
from luteal.ovulation.predictions import MOST_DAYS_AHEAD, prediction_table
from luteal.ovulation.presets import settings_for
from luteal.portable.runtime import ONNX_FORMAT
from luteal.progress import counting, log
from luteal.training.model_folder import locate

if TYPE_CHECKING:
    from luteal.forecasting.tables import Today
    from luteal.ovulation.model import FertilityModel

ADAPTABLE = {"curve", "learning_rate", "batch_size"}


@checked
def load(
    model: "Location | FertilityModel | None" = None, *, device: str | None = None
) -> "FertilityModel":
    """Open a fertility model's folder; or, given None or "starter", the one that Luteal has.

    A folder from `export` opens without PyTorch, and can only predict.
    """
    if not isinstance(model, str | PathLike | None):
        require(
            hasattr(type(model), "cautious_threshold"),
            f"this is a {type(model).__name__}; give a model of fertility, "
            "from luteal.fertility.train",
        )
        return model
    if ONNX_FORMAT.holds(folder := locate(model, "fertility")):
        from luteal.portable.model import ExportedModel

        return cast("FertilityModel", ExportedModel.load(folder))
    from luteal.ovulation.model import STARTER, FertilityModel

    if folder == STARTER:
        return FertilityModel.starter(device)
    return FertilityModel.load(folder, device=device)


@checked
def predict(
    source: Source,
    model: "Location | FertilityModel | None" = None,
    *,
    ahead: int = 0,
    today: "Today" = "last",
) -> pd.DataFrame:
    """Each day as of 09:00: `user_id, date, status, fertility, p_fertile, ovulation_over`.

    Days run from her first period to her last entry, or to `today`, and then `ahead` more.
    Without a model, the starter estimates. None of this is medical advice or contraception.
    """
    parts = predict_in_parts(read(source), load(model), ahead=ahead, today=today)
    return pd.concat(parts, ignore_index=True)


def predict_in_parts(
    cohort: Cohort, model: "FertilityModel", *, ahead: int, today: "Today"
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.tables import parse_today

    require(ahead in range(MOST_DAYS_AHEAD + 1), f"ahead is {ahead}; give 0 to {MOST_DAYS_AHEAD}")
    day, counts = parse_today(today), Counter[str]()
    with counting("Estimating", len(cohort)) as count:
        for shard in in_groups(cohort.shards(), ahead):
            counts.update(filter_counts(shard))
            yield prediction_table(model.estimate, shard, today=day, ahead=ahead)
            count(len(shard))
    warn_of_unused(counts)


@checked
def train(
    source: Source,
    *,
    preset: str | None = None,
    parent: "Location | FertilityModel | None" = None,
    reference: Reference | None = None,
    targets: Literal["labels", "truth"] = "labels",
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    fold: int = 0,
    device: str | None = None,
    out: Location | None = None,
    force: bool = False,
    **settings: Any,
) -> "FertilityModel":
    """Train a fertility model on 60% of the people; 10% validate and 30% are never seen.

    Args:
        preset: "default", "lstm", "transformer", "conv-lstm" or "conv-transformer", trained from
            scratch. Without one, the starter is adapted.
        parent: Another model to adapt.
        reference: Ovulation dates or LH tests. They calibrate the labels, and are never an input.
        targets: Learn the labeller's ovulation days, or simulated people's true ones.
        minutes: A budget for the training steps, after the data is prepared.
        out: A model folder to write. The same call then resumes a run that was killed.
        settings: Any of the preset's, such as `width=64` or `curve="wilcox-clinical"`.
    """
    require(not (preset and parent), "a preset trains from scratch; give it or --from, not both")
    require(
        preset or set(settings) <= ADAPTABLE,
        "an adapted model keeps its shape; give --preset to change that",
    )
    from luteal.ovulation.train import train as run

    start = None if preset else load(parent, device=device)
    inherited = asdict(start.network.settings) if start else {"preset": preset}
    chosen, cohort = settings_for(**inherited | settings), read(source)
    if len(cohort) < SMALL_COHORT:
        log.info(SMALL_COHORT_ADVICE)
    return run(
        cohort,
        chosen,
        parent=start,
        reference=reference_table(cohort, reference),
        targets=targets,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        fold=fold,
        device=device,
        out=None if out is None else Path(out),
        force=force,
    )
