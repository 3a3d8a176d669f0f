"""A few figures that show at a glance whether two cohorts are alike."""

from collections.abc import Mapping

import pandas as pd

from luteal.cohort import Cohort
from luteal.cycle import cycle_table


def overview(cohorts: Mapping[str, Cohort]) -> pd.DataFrame:
    """A column per cohort."""
    return pd.DataFrame({name: _figures(cohort) for name, cohort in cohorts.items()})


def _figures(cohort: Cohort) -> dict[str, float]:
    cycles = cohort.table(cycle_table).query("not excluded").dropna(subset="length")
    length = cycles["length"].astype(float)
    return {
        "cycles a person": len(cycles) / len(cohort),
        "events a person": cohort.event_count / len(cohort),
        **{
            f"cycle length, P{share}": length.quantile(share / 100) for share in (5, 25, 50, 75, 95)
        },
        "cycle length, mean up to 90 days": length[length <= 90].mean(),
        "cycle length, SD up to 90 days": length[length <= 90].std(),
        "change between cycles, median": length.groupby(cycles["user_id"]).diff().abs().median(),
        "period length, mean": cycles["period_length"].astype(float).mean(),
    }
