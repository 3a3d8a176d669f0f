"""The simulator beside the published figures: `python benchmarks/calibration.py [SEED]`.

The test suite holds the simulator to the same list.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import HORMONAL, NO_BIRTH_CONTROL, OPEN_END, Item
from luteal.cycle import find_cycles
from luteal.simulator import simulate
from luteal.stats.cycle_stats import clean_cycles, person_stats, plausible_cycles
from luteal.stats.engagement import day_after_cycles, engagement

USERS = 20_000
SEED = 2026
"""Not one of those that the settings were tuned on."""

PAPER, LI_2020, LI_2022, BULL = "event-model paper", "Li 2020", "Li 2022", "Bull 2019"
APPLE, LYNCH = "H. Li 2023", "Lynch 2014"

CATEGORY_PERCENT = {
    "period": 48.35, "pain": 11.86, "emotion": 9.61, "energy": 6.49, "sex": 5.51, "skin": 1.63,
    "craving": 1.59, "mental": 1.40, "digestion": 1.38, "motivation": 1.28, "poop": 1.02,
    "social": 0.94, "hair": 0.88, "collection_method": 0.65, "fluid": 0.57, "exercise": 0.20,
    "party": 0.10, "medication": 0.06, "ailment": 0.04,
}  # fmt: skip


class Figure(NamedTuple):
    name: str
    source: str
    published: float
    simulated: float
    tolerance: float | None
    """None where the figure conflicts with another, and is shown but not aimed at."""

    @property
    def holds(self) -> bool:
        return self.tolerance is None or abs(self.simulated - self.published) <= self.tolerance


def figures(cohort: Cohort) -> list[Figure]:
    compared = cohort.select(cohort.table(comparison_people)["user_id"])
    studied = cohort.select(cohort.table(study_people)["user_id"])
    return [
        *_logged_cycles(compared),
        *_true_cycles(cohort),
        *_study_cohort(studied),
        *_tasks(studied),
        *_engagement(compared),
        *_categories(compared),
    ]


def study_people(shard: Shard) -> pd.DataFrame:
    """The paper's whole cohort: everyone with three cycles."""
    return shard.users[day_after_cycles(shard, find_cycles(shard)) != OPEN_END]


def comparison_people(shard: Shard) -> pd.DataFrame:
    """Aged 21 to 33, never on birth control, and with three cycles that Li would count."""
    users, cycles = shard.users, find_cycles(shard)
    counted = np.isin(users.index, cycles.person[plausible_cycles(cycles)])
    natural = (users["birth_control"] == NO_BIRTH_CONTROL) & ~_ever_on_hormones(users, shard.spans)
    return users[counted & natural & users["age"].between(21, 33)]


def third_cycle_labels(shard: Shard) -> pd.DataFrame:
    """The labels of the paper's six tasks, worked out one person at a time."""
    cycles = find_cycles(shard)
    rows = []
    for person in range(len(shard)):
        third = np.searchsorted(cycles.person, person) + 2
        if third >= len(cycles.person) or cycles.person[third] != person:
            continue
        if not cycles.complete[third]:
            continue
        start, length, bleeds = cycles.start[third], cycles.length[third], cycles.period_length
        events = slice(shard.offsets[person], shard.offsets[person + 1])
        offsets, items = shard.day[events] - start, shard.item[events]
        inside = (offsets >= 0) & (offsets < length)
        days = defaultdict(list)
        for offset, item in zip(offsets[inside], items[inside], strict=True):
            days[shard.items[item]].append(offset)
        flow = next(i.value for i in days if i.category == "period" and 0 in days[i])
        emotions = [day for item in days if item.category == "emotion" for day in days[item]]
        cramps, spotting = days[Item("pain", "cramps")], days[Item("period", "spotting")]
        rows.append(
            {
                "flow": flow,
                "cramps_during": any(day < bleeds[third] for day in cramps),
                "spotting_after": any(day >= bleeds[third] for day in spotting),
                "cramps_after": any(day >= bleeds[third] for day in cramps),
                "length": length,
                "days_to_emotion": min(emotions, default=np.nan),
            }
        )
    return pd.DataFrame(rows)


