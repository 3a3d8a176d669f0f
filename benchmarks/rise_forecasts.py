"""What temperature does for the next period's forecast, by days since true ovulation.

python benchmarks/rise_forecasts.py [SEED]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import luteal
from luteal.cohort.readings import NO_READINGS
from luteal.cohort.schema import to_days
from luteal.forecasting.outlook import outlooks
from luteal.forecasting.renewal import quantile

PEOPLE = {"core": 500, "basal": 2000, "skin": 2000}
FIRST_DAY = 4


def cases(shard, rng):
    """For each person, one day between four days after an ovulation and the period that follows."""
    truth = shard.tables["truth"].query("kind == 'ovulatory' and logged")
    person = pd.Index(shard.users["user_id"]).get_indexer(truth["user_id"])
    ovulation, period = (
        to_days(truth["ovulation"]),
        to_days(truth["start"]) + truth["length"].values,
    )
    today = rng.integers(ovulation + FIRST_DAY, period)
    table = pd.DataFrame({"person": person, "today": today, "since": today - ovulation})
    table = table.assign(period=period)[today <= shard.last_day[person]]
    return table.groupby("person").sample(1, random_state=rng).set_index("person")


def errors(shard, table):
    today = table["today"].reindex(range(len(shard)), fill_value=0).to_numpy()
    parts, done = [], 0
    for outlook in outlooks(luteal.load(), shard, today):
        person = done + outlook.person
        days = [today[person] + quantile(outlook.next_period.chances, q) for q in (0.5, 0.1, 0.9)]
        period = table["period"].reindex(person).to_numpy()
        columns = {
            "MAE": abs(days[0] - period),
            "covered": (days[1] <= period) & (period <= days[2]),
        }
        parts.append(pd.DataFrame(columns | {"confirmed": outlook.rise_confirmed}, index=person))
        done += len(outlook.shard)
    return pd.concat(parts)


def compare(sensor, seed):
    rng, parts = np.random.default_rng(seed), []
    for shard in luteal.simulate(PEOPLE[sensor], sensor=sensor, seed=seed).shards():
        table = cases(shard, rng)
        calendar = errors(replace(shard, readings=NO_READINGS), table).add_suffix(" without")
        parts.append(table.join([errors(shard, table), calendar], how="inner").dropna())
    table = pd.concat(parts)
    columns = ["MAE without", "MAE", "confirmed", "covered without", "covered"]
    groups = {"day 4 on": table, "day 4 or 5": table.query("since <= 5")}
    means = pd.DataFrame(
        {name: rows[columns].astype(float).mean() for name, rows in groups.items()}
    ).T
    return means.assign(
        cut=1 - means["MAE"] / means["MAE without"], cases=list(map(len, groups.values()))
    )


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    print(pd.concat({sensor: compare(sensor, seed) for sensor in PEOPLE}).round(3).to_string())
