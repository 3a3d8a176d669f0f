"""The labeller beside two rules, against ovulations that were dated without temperature."""

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, ragged
from luteal.cohort.rows import rows_in
from luteal.cohort.schema import OPEN_END, Array, to_days
from luteal.cohort.split import TEST
from luteal.evaluation.fertility.rules import counting_back, three_over_six
from luteal.evaluation.fertility.sums import Sums, long_table, ratio, stacked, with_interval
from luteal.evaluation.fertility.yardsticks import REFERENCE, TRUTH, Labelled, ids_in, labelled
from luteal.ovulation.cleaning import usable
from luteal.ovulation.labeller import UNCALIBRATED, Calibration, Labels
from luteal.ovulation.verdicts import BIPHASIC, STATUSES

METHODS = ("labeller", "three over six", "counting back")
AMONG = ("usable", "logged")
"""The complete cycles that pass the thesis's filters; and every cycle off hormones."""
CLOSE_DAYS = 2
COUNTS = ("cycles", "ovulatory_cycles", "anovulatory_cycles", "cycles_with_several")
SUMMED = (*COUNTS, *STATUSES, "dated", "close", "miss", "error", "false", "covered", "width")


def score_labels(
    cohort: Cohort, reference: pd.DataFrame | None = None, calibration: Calibration = UNCALIBRATED
) -> pd.DataFrame:
    """On the test people: a row for each yardstick (`against`), denominator (`among`) and method.

    `within_2_days` is a share of all ovulatory cycles, so one with no date is a miss; `mae`, `bias`
    and the interval's figures are of the dated ones. Empty if nothing is there to score against.
    """
    people = cohort.select(ids_in(cohort, TEST, 0))
    scores = LabelScores(len(people), seed=0)
    for some in labelled(people, reference, calibration):
        scores.add(some)
    return scores.table()


class LabelScores:
    def __init__(self, people: int, seed: int) -> None:
        self._sums = Sums(people, seed)
        self._keys: dict[tuple[str, str], None] = {}

    def add(self, people: Labelled) -> None:
        shard, cycles = people.shard, people.cycles
        last = cycles.ends_by(shard.last_entry)
        natural = ~shard.on_hormones_between(cycles.person, cycles.start, last)
        methods = (people.labels, three_over_six(people.nights, cycles), counting_back(cycles))
        tables = {TRUTH: shard.tables.get("truth"), REFERENCE: people.reference}
        for against, table in tables.items():
            if table is None:
                continue
            person = rows_in(shard.users, table["user_id"])
            person, day = person[person >= 0], to_days(table["ovulation"])[person >= 0]
            cycle = cycles.containing(person, day)
            logged = day <= np.append(last, -OPEN_END)[cycle]
            values = np.stack([_scored(each, cycle[logged], day[logged]) for each in methods], 1)
            # A cycle with no reference date may just not have been tested.
            known = natural & (against == TRUTH or np.isin(np.arange(len(last)), cycle[logged]))
            for among, keep in zip(AMONG, (known & usable(cycles), known), strict=True):
                number = people.first_number + cycles.person[keep]
                self._sums.add((against, among), number, values[keep])
                self._keys[against, among] = None

    def table(self) -> pd.DataFrame:
        return stacked([self._rows(*key) for key in self._keys if self._sums.people(key).any()])

    def _rows(self, against: str, among: str) -> pd.DataFrame:
        drawn = self._sums.drawn((against, among))[:, 0]
        of = dict(zip(SUMMED, np.moveaxis(drawn, -1, 0), strict=True))
        ovulatory, misses = of["ovulatory_cycles"], of["ovulatory_cycles"] - of["close"]
        with_intervals = np.where(of["width"] > 0, of["dated"], 0)
        columns = {
            "people": self._sums.people((against, among)),
            **{name: of[name][0].astype(int) for name in COUNTS},
            **with_interval("within_2_days", ratio(of["close"], ovulatory)),
            **with_interval("misses_over_counting_back", ratio(misses, misses[:, -1:])),
            **with_interval("mae", ratio(of["miss"], of["dated"])),
            "bias": ratio(of["error"], of["dated"])[0],
            **{name: ratio(of[name], of["cycles"])[0] for name in STATUSES[::-1]},
            **with_interval("false_biphasic", ratio(of["false"], of["anovulatory_cycles"])),
            **with_interval("interval_coverage", ratio(of["covered"], with_intervals)),
            "interval_days": ratio(of["width"], with_intervals)[0],
        }
        return long_table({"against": [against], "among": [among], "method": METHODS}, columns)


def _scored(labels: Labels, cycle: Array, day: Array) -> Array:
    """[cycle, SUMMED]. Where an unlogged period hides a second ovulation, the nearer one counts."""
    count = np.bincount(cycle, minlength=len(labels.status))
    order = np.lexsort((np.abs(labels.ovulation[cycle] - day), cycle))
    nearest = order[ragged.run_starts(cycle[order])]
    actual = np.zeros(len(count), int)
    actual[cycle[nearest]] = day[nearest]

    rose = labels.status == BIPHASIC
    dated = rose & (count > 0)
    error = np.where(dated, labels.ovulation - actual, 0)
    bounded = dated & (labels.low != OPEN_END)
    columns = [
        *(np.ones(len(count)), count > 0, count == 0, count > 1),
        *(labels.status == status for status in range(len(STATUSES))),
        *(dated, dated & (np.abs(error) <= CLOSE_DAYS), np.abs(error), error),
        rose & (count == 0),
        bounded & (labels.low <= actual) & (actual <= labels.high),
        bounded * (labels.high - labels.low + 1),
    ]
    return np.column_stack(columns)
