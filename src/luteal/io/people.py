"""Who is in an import, and one row of facts for each, from any number of sources."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from luteal.cohort.schema import OPEN_END, USER_COLUMNS, Array, complete_users
from luteal.io.tally import Tally

PLAUSIBLE = {"age": (5, 120), "height": (100, 250), "weight": (20, 400), "bmi": (8, 150)}
FLAGS = ("dates_known", "period_length_known")
FACTS = tuple(name for name in USER_COLUMNS if name not in ("user_id", *FLAGS))
UNDATED = -OPEN_END
COMPACT_ROWS = 4_000_000


class People:
    def __init__(self, tally: Tally) -> None:
        self.numbers: dict[str, int] = {}
        """Each id's person number, in order of appearance."""
        self._ids = pa.array([], pa.large_string())
        self._tally = tally
        self._facts: dict[str, list[pd.DataFrame]] = {name: [] for name in FACTS}
        self._lacking: dict[str, list[Array]] = {flag: [] for flag in FLAGS}

    def number(self, ids: Iterable[str]) -> Array:
        numbers = self.numbers
        return np.array([numbers.setdefault(id_, len(numbers)) for id_ in ids], dtype=np.int32)

    def find(self, cells: pa.Array) -> Array:
        """The number of each cell that is exactly a known id, else -1."""
        new = pa.array(islice(self.numbers, len(self._ids), None), pa.large_string())
        # In a cell, an apostrophe or a quote may not be part of the id.
        new = pc.if_else(pc.match_substring_regex(new, "['\"]"), None, new)
        self._ids = pa.concat_arrays([self._ids, new])
        found = pc.index_in(cells.cast(pa.large_string()), self._ids, skip_nulls=True)
        return np.array(found.fill_null(-1))

    def add_fact(self, name: str, person: Array, value: Array, day: Array | int = UNDATED) -> None:
        """An undated fact beats a dated one, an earlier day a later, and a later row an earlier."""
        held = self._facts[name]
        held.append(pd.DataFrame({"person": person, "value": value, "day": day}).dropna())
        if sum(map(len, held[1:])) > COMPACT_ROWS:
            held[:] = [self._settle(held)]

    def clear_flag(self, flag: str, person: Array) -> None:
        self._lacking[flag].append(np.unique(person))

    def table(self) -> pd.DataFrame:
        """A row per person number."""
        users = pd.DataFrame({"user_id": list(self.numbers)})
        for name, held in self._facts.items():
            if held:
                users[name] = self._settle(held).set_index("person")["value"]
        for flag, lacking in self._lacking.items():
            if lacking:
                users[flag] = ~users.index.isin(np.concatenate(lacking))
        users = complete_users(users)
        bmi = users["weight"] / (users["height"] / 100) ** 2
        return users.assign(bmi=users["bmi"].fillna(bmi.where(bmi.between(*PLAUSIBLE["bmi"]))))

    def _settle(self, held: list[pd.DataFrame]) -> pd.DataFrame:
        facts = pd.concat(held).sort_values("day", ascending=False, kind="stable")
        undated = facts[facts["day"] == UNDATED].drop_duplicates()
        overruled = undated["person"].duplicated().sum()
        self._tally.left_out["demographic values that a later row contradicts"] += overruled
        return facts.drop_duplicates("person", keep="last")
