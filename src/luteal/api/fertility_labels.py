"""The verb of `luteal.fertility` that dates ovulations afterwards."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

import pandas as pd

from luteal.arguments import checked
from luteal.cohort import Cohort
from luteal.errors import require
from luteal.io import Source, read
from luteal.io.date_order import DateOrder
from luteal.io.owners import ME
from luteal.output import Location
from luteal.ovulation.cleaning import UNUSED, filter_counts
from luteal.ovulation.labeller import UNCALIBRATED, Calibration, label_table
from luteal.progress import counting, log

Reference: TypeAlias = Location | pd.DataFrame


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
    with counting("Labelling", len(cohort)) as count:
        for shard in cohort.shards():
            counts.update(filter_counts(shard))
            yield label_table(shard, calibration)
            count(len(shard))
    log.info("%s", "\n".join(f"{name.capitalize()}: {n:,}" for name, n in counts.items() if n))
    if not counts["cycles"]:
        log.warning("No period is logged, so there is no cycle to label; add a log of periods.")
    elif not counts["readings"]:
        log.warning("With no temperatures, every cycle is unknown.")
    warn_of_unused(counts)


def warn_of_unused(counts: Counter[str]) -> None:
    for reason, remedy in UNUSED.items():
        if counts[reason] > counts["readings"] / 4:
            share = counts[reason] / counts["readings"]
            log.warning("Not used: %s (%.0f%% of all); %s.", reason, 100 * share, remedy)


def reference_table(
    cohort: Cohort, reference: Reference | None, date_order: DateOrder | None = None
) -> pd.DataFrame | None:
    """`user_id, ovulation`."""
    if reference is None:
        return None
    from luteal.io.reference import read_reference

    table = read_reference(reference, date_order=date_order)
    if len(cohort) == 1 and (table["user_id"] == ME).all():
        table = table.assign(user_id=cohort.users["user_id"][0])
    require(
        table["user_id"].isin(cohort.users["user_id"]).any(),
        "the reference dates no ovulation of these people; check its user_id column",
    )
    return table


def calibrated(cohort: Cohort, reference: pd.DataFrame | None) -> Calibration:
    if reference is None:
        return UNCALIBRATED
    from luteal.ovulation.reference import calibrate

    calibration, cycles = calibrate(cohort, reference)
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
