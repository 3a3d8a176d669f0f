"""The whole evaluation of fertility models on a cohort, and its folder."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from luteal.cohort import Cohort
from luteal.cohort.split import SMALL_COHORT, SMALL_COHORT_ADVICE, TEST, TRAIN, VALIDATION
from luteal.errors import require
from luteal.evaluation.fertility.daily import SMALLEST_GROUP, DailyScores
from luteal.evaluation.fertility.groups import Extremes, extremes, groups_of_days, ovulation_spread
from luteal.evaluation.fertility.labels import LabelScores
from luteal.evaluation.fertility.rivals import Rivals
from luteal.evaluation.fertility.sums import Sums, stacked
from luteal.evaluation.fertility.use_cases import UseCases
from luteal.evaluation.fertility.yardsticks import Labelled, ids_in, labelled
from luteal.evaluation.fertility.years import Years, find_years, sampled
from luteal.evaluation.tables import write_tables
from luteal.evaluation.unseen import unseen_people
from luteal.output import REPORT, FolderFormat
from luteal.ovulation.cleaning import filter_counts
from luteal.ovulation.curves import Estimates, given_ovulation
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.reference import calibrate
from luteal.progress import counting, log
from luteal.stats.sampling import at_most

DAILY_TABLES = ("errors", "errors_by_group", "reliability", "calibration", "flags")
TABLES = ("labels", "filters", *DAILY_TABLES, "avoiding", "conceiving")
EVALUATION_FORMAT = FolderFormat(
    kind="fertility evaluation",
    manifest="evaluation.json",
    version=1,
    contents=(REPORT, *(f"{name}.csv" for name in TABLES)),
)
MOST_FITTING_PEOPLE = {TRAIN: 500, VALIDATION: 2_000}


@dataclass(frozen=True, repr=False)
class FertilityEvaluation:
    """Summaries only: no table has a person's id or row. What was skipped is an empty table."""

    about: dict[str, Any]
    notes: list[str]
    """What was skipped or cut down, and why."""
    labels: pd.DataFrame
    filters: pd.DataFrame
    errors: pd.DataFrame
    errors_by_group: pd.DataFrame
    reliability: pd.DataFrame
    calibration: pd.DataFrame
    flags: pd.DataFrame
    avoiding: pd.DataFrame
    conceiving: pd.DataFrame

    def write(self, folder: Path) -> None:
        """Everything but the report, into a folder of `EVALUATION_FORMAT`."""
        records = write_tables({name: getattr(self, name) for name in TABLES}, folder, 8)
        EVALUATION_FORMAT.write_manifest(folder, {**self.about, "notes": self.notes, **records})

    def __repr__(self) -> str:
        return f"<FertilityEvaluation on {self.about['people']['scored']:,} unseen people>"


def evaluate(
    models: Mapping[str, FertilityModel],
    cohort: Cohort,
    reference: pd.DataFrame | None,
    *,
    fold: int | None,
    other_people: bool,
    seed: int,
) -> FertilityEvaluation:
    require(cohort.temperature_count, "these people have no temperatures; add a table of them")
    scored, fold = _test_people(models, cohort, fold, other_people=other_people)
    log.info("Scoring %s test people of %s.", f"{len(scored):,}", f"{len(cohort):,}")
    notes = [SMALL_COHORT_ADVICE] if len(cohort) < SMALL_COHORT else []
    calibration, paired = calibrate(cohort, reference, fold)

    def people(job: str, ids: list[str]) -> Iterator[Labelled]:
        with counting(job, len(ids)) as count:
            for some in labelled(cohort.select(ids), reference, calibration):
                yield some
                count(len(some.shard))

    fitting = {
        part: at_most(most, ids_in(cohort, part, fold), seed)
        for part, most in MOST_FITTING_PEOPLE.items()
    }
    rivals = Rivals.fit(models, people("Fitting baselines", fitting[TRAIN]))
    cautious = rivals.cautious_thresholds(people("Setting thresholds", fitting[VALIDATION]))

    labels, filters, spreads = LabelScores(len(scored), seed), Counter[str](), []
    for some in people("Scoring labels", scored):
        labels.add(some)
        filters.update(filter_counts(some.shard))
        spreads.append(ovulation_spread(some))
    regularity = extremes(spreads)
    tables = _score_days(rivals, people("Scoring days", scored), cautious, regularity, seed, notes)
    require(
        len(tables["errors"]),
        "no test person has a complete cycle whose ovulation is known; evaluate on more people, "
        "or try another --fold",
    )
    for note in notes:
        log.info("%s", note)

    about = {
        "seed": seed,
        "fold": fold,
        "curve": rivals.curve,
        "models": {name: model.summary() for name, model in models.items()},
        "people": {"origin": cohort.origin, "all": len(cohort), "scored": len(scored)}
        | {part: len(ids) for part, ids in fitting.items()},
        "regularity": {"group_size": regularity.size, "eligible": regularity.eligible},
        "smallest_group": SMALLEST_GROUP,
        "fitted": {
            "labeller": {**asdict(calibration), "cycles": paired},
            "population_day": rivals.population_day + 1,
            "calendars": {name: c.parameters._asdict() for name, c in rivals.calendars.items()},
        },
    }
    counts = pd.DataFrame(filters.items(), columns=["what", "count"])
    return FertilityEvaluation(about, notes, labels.table(), counts, **tables)


