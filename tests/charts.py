"""Hand-made temperature charts for tests. Day 0 is 2024-01-01."""

from dataclasses import replace

import numpy as np
import pandas as pd
from logs import DAY_ZERO, periods, shard_of

from luteal.cohort import Cohort
from luteal.cohort.readings import Readings


def chart(days, ovulations=(), *, rise=0.4, noise=0.05, level=36.4, high_days=13, seed=0):
    """A value a day: high from two days after each ovulation until `high_days` after it."""
    celsius = level + noise * np.random.default_rng(seed).standard_normal(days)
    for day in ovulations:
        celsius[day + 2 : day + high_days + 1] += rise
    return pd.Series(celsius)


def readings(celsius, *, hour=7, sensor="basal", device=""):
    """`celsius` is indexed by day."""
    time = DAY_ZERO + pd.to_timedelta(celsius.index * 24 + hour, unit="h")
    columns = {"time": time, "celsius": celsius.to_numpy(), "sensor": sensor, "device": device}
    return pd.DataFrame({"user_id": "me", **columns}).dropna()


def person(starts, *tables, spans=(), **demographics):
    shard = shard_of({"me": periods(*starts)}, [("me", *span) for span in spans], **demographics)
    if tables:
        shard = replace(shard, readings=Readings.from_table(shard.users, pd.concat(tables)))
    return Cohort.collect([shard], "real")


def day_of(dates):
    return (dates - DAY_ZERO).dt.days
