"""False rises in real men's nights, beside what the same labeller finds where there are true ones.

python benchmarks/wrist_control.py LIFESNAPS_CSV
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from temperature_calibration import lifesnaps, nights, wrist_noise

import luteal
from luteal.simulator.distributions import Gamma, LogNormal
from luteal.simulator.run import simulate_shards
from luteal.simulator.thermometry import TYPICAL

CYCLE_DAYS, ENOUGH_NIGHTS = 28, 14


def cut_into_cycles(table, offset):
    """Label each person's nights as if a period came every 28 days, the first after `offset`."""
    span = table.groupby("user_id")["date"].agg(["min", "max"])
    periods = pd.concat(
        pd.DataFrame({"user_id": id_, "date": pd.date_range(first, last, freq=f"{CYCLE_DAYS}D")})
        for id_, first, last in zip(
            span.index, span["min"] + pd.Timedelta(days=offset), span["max"], strict=True
        )
    )
    readings = table.rename(columns={"date": "time", "celsius": "temperature"})
    labels = luteal.fertility.label(
        [
            periods.assign(category="period", value="medium"),
            readings[["user_id", "time", "temperature"]].assign(sensor="skin"),
        ]
    )
    labels = labels[labels.duplicated("user_id", keep="last")]
    both = labels.reset_index().merge(table, on="user_id")
    inside = (both["date"] - both["start"]).dt.days.between(0, CYCLE_DAYS - 1)
    return labels.assign(nights=inside.groupby(both["index"]).sum())


def real_shares(path):
    """Over all 28 places for the first cut, and for the first alone."""
    rows = {}
    for gender, theirs in lifesnaps(path).groupby("gender"):
        cuts = [cut_into_cycles(theirs, offset) for offset in range(CYCLE_DAYS)]
        for name, labels in (("first cut", cuts[0]), ("all cuts", pd.concat(cuts))):
            full = labels[labels["nights"] >= ENOUGH_NIGHTS]
            shares = full["status"].value_counts(normalize=True)
            rows[gender, name] = {"cycles": len(full), **shares}
    return pd.DataFrame(rows).T.fillna(0)


def simulated_share(users=1500):
    """The wrist sensor with its noise scaled down, until the night-to-night SD is 0.2."""
    quiet = replace(TYPICAL["skin"], noise=LogNormal(0.17, 0), loose=Gamma(0.48, 1.5))
    cohort = luteal.Cohort.collect(simulate_shards(users, 5, "tracker", [quiet]), "simulated")
    level = replace(quiet, rise=quiet.rise._replace(mean=-1), rise_sd=0, new_devices_per_year=0)
    flat = luteal.Cohort.collect(simulate_shards(200, 5, "tracker", [level]), "simulated")
    cycles = luteal.cycles(cohort).query("10 <= length <= 150 and not excluded")
    truth = cohort.truth.dropna(subset="ovulation")[["user_id", "start", "ovulation"]]
    both = cycles.merge(truth).merge(luteal.fertility.label(cohort), on=["user_id", "start"])
    error = (both["ovulation_y"] - both["ovulation_x"]).dt.days
    return wrist_noise(nights(flat))["SD"], np.mean(error.abs() <= 2), len(both)


if __name__ == "__main__":
    print(real_shares(sys.argv[1]).round(3).to_string())
    print("Simulated, nightly SD {:.3f}: {:.1%} of {:,} within 2 days".format(*simulated_share()))