def _test_people(
    models: Mapping[str, FertilityModel], cohort: Cohort, fold: int | None, *, other_people: bool
) -> tuple[list[str], int]:
    """The fold's test people whom no model saw. The others fit the baselines and thresholds."""
    unseen = set(cohort.users["user_id"])
    for model in models.values():
        ids = unseen_people(model, cohort, other_people=other_people).user_ids
        unseen &= set(ids)
        if fold is None and len(ids) < len(cohort):
            fold = model.training["fold"]
    fold = fold or 0
    tested = ids_in(cohort, TEST, fold)
    require(tested, f"fold {fold} has no test person; give more people, or another --fold")
    scored = [user_id for user_id in tested if user_id in unseen]
    require(
        scored,
        f"a model may have seen every test person of fold {fold}; use the fold that the models "
        "were trained with or, if these are other people, give --other-people",
    )
    return scored, fold


def _score_days(
    rivals: Rivals,
    tested: Iterator[Labelled],
    cautious: Mapping[str, Mapping[str, float]],
    regularity: Extremes,
    seed: int,
    notes: list[str],
) -> dict[str, pd.DataFrame]:
    names, scores, years = rivals.names, {}, dict[str, Years]()
    own = {(name, "model"): model.cautious_threshold for name, model in rivals.models.items()}
    for against, found in cautious.items():
        thresholds = {(name, VALIDATION): value for name, value in found.items()} | own
        scores[against] = DailyScores(names, thresholds, Sums(len(regularity.group), seed))
    for people in tested:
        groups = groups_of_days(people, regularity)
        for against, until, estimates in rivals.estimate(people):
            rows = np.flatnonzero(~np.isnan(until))
            scores[against].add(
                people.first_number + people.days.person[rows],
                given_ovulation(until[rows], rivals.curve),
                {name: Estimates(*(of[rows] for of in estimates[name])) for name in names},
                {by: group[rows] for by, group in groups.items()},
            )
            more = find_years(people, against, until, [estimates[n].p_fertile for n in names], seed)
            years[against] = sampled([years[against], more] if against in years else [more])

    parts = defaultdict(list)
    for against, daily in scores.items():
        if not daily.people:
            notes.append(f"Against the {against}, no test person has a cycle to score.")
            continue
        tables = {name: getattr(daily, name)() for name in DAILY_TABLES}
        if daily.people < SMALLEST_GROUP:
            notes.append(f"Against the {against}, so few are scored that intervals mean little.")
        if not cautious[against]:
            notes.append(f"Against the {against}, no validation person could set a threshold.")
        if len(np.unique(years[against].person)) >= SMALLEST_GROUP:
            uses = UseCases(years[against], names, cautious[against], seed)
            tables |= {"avoiding": uses.avoiding(), "conceiving": uses.conceiving()}
        else:
            notes.append(f"Against the {against}, too few people have a whole year for use cases.")
        for name, table in tables.items():
            table.insert(0, "against", against)
            parts[name].append(table)
    return {name: stacked(parts[name]) for name in TABLES[2:]}
