import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, periods
from scipy import stats
from scipy.spatial.distance import jensenshannon

import luteal
from luteal.auditing.fidelity import compare, compare_continuations
from luteal.auditing.fidelity.comparison import DESCRIPTIONS, LEARNERS
from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.distributions import describe
from luteal.auditing.fidelity.splits import cohort_table
from luteal.cohort import Cohort, Shard
from luteal.cohort.schema import Item
from luteal.cycle import find_cycles
from luteal.stats.engagement import day_after_cycles


def figures_in(node):
    if isinstance(node, dict) and "beyond_floor" in node:
        yield node
    elif isinstance(node, dict | list):
        for entry in node.values() if isinstance(node, dict) else node:
            yield from figures_in(entry)


def mean_lengths(cohort):
    cycles = luteal.cycles(cohort).query("not excluded and length <= 90")
    return cycles.groupby("user_id")["length"].mean().to_numpy(float)


def regular(people, length=28, extra=(), days=3, **demographics):
    starts = [np.arange(6) * (length + i % 3) for i in range(people)]
    logs = {
        f"p{i}": [*periods(*hers, days=days), *(extra if i == 0 else ())]
        for i, hers in enumerate(starts)
    }
    return cohort_of(logs, **demographics)


@pytest.fixture(scope="module")
def twin():
    return luteal.simulate(800, seed=8)


@pytest.fixture(scope="module")
def honest(simulated, twin):
    return compare(simulated, twin)


@pytest.fixture(scope="module")
def distorted(simulated, twin):
    """Time runs slow, and symptoms fall on random days of random people."""
    rng, (shard,) = np.random.default_rng(0), twin.shards()
    start = shard.first_day[shard.person]
    day, person = start + ((shard.day - start) * 1.4).astype(int), shard.person.copy()
    symptom = np.flatnonzero(~shard.bleeding)
    person[symptom] = rng.choice(shard.person, len(symptom))
    span = (shard.last_day - shard.first_day)[person[symptom]] * 1.4
    day[symptom] = shard.first_day[person[symptom]] + rng.random(len(symptom)) * span
    items = [Item("emotion", "sad") if item.category == "energy" else item for item in shard.items]
    scrambled = Shard.build(shard.users, items, person, day, shard.item)
    return compare(simulated, Cohort.collect([scrambled], "synthetic"))["everyone"]


def test_an_honest_twin_is_not_caught(honest):
    flags = [figure["beyond_floor"] for figure in figures_in(honest)]
    assert len(flags) > 400 and np.mean(flags) < 0.12
    assert honest["everyone"]["classifier"]["auc"]["synthetic"] == pytest.approx(0.5, abs=0.05)
    assert len(honest["everyone"]["targets"]) == 7
    json.dumps(honest, allow_nan=False)


@pytest.mark.parametrize("section", DESCRIPTIONS | LEARNERS)
def test_each_section_catches_a_distorted_cohort(distorted, section):
    assert np.mean([figure["beyond_floor"] for figure in figures_in(distorted[section])]) > 0.3


def test_a_distorted_cohort_misses_every_target(distorted):
    assert [target["status"] for target in distorted["targets"].values()] == ["missed"] * 7


def test_cycle_length_figures_agree_with_scipy(honest, simulated, twin):
    real, synthetic = mean_lengths(simulated), mean_lengths(twin)
    found = honest["everyone"]["cycles"]["cycle_length"]
    counts = [np.histogram(x, [0, *found["edges"], np.inf])[0] for x in (real, synthetic)]
    test = stats.mannwhitneyu(synthetic, real)
    assert counts[0].min() >= 10
    assert found["mean"]["real"] == pytest.approx(real.mean(), rel=1e-4)
    assert found["js_distance"]["distance"]["value"] == pytest.approx(jensenshannon(*counts), 1e-4)
    assert found["mann_whitney"]["p_value"] == pytest.approx(test.pvalue, rel=1e-4)
    chance = test.statistic / len(real) / len(synthetic)
    assert found["mann_whitney"]["superiority"]["synthetic"] == pytest.approx(chance, rel=1e-4)
    tails = honest["everyone"]["tails"]["cycle_length"]
    assert tails["p90"]["real"] == np.percentile(real, 90, method="inverted_cdf").round(1)
    assert "p99" not in tails


def test_category_figures_agree_with_scipy(honest, simulated, twin):
    def counts(cohort):
        (shard,) = cohort.shards()
        kept = shard.keep_events(~find_cycles(shard).excludes(shard.person, shard.day))
        return kept.events()["category"].value_counts()

    found = honest["everyone"]["categories"]
    table = pd.DataFrame([counts(simulated), counts(twin)])
    assert found["shares"]["pain"]["real"] == pytest.approx(
        table["pain"].iloc[0] / table.iloc[0].sum(), rel=1e-3
    )
    named = table[[name for name in found["shares"] if name in table]]
    if len(found["shares"]) > named.shape[1]:
        named = named.assign(rest=table.sum(axis=1) - named.sum(axis=1))
    expected = stats.chi2_contingency(named).statistic
    assert found["chi_square"]["distance"]["value"] == pytest.approx(expected, rel=1e-3)