def _ever_on_hormones(users: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    return users["user_id"].isin(spans["user_id"][spans["kind"] == HORMONAL])


def _cycle_rows(shard: Shard) -> pd.DataFrame:
    cycles = find_cycles(shard)
    table = {
        "user_id": shard.ids(cycles.person),
        "age": shard.users["age"].to_numpy()[cycles.person],
        "cycle": cycles.length,
        "period": cycles.period_length,
        "clean": clean_cycles(cycles),
    }
    return pd.DataFrame(table)[plausible_cycles(cycles)]


def _clean_people(shard: Shard) -> pd.DataFrame:
    cycles = find_cycles(shard)
    return person_stats(shard, cycles, clean_cycles(cycles))


def _slope(x: pd.Series, y: pd.Series) -> float:
    return x.cov(y) / x.var()


def _logged_cycles(compared: Cohort) -> Iterator[Figure]:
    raw, people = compared.table(_cycle_rows), compared.table(_clean_people)
    clean = raw[raw["clean"]]
    yield Figure("Cleaned cycle, mean (d)", LI_2020, 29.73, clean["cycle"].mean(), 0.3)
    yield Figure("Cleaned cycle, SD", LI_2020, 5.73, clean["cycle"].std(), 0.45)
    yield Figure("Cleaned cycle, median", LI_2020, 29, clean["cycle"].median(), 0)
    yield Figure("Cleaned period, mean (d)", LI_2020, 4.08, clean["period"].mean(), 0.12)
    yield Figure("Cleaned period, SD", LI_2020, 1.76, clean["period"].std(), 0.1)
    yield Figure("Uncleaned cycle, mean (d)", LI_2022, 30.71, raw["cycle"].mean(), 0.35)
    yield Figure("Uncleaned cycle, SD", LI_2022, 7.90, raw["cycle"].std(), 0.5)
    yield Figure("Uncleaned period, mean (d)", LI_2022, 4.13, raw["period"].mean(), 0.12)
    yield Figure("Uncleaned period, SD", LI_2022, 1.80, raw["period"].std(), 0.1)
    fall = -12 * _slope(clean["age"], clean["cycle"])
    yield Figure("Fall in cycle from age 21 to 33 (d)", LI_2020, 1.5, fall, 0.7)
    yield Figure("Median CLD, median person (d)", PAPER, 3, people["median_cld"].median(), 0)
    yield Figure("Mean CLD, mean over people (d)", PAPER, 4.80, people["mean_cld"].mean(), 0.3)
    variable = 100 * people["highly_variable"].mean()
    yield Figure("Highly variable, median CLD ≥ 9 (%)", PAPER, 8.63, variable, 1.2)
    by_li = people["median_cld"] > 9
    yield Figure("Highly variable, median CLD > 9 (%)", LI_2020, 7.68, 100 * by_li.mean(), 1.2)
    theirs = clean["user_id"].isin(people["user_id"][by_li])
    variable, others = clean["cycle"][theirs], clean["cycle"][~theirs]
    yield Figure("Their cycle, mean (d)", LI_2020, 37, variable.mean(), 2)
    yield Figure("Their cycle, SD", LI_2020, 13.7, variable.std(), 2)
    yield Figure("Others' cycle, mean (d)", LI_2020, 29.5, others.mean(), 0.4)
    yield Figure("Others' cycle, SD", LI_2020, 5, others.std(), 0.5)


def _true_cycles(cohort: Cohort) -> Iterator[Figure]:
    truth = cohort.truth.merge(cohort.users, on="user_id")
    since_first = truth["start"] - truth.groupby("user_id")["start"].transform("min")
    truth["age"] += since_first.dt.days / 365.25
    natural = truth[truth["kind"].isin(["ovulatory", "anovulatory"])]
    adult = natural[natural["age"].between(25, 45)]
    ovulatory = adult[adult["kind"] == "ovulatory"]
    length = ovulatory["length"]
    follicular = (ovulatory["ovulation"] - ovulatory["start"]).dt.days + 1
    luteal = length - follicular
    yield Figure("Ovulatory cycle, mean (d)", BULL, 29.3, length.mean(), 0.5)
    yield Figure("Ovulatory cycle, SD", BULL, 5.2, length.std(), 0.7)
    yield Figure("Follicular phase, mean (d)", BULL, 16.9, follicular.mean(), 0.5)
    yield Figure("Follicular phase, SD", BULL, 5.3, follicular.std(), 0.8)
    yield Figure("Luteal phase, mean (d)", BULL, 12.4, luteal.mean(), 0.15)
    yield Figure("Luteal phase, SD", BULL, 2.4, luteal.std(), 0.15)
    own_sd = length.groupby(ovulatory["user_id"]).std().mean()
    yield Figure("A person's own cycle SD, mean (d)", BULL, 2.6, own_sd, None)
    yearly = -_slope(ovulatory["age"], length)
    yield Figure("Yearly fall in cycle from 25 to 45 (d)", BULL, 0.18, yearly, None)
    anovulatory = 100 * (adult["kind"] == "anovulatory").mean()
    yield Figure("Anovulatory cycles (%; 5.5 to 12.8)", LYNCH, 9.15, anovulatory, 3.65)

    def own_sd_at(youngest: int, oldest: int) -> float:
        aged = natural[natural["age"].between(youngest, oldest + 1, inclusive="left")]
        return aged.groupby("user_id")["length"].std().mean()

    steadiest = own_sd_at(35, 39)
    yield Figure("A person's own cycle SD at 35-39 (d)", APPLE, 3.8, steadiest, 0.7)
    for ages, name, ratio, tolerance in [
        ((0, 19), "under 20", 1.46, 0.15),
        ((45, 49), "at 45-49", 1.45, 0.25),
        ((50, 99), "from 50", 3, 0.7),
    ]:
        against = own_sd_at(*ages) / steadiest
        yield Figure(f"The same {name}, as a multiple", APPLE, ratio, against, tolerance)
    people = natural.groupby("user_id")[["bmi", "length"]].mean()
    heavy, usual = people["bmi"] >= 40, people["bmi"].between(18.5, 25)
    added = people["length"][heavy].mean() - people["length"][usual].mean()
    yield Figure("Added to the cycle by BMI ≥ 40 (d)", APPLE, 1.5, added, 0.7)


def _study_cohort(studied: Cohort) -> Iterator[Figure]:
    age = studied.users["age"].dropna()
    cycles = sum(len(find_cycles(shard).start) for shard in studied.shards())
    hormones = _ever_on_hormones(studied.users, studied.spans)
    yield Figure("Aged under 21 (%)", PAPER, 41.93, 100 * (age < 21).mean(), 1.5)
    yield Figure("Aged over 33 (%)", PAPER, 13.20, 100 * (age > 33).mean(), 1)
    yield Figure("Ever on birth control (%)", PAPER, 33.5, 100 * hormones.mean(), 1.5)
    yield Figure("Cycles a person", PAPER, 19.6, cycles / len(studied), 1)
    yield Figure("Events a person", PAPER, 336, studied.event_count / len(studied), None)
    yield Figure("Events a cycle", PAPER, 17.2, studied.event_count / cycles, None)


def _tasks(studied: Cohort) -> Iterator[Figure]:
    labels = studied.table(third_cycle_labels)
    for flow, percent in {"light": 42, "medium": 37, "heavy": 21}.items():
        share = 100 * (labels["flow"] == flow).mean()
        yield Figure(f"Third cycle: {flow} first day (%)", PAPER, percent, share, 1.5)
    for task, percent in {"cramps_during": 34, "spotting_after": 28, "cramps_after": 8}.items():
        name = f"Third cycle: {task.replace('_', ' ')} the period (%)"
        yield Figure(name, PAPER, percent, 100 * labels[task].mean(), 1.5)
    for task, percentile, days, tolerance in [
        ("length", 25, 26, 1),
        ("length", 50, 29, 0),
        ("length", 75, 33, 1),
        ("length", 95, 73, 8),
        ("days_to_emotion", 50, 0, 0),
        ("days_to_emotion", 75, 1, 1),
        ("days_to_emotion", 95, 24, 4),
    ]:
        name = f"Third cycle: {task.replace('_', ' ')}, P{percentile}"
        yield Figure(name, PAPER, days, labels[task].quantile(percentile / 100), tolerance)


def _engagement(compared: Cohort) -> Iterator[Figure]:
    use = compared.table(
        lambda shard: engagement(shard, day_after_cycles(shard, find_cycles(shard)))
    )
    yield Figure("Days logged in 12 weeks (%)", PAPER, 15.9, 100 * use["day_share"].mean(), 1)
    yield Figure("Weeks logged in 36 (%)", PAPER, 27.4, 100 * use["week_share"].mean(), 2)
    yield Figure("Events in 12 weeks", PAPER, 26.3, use["events_12_weeks"].mean(), 2.5)
    yield Figure("Events in 36 weeks", PAPER, 55.1, use["events_36_weeks"].mean(), 6)


def _categories(compared: Cohort) -> Iterator[Figure]:
    shares = 100 * compared.events["category"].value_counts(normalize=True)
    for category, percent in CATEGORY_PERCENT.items():
        # A few daily loggers make much of a rare category, so its share is noisy.
        tolerance = 0.35 * percent**0.5
        yield Figure(f"Entries in `{category}` (%)", PAPER, percent, shares[category], tolerance)


def main() -> None:
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else SEED
    print("| Figure | Source | Published | Simulated | Tolerance |\n|---|---|---|---|---|")
    for figure in figures(simulate(USERS, seed=seed)):
        name, source, published, simulated, tolerance = figure
        allowed = "not aimed at" if tolerance is None else f"{tolerance:.2g}"
        verdict = "" if figure.holds else ", missed"
        print(f"| {name} | {source} | {published:g} | {simulated:.2f} | {allowed}{verdict} |")


if __name__ == "__main__":
    main()
