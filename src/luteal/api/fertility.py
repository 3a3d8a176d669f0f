"""The verbs of `luteal.fertility` that label, train and predict."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from luteal.api.checks import checked
from luteal.cohort import Cohort
from luteal.errors import require
from luteal.io import Source, read
from luteal.output import Location
from luteal.ovulation.cleaning import UNUSED, filter_counts
from luteal.ovulation.groups import in_groups
from luteal.ovulation.labeller import UNCALIBRATED, Calibration, label_table
from luteal.ovulation.predictions import MOST_DAYS_AHEAD, Estimator, prediction_table
from luteal.ovulation.presets import settings_for
from luteal.portable.runtime import EXPORT_FORMAT
from luteal.progress import log, progress
from luteal.stats.split import FOLDS, SMALL_COHORT, TRAIN

if TYPE_CHECKING:
    from luteal.forecasting.tables import Today
    from luteal.io.dates import DateOrder
    from luteal.ovulation.model import FertilityModel

Reference: TypeAlias = Location | pd.DataFrame
ADAPTABLE = {"curve", "learning_rate", "batch_size"}


@checked
def load(
    model: "Location | FertilityModel | None" = None, *, device: str | None = None
) -> "FertilityModel":
    """Open a fertility model's folder; or, given None or "starter", the one that Luteal has."""
    from luteal.ovulation.model import FertilityModel

    if isinstance(model, FertilityModel):
        return model
    require(
        model is None or isinstance(model, str | PathLike),
        f"this is a {type(model).__name__}; give a model of fertility, from luteal.fertility.train",
    )
    if model is None or (
        str(model) in ("starter", "fertility-starter") and not Path(model).exists()
    ):
        return FertilityModel.starter(device)
    return FertilityModel.load(model, device=device)


@checked
def label(source: Source, *, reference: Reference | None = None) -> pd.DataFrame:
    """Each cycle, afterwards: `user_id, start, status, ovulation, ovulation_low, ovulation_high`.

    `status` is biphasic, monophasic or unknown, and the interval is a 90% one. `reference` holds
    ovulation dates or LH tests, which calibrate the labeller on the training people.
    """
    cohort = read(source)
    parts = label_in_parts(cohort, calibrated(cohort, reference_table(cohort, reference)))
    return pd.concat(parts, ignore_index=True)


def label_in_parts(cohort: Cohort, calibration: Calibration) -> Iterator[pd.DataFrame]:
    counts: Counter[str] = Counter()
    done = 0
    with progress("Labelling") as report:
        for shard in cohort.shards():
            counts.update(filter_counts(shard))
            yield label_table(shard, calibration)
            done += len(shard)
            report(done / max(len(cohort), 1), "")
    log.info("%s", "\n".join(f"{name.capitalize()}: {n:,}" for name, n in counts.items() if n))
    if not counts["cycles"]:
        log.warning("No period is logged, so there is no cycle to label; add a log of periods.")
    elif not counts["readings"]:
        log.warning("With no temperatures, every cycle is unknown.")
    _warn_of_unused(counts)


def _warn_of_unused(counts: Counter[str]) -> None:
    for reason, remedy in UNUSED.items():
        if counts[reason] > counts["readings"] / 4:
            share = counts[reason] / counts["readings"]
            log.warning("Not used: %s (%.0f%% of all); %s.", reason, 100 * share, remedy)


def reference_table(
    cohort: Cohort, reference: Reference | None, date_order: "DateOrder | None" = None
) -> pd.DataFrame | None:
    """`user_id, ovulation`."""
    if reference is None:
        return None
    from luteal.io.reference import read_reference

    table = read_reference(reference, date_order=date_order)
    if len(cohort) == 1 and (table["user_id"] == "me").all():
        table = table.assign(user_id=cohort.users["user_id"][0])
    require(
        table["user_id"].isin(cohort.users["user_id"]).any(),
        "the reference dates no ovulation of these people; check its user_id column",
    )
    return table


def calibrated(cohort: Cohort, reference: pd.DataFrame | None) -> Calibration:
    if reference is None:
        return UNCALIBRATED
    from luteal.events.corpus import people_in
    from luteal.ovulation.reference import calibrate

    calibration, cycles = calibrate(people_in(cohort, TRAIN, 0), reference)
    if cycles:
        log.info(
            "Calibrated on %d training cycles: labels move %+.1f days.", cycles, calibration.shift
        )
    else:
        log.warning("Not calibrated: no training person's label is within a week of a reference.")
    return calibration


def describe_label_scores(cohort: Cohort, reference: pd.DataFrame, calibration: Calibration) -> str:
    from luteal.evaluation.fertility.labels import score_labels

    scores = score_labels(cohort, reference, calibration)
    if scores.empty or (scores := scores[scores["against"] == "reference"]).empty:
        return "No test person has a reference date, so the labels are not scored."
    columns = ["among", "method", "within_2_days", "mae"]
    return "Against the reference, on test people:\n" + scores[columns].round(3).to_string(
        index=False
    )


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
    parts = predict_in_parts(read(source), model, ahead=ahead, today=today)
    return pd.concat(parts, ignore_index=True)


def predict_in_parts(
    cohort: Cohort, model: "Location | FertilityModel | None", *, ahead: int, today: "Today"
) -> Iterator[pd.DataFrame]:
    from luteal.forecasting.tables import parse_today

    require(ahead in range(MOST_DAYS_AHEAD + 1), f"ahead is {ahead}; give 0 to {MOST_DAYS_AHEAD}")
    day, estimate, done = parse_today(today), _estimator(model), 0
    counts: Counter[str] = Counter()
    with progress("Estimating") as report:
        for shard in in_groups(cohort.shards(), ahead):
            counts.update(filter_counts(shard))
            yield prediction_table(estimate, shard, today=day, ahead=ahead)
            done += len(shard)
            report(done / len(cohort), "")
    _warn_of_unused(counts)


def _estimator(model: "Location | FertilityModel | None") -> Estimator:
    if isinstance(model, str | PathLike) and EXPORT_FORMAT.holds(Path(model)):
        from luteal.portable.model import ExportedModel

        return ExportedModel.load(Path(model)).estimate
    return load(model).network.estimate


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
    require(minutes is None or 0 < minutes < 1e7, f"minutes is {minutes}; give a number above 0")
    require(epochs is None or epochs > 0, f"epochs is {epochs}; give 1 or more")
    require(targets in ("labels", "truth"), f"targets is {targets!r}; use labels or truth")
    require(fold in range(FOLDS), f"fold is {fold}; give 0 to {FOLDS - 1}")
    require(seed >= 0, f"seed is {seed}; give 0 or more")
    require(
        preset or set(settings) <= ADAPTABLE,
        "an adapted model keeps its shape; give --preset to change that",
    )
    from luteal.ovulation.train import train as run

    start = None if preset else load(parent, device=device)
    inherited = asdict(start.network.settings) if start else {"preset": preset}
    chosen, cohort = settings_for(**inherited | settings), read(source)
    if len(cohort) < SMALL_COHORT:
        log.info("This cohort is small: one split says little, so compare --fold 0 to 3.")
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