def test_phase_rates_agree_with_the_daily_table(honest, simulated):
    cycles = luteal.cycles(simulated).query("not excluded and length <= 90")
    days = luteal.cycles(simulated, daily=True).dropna()
    days["start"] = days["date"] - pd.to_timedelta(days["cycle_day"].astype(int) - 1, unit="D")
    luteal_days = days.query("phase == 'luteal'").merge(cycles, on=["user_id", "start"])
    cramps = simulated.events.query("value == 'cramps'").merge(luteal_days, on=["user_id", "date"])
    rate = honest["everyone"]["phases"]["rates"]["pain:cramps"]["luteal"]["real"]
    assert rate == pytest.approx(100 * len(cramps) / len(luteal_days), rel=1e-3)


@pytest.mark.parametrize("sizes", [(2000, 2000), (1000, 5000)])
def test_the_floor_is_what_fresh_cohorts_of_those_sizes_show(sizes, monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr("luteal.auditing.fidelity.summaries.Summaries.stack", np.concatenate)
    real, synthetic = (rng.gamma(30, size=size) for size in sizes)
    contrast = Contrast.of(real, synthetic, None, {}, paired=False, seed=0)
    found = describe(contrast, contrast.people, 1)
    edges = [0, *found["edges"], np.inf]
    fresh = [[rng.gamma(30, size=size) for size in sizes] for _ in range(300)]
    distances = [jensenshannon(*(np.histogram(x, edges)[0] for x in pair)) for pair in fresh]
    gaps = [abs(first.mean() - second.mean()) for first, second in fresh]
    assert found["js_distance"]["floor"] == pytest.approx(np.mean(distances), rel=0.06)
    assert found["mean"]["floor"] == pytest.approx(np.mean(gaps), rel=0.2)
    distance = found["js_distance"]["distance"]
    assert distance["low"] < distance["value"] < distance["high"]


def test_continuations_are_scored_on_matched_generated_cycles(simulated):
    (shard,) = simulated.shards()
    start = day_after_cycles(shard, find_cycles(shard))
    future = shard.keep_events(shard.day >= start[shard.person])
    future = future.keep_people(future.has_events)
    # Her own future, cut short: the matched cycles are the same, but there are fewer.
    early = future.keep_events(future.day < future.first_day[future.person] + 200)
    found = compare_continuations(simulated, Cohort.collect([early], "real-derived"))["everyone"]
    assert found["cycles"]["cycle_length"]["mean"]["distance"]["value"] == 0
    assert found["one_to_one"]["synthetic"] == 0 < found["one_to_one"]["real"]
    assert found["cycles"]["cycles"]["mean"]["beyond_floor"]

    start = future.first_day[future.person]
    slow = replace(future, day=start + ((future.day - start) * 1.1).astype(np.int32))
    found = compare_continuations(simulated, Cohort.collect([slow], "real-derived"))["everyone"]
    assert found["cycles"]["cycle_length"]["mean"]["ratio_to_floor"] > 5


def test_a_bare_cohort_gets_the_sections_that_apply():
    found = compare(
        *(regular(40, length, days=1, period_length_known=False) for length in (28, 33))
    )
    everyone = found["everyone"]
    skipped = {name for name, section in everyone.items() if "skipped" in section}
    assert skipped >= {"ages", "contraception", "categories", "phases", "engagement", "archetypes"}
    assert "aged 21 to 33" in found["comparison"]["skipped"]
    assert everyone["cycles"]["period_length"] is None
    assert everyone["cycles"]["cycle_length"]["mean"]["distance"]["value"] == 5
    json.dumps(found, allow_nan=False)


def test_lapses_are_compared_apart_from_cycles():
    lapsing = cohort_of({f"p{i}": periods(0, 28, 56, 256, 284) for i in range(20)})
    cycles = compare(lapsing, regular(20))["everyone"]["cycles"]
    assert cycles["cycle_length"]["mean"]["real"] == 28
    assert cycles["lapses"]["mean"]["distance"]["value"] == -1


def test_nothing_singles_out_one_person():
    extra = [*periods(220, 1234), (3, "rare:thing"), (4, "notes:my secret")]
    real = regular(40, extra=extra, age=[52] + [30] * 19 + [22] * 20)
    found = compare(real, regular(40, age=[52] * 10 + [30] * 15 + [22] * 15))
    assert not any(word in json.dumps(found) for word in ('"p0"', "rare", "secret", "notes"))
    assert max(found["everyone"]["cycles"]["cycle_length"]["edges"]) < 31
    assert found["everyone"]["cycles"]["lapses"] is None
    # With both large age groups shown, the overall mean would give away hers.
    assert list(found["everyone"]["ages"]) == ["21-26"]
    assert cohort_table(real, fold=0)["all"]["over 33"] is None
