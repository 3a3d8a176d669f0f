"""The cohort table: who is in the training, validation and test parts."""

import numpy as np
import pandas as pd

from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, is_tiny
from luteal.auditing.fidelity.populations import OLDEST, YOUNGEST, ever_birth_control
from luteal.cohort import Cohort, Shard
from luteal.cohort.split import TEST, TRAIN, VALIDATION, split_of
from luteal.cycle import find_cycles

TOTALS = ("people", "cycles", "events")


def cohort_table(cohort: Cohort, fold: int) -> Json:
    """Counts for `all` and each part. Those of a kind of person are to the nearest ten."""
    parts = [TRAIN, VALIDATION, TEST]
    counts = cohort.table(lambda shard: _counts(shard, fold)).groupby("part").sum()
    counts = counts.reindex(parts, fill_value=0)
    if not counts.pop("method stated").any() and not counts["with birth control"].any():
        del counts["with birth control"]
    counts.loc["all"] = counts.sum()
    return {part: _shown(counts.loc[part]) for part in ["all", *parts]}


def _counts(shard: Shard, fold: int) -> pd.DataFrame:
    cycles, age = find_cycles(shard), np.floor(shard.users["age"])
    table = pd.DataFrame(
        {
            "people": np.ones(len(shard), dtype=int),
            "cycles": np.bincount(cycles.person[cycles.complete], minlength=len(shard)),
            "events": np.diff(shard.offsets),
            f"under {YOUNGEST}": age < YOUNGEST,
            f"aged {YOUNGEST} to {OLDEST}": age.between(YOUNGEST, OLDEST),
            f"over {OLDEST}": age > OLDEST,
            "age unknown": age.isna(),
            "with birth control": ever_birth_control(shard),
            "method stated": shard.users["birth_control"].notna(),
            "part": split_of(shard.users["user_id"].tolist(), fold),
        }
    )
    return table.groupby("part", as_index=False).sum()


def _shown(counts: pd.Series) -> Json:
    if is_tiny(counts["people"]):
        return dict.fromkeys(counts.index)
    rounded = {name: SMALLEST_CELL * round(int(n) / SMALLEST_CELL) for name, n in counts.items()}
    return {
        name: int(n) if name in TOTALS else None if is_tiny(n) else rounded[name]
        for name, n in counts.items()
    }
