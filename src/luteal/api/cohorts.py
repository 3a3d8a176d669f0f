"""Verbs that read and write cohorts."""

from collections.abc import Iterator

import pandas as pd

from luteal.arguments import checked
from luteal.cohort import Cohort
from luteal.cycle import cycle_table, daily_table
from luteal.io import Source, read


@checked
def cycles(source: Source, *, daily: bool = False) -> pd.DataFrame:
    """Everyone's cycles: `user_id, start, length, period_length, excluded`.

    With `daily`, a row per day instead: `user_id, date, cycle_day, phase, excluded`.
    """
    return pd.concat(cycles_in_parts(read(source), daily=daily), ignore_index=True)


def cycles_in_parts(cohort: Cohort, *, daily: bool) -> Iterator[pd.DataFrame]:
    return map(daily_table if daily else cycle_table, cohort.shards())
