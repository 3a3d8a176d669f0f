"""Matching a table that has a `user_id` column to a table of people."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from luteal.cohort import ragged
from luteal.cohort.schema import Array

Row = int | np.integer


def rows_in(users: pd.DataFrame, ids: pd.Series | pd.Index) -> Array:
    """Each id's row in `users`, or -1. Pandas would make a Python string of each."""
    wanted, known = (pa.array(column, pa.large_string()) for column in (ids, users["user_id"]))
    return np.asarray(pc.index_in(wanted, known).fill_null(-1))


def dealer(users: pd.DataFrame, table: pd.DataFrame) -> Callable[[Row, Row], pd.DataFrame]:
    """Gives the rows of the people from `first` up to `stop`, without a search of the table."""
    owner = rows_in(users, table["user_id"])
    order = ragged.stable_order(owner)
    starts = np.searchsorted(owner[order], np.arange(len(users) + 1))

    def rows_of(first: Row, stop: Row) -> pd.DataFrame:
        return table.iloc[np.sort(order[starts[first] : starts[stop]])].reset_index(drop=True)

    return rows_of
