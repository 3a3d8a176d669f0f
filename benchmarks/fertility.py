"""Fertility models on simulated test people, against their true ovulation.

python benchmarks/fertility.py starter          the labeller and the starter, for each sensor
python benchmarks/fertility.py ceiling          the default model given a flawless thermometer
python benchmarks/fertility.py SENSOR MINUTES [PRESET...]   each trained on labels for that long
"""

import sys
import time
from dataclasses import replace

import pandas as pd

import luteal
from luteal.cycle import find_cycles
from luteal.ovulation.days import find_days
from luteal.ovulation.presets import PRESETS
from luteal.simulator.distributions import Chance, LogNormal, Normal
from luteal.simulator.run import simulate_shards
from luteal.simulator.thermometry import TYPICAL

SEED = 5
PEOPLE = {"core": 1000, "basal": 3000, "skin": 2000}


def headline(evaluation, name):
    """The ratios set the first model against each baseline."""
    errors = evaluation.errors.query(
        "against == 'truth' and on == 'all' and target == 'fertility' and metric == 'mse'"
    ).set_index("estimator")
    ours = f"against == 'truth' and estimator == '{name}'"
    flags = evaluation.flags.query(f"{ours} and set_by == 'validation'").iloc[0]
    calibration = evaluation.calibration.query(f"{ours} and target == 'p_fertile'")
    mse = errors.loc[name, "value"]
    return {
        "MSE x 1000": 1000 * mse,
        "over her mean": mse / errors.loc["her mean", "value"],
        "over calendar": mse / errors.loc["smoothed calendar", "value"],
        "calibration error": calibration["value"].iloc[0],
        "fertile flagged": flags["fertile_flagged"],
        "days unflagged": flags["days_unflagged"],
    }


def starter():
    for prior in ("tracker", "shifted"):
        for sensor, people in PEOPLE.items():
            people //= 2 if prior == "shifted" else 1
            cohort = luteal.simulate(people, sensor=sensor, prior=prior, seed=SEED)
            evaluation = luteal.fertility.evaluate(cohort)
            labels = evaluation.labels.query("against == 'truth' and among == 'usable'")
            within = labels.set_index("method")["within_2_days"]
            yield (prior, sensor), {**within, **headline(evaluation, "starter")}


def ceiling():
    """What no sensor can give: the same rises, read every day without noise, learned from truth."""
    flawless = replace(
        TYPICAL["basal"],
        noise=LogNormal(0.001, 0),
        warming_per_hour=0,
        waking_hour=Normal(5, 0),
        **dict.fromkeys(["skip_chance", "period_skip_chance", "alcohol_chance"], Chance(0)),
        **dict.fromkeys(["fevers_per_year", "gaps_per_year", "new_devices_per_year"], 0),
        loose_chance=0,
        worn_while_away=1,
    )
    shards = simulate_shards(PEOPLE["basal"], SEED, "tracker", [flawless])
    cohort = luteal.Cohort.collect(shards, "simulated")
    model = luteal.fertility.train(cohort, preset="default", targets="truth", epochs=5)
    yield "flawless", headline(luteal.fertility.evaluate(cohort, {"it": model}), "it")


def seconds_a_year(model, cohort):
    """From readings in memory to daily estimates: the best of three runs."""
    shard = next(cohort.shards())
    cycles = find_cycles(shard)
    days, times = find_days(shard, cycles), []
    for _ in range(3):
        began = time.process_time()
        model.network.estimate(shard, cycles, days)
        times.append(time.process_time() - began)
    return min(times) * 365.25 / len(days.day)


def presets(sensor, minutes, *names):
    cohort = luteal.simulate(PEOPLE[sensor] // 3, sensor=sensor, seed=SEED)
    models = {
        name: luteal.fertility.train(cohort, preset=name, minutes=minutes)
        for name in names or PRESETS
    }
    evaluation = luteal.fertility.evaluate(cohort, models)
    few = luteal.simulate(4, sensor=sensor, seed=SEED)
    for name, model in models.items():
        extras = {"steps": model.training["steps"], "ms a year": 1000 * seconds_a_year(model, few)}
        yield name, headline(evaluation, name) | extras


if __name__ == "__main__":
    jobs = {"starter": starter, "ceiling": ceiling}
    rows = (
        jobs[sys.argv[1]]()
        if sys.argv[1] in jobs
        else presets(sys.argv[1], float(sys.argv[2]), *sys.argv[3:])
    )
    print(pd.DataFrame(dict(rows)).T.round(3).to_string())
