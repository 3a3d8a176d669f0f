"""The simulator's temperatures beside two public sets of real ones.

python benchmarks/temperature_calibration.py SYMUL_FOLDER LIFESNAPS_CSV
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import luteal

SYMUL_DAYS = (-21, -15, -13, -11, -7, -3, -1)
PERCENTILES = {"p.10": 0.1, "p.25": 0.25, "median": 0.5, "p.75": 0.75, "p.90": 0.9}


def nights(cohort):
    table = cohort.temperatures
    return table.assign(date=table["time"].dt.floor("D"))


def beside_symul(folder, users=1500):
    """Waking temperature by day before the next period, and how often it is taken."""
    cohort = luteal.simulate(users, sensor="basal", seed=1)
    cycles = luteal.cycles(cohort).query("20 <= length <= 45 and not excluded")
    table = pd.merge_asof(
        nights(cohort).sort_values("date"),
        cycles.sort_values("start"),
        left_on="date",
        right_on="start",
        by="user_id",
    ).dropna(subset="length")
    table["day"] = (table["date"] - table["start"]).dt.days - table["length"].astype(int)
    table = table[table["day"] < 0]
    cycle = table.groupby(["user_id", "start"])
    # The published curves are above each cycle's lower quartile.
    table["above"] = table["celsius"] - cycle["celsius"].transform("quantile", 0.25)
    real = pd.read_csv(folder / "delta_BBT_summary_sympto.csv", index_col="cycleday")
    rows = {
        f"{name} on day {day}": (
            table.loc[table["day"] == day, "above"].quantile(share),
            real.loc[day, name],
        )
        for day in SYMUL_DAYS
        for name, share in PERCENTILES.items()
    }
    logged = pd.read_csv(folder / "tracking_frequency_sympto.csv", index_col=0).mean(axis=1)
    rows["share of days measured"] = (
        (cycle.size() / cycle["length"].first()).mean(),
        np.average(logged.index, weights=logged),
    )
    return pd.DataFrame(rows, index=["simulated", "real"]).T


def wrist_noise(table):
    """Medians over people with 40 nights, from at most 70 days of each."""
    people = []
    for _, theirs in table.groupby("user_id"):
        series = theirs.set_index("date")["celsius"].sort_index().asfreq("D")[:70]
        if series.count() >= 40:
            people.append(
                {
                    "SD": series.std(),
                    "change from the night before": series.diff().abs().mean(),
                    "correlation with the night before": series.autocorr(),
                    "share of nights measured": series.notna().mean(),
                }
            )
    return pd.DataFrame(people).median()


def lifesnaps(path):
    """`user_id, date, celsius, gender`, for the nights that have a temperature."""
    table = pd.read_csv(path, parse_dates=["date"], dtype={"id": "str"})
    table["gender"] = table.groupby("id")["gender"].transform("first")
    table = table.rename(columns={"id": "user_id", "nightly_temperature": "celsius"})
    return table[["user_id", "date", "celsius", "gender"]].dropna(subset="celsius")


def beside_lifesnaps(path, users=300):
    simulated = wrist_noise(nights(luteal.simulate(users, sensor="skin", seed=1)))
    return pd.DataFrame({"simulated": simulated, "real": wrist_noise(lifesnaps(path))})


if __name__ == "__main__":
    print(beside_symul(Path(sys.argv[1])).round(3).to_string())
    print(beside_lifesnaps(sys.argv[2]).round(3).to_string())
