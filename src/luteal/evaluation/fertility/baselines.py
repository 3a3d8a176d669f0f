"""The thesis's three baselines: each names one ovulation day, from earlier cycles' labels."""

import numpy as np
import pandas as pd

from luteal.evaluation.fertility.yardsticks import Labelled
from luteal.ovulation.curves import Estimates, given_ovulation

BASELINES = ("her mean", "previous cycle", "population mean")


def baseline_estimates(people: Labelled, population: float, curve: str) -> dict[str, Estimates]:
    """`population` is the mean day of ovulation, which stands in until she has one of her own."""
    person = people.cycles.person
    before = pd.Series(people.ovulation_day).groupby(person).shift()
    total, count = (of.groupby(person).cumsum() for of in (before.fillna(0), before.notna()))
    guesses = (total / count, before.groupby(person).ffill(), before * np.nan)
    days = (guess.fillna(population).round().to_numpy()[people.days.cycle] for guess in guesses)
    return {
        name: given_ovulation(day - people.cycle_day, curve)
        for name, day in zip(BASELINES, days, strict=True)
    }
