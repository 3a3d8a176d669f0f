"""Small hand-written logs for tests. Day 0 is 2024-01-01."""

import pandas as pd

from luteal.cohort import Cohort, Shard

DAY_ZERO = pd.Timestamp("2024-01-01")


def date(day):
    return pd.NaT if day is None else DAY_ZERO + pd.Timedelta(days=int(day))


def periods(*starts, days=3):
    return [(start + day, "period:medium") for start in starts for day in range(days)]


def shard_of(logs, spans=(), **demographics):
    """`logs` maps an id to (day, "category:value") pairs; a span is (id, first, last, kind)."""
    rows = [(who, date(day), *item.split(":")) for who, log in logs.items() for day, item in log]
    return Shard.from_events(
        pd.DataFrame({"user_id": list(logs), **demographics}),
        pd.DataFrame(rows, columns=["user_id", "date", "category", "value"]),
        spans=pd.DataFrame(
            [(who, date(first), date(last), kind) for who, first, last, kind in spans],
            columns=["user_id", "start", "end", "kind"],
        ),
    )


def cohort_of(logs, spans=(), **demographics):
    return Cohort.collect([shard_of(logs, spans, **demographics)], "real")
