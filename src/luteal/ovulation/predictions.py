"""Daily estimates as the table that users get."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.schema import Array, to_dates
from luteal.cycle import Cycles, find_cycles
from luteal.io.pregnancy import with_pregnancies
from luteal.ovulation.curves import Estimates
from luteal.ovulation.days import OK, STALE, STATUSES, Days, find_days

Estimator = Callable[[Shard, Cycles, Days, Array], Estimates]
MOST_DAYS_AHEAD = 100


def prediction_table(
    estimate: Estimator, shard: Shard, *, today: int | None = None, ahead: int = 0
) -> pd.DataFrame:
    """`user_id, date, status, fertility, p_fertile, ovulation_over`.

    Someone with no logged period gets a single row, which says so.
    """
    if today is not None:
        shard = shard.as_of(np.full(len(shard), today))
    shard = with_pregnancies(shard)
    last = shard.last_entry if today is None else np.full(len(shard), today)
    cycles = find_cycles(shard)
    days = find_days(shard, cycles, last + ahead)
    estimates = estimate(shard, cycles, days, last)

    without = np.setdiff1d(np.arange(len(shard)), cycles.person)
    person = np.append(days.person, without)
    silent = days.day > shard.last_entry[days.person] + MOST_DAYS_AHEAD
    status = np.where(silent & (days.status == OK), STALE, days.status)
    status = np.append(status, np.full(len(without), len(STATUSES)))
    table = pd.DataFrame(
        {
            "user_id": shard.ids(person),
            "date": to_dates(np.append(days.day, last[without])),
            "status": pd.array([*STATUSES, "no_periods"], dtype="str").take(status),
        }
    )
    for name, values in estimates._asdict().items():
        values = np.append(values, np.zeros(len(without))).clip(0, 1).round(6)
        table[name] = np.where(status == OK, values, np.nan)
    return table.take(np.argsort(person, kind="stable")).reset_index(drop=True)
