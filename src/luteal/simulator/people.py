"""Each person's body: what stays the same from one cycle to the next."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from luteal.cohort.schema import Array
from luteal.simulator.distributions import happens
from luteal.simulator.settings import Settings


@dataclass(frozen=True)
class People:
    """One value per person. Her days count from the start of her first true cycle."""

    age: Array
    height: Array
    bmi: Array
    cycle_days: Array
    luteal_days: Array
    variability: Array
    skew: Array
    autocorrelation: Array
    drift_days: Array
    delay_chance: Array
    anovulation_chance: Array
    period_days: Array
    heaviness: Array
    spotting_days: Array
    method: Array
    """The index in `Settings.methods` of the one she takes, if she ever takes one."""
    amenorrhoeic: Array
    """Whether that method all but stops her bleeding."""

    def __len__(self) -> int:
        return len(self.age)


def draw_people(rng: Generator, count: int, settings: Settings) -> People:
    bmi = np.minimum(15 + settings.bmi_above_15.draw(rng, count), 65)
    method = rng.choice(len(settings.methods), count, p=[m.share for m in settings.methods])
    return People(
        age=settings.age_at_quantile.at(rng.random(count)),
        height=settings.height_cm.draw(rng, count),
        bmi=bmi,
        cycle_days=settings.cycle_days.draw(rng, count).clip(20) + settings.days_by_bmi.at(bmi),
        luteal_days=settings.luteal_days.draw(rng, count).clip(7, 16),
        variability=settings.variability_days.draw(rng, count).clip(max=25),
        skew=settings.skew.draw(rng, count).clip(0.01, 0.8),
        autocorrelation=settings.autocorrelation.draw(rng, count),
        drift_days=settings.drift_days.draw(rng, count),
        delay_chance=settings.delay_chance.draw(rng, count),
        anovulation_chance=settings.anovulation_chance.draw(rng, count),
        period_days=settings.period_days.draw(rng, count).clip(2),
        heaviness=settings.heaviness.draw(rng, count),
        spotting_days=settings.spotting_days.draw(rng, count),
        method=method,
        amenorrhoeic=happens(rng, of_method(settings, "amenorrhoea_share")[method]),
    )


def of_method(settings: Settings, field: str) -> Array:
    """One field of every hormonal method, to be indexed by `People.method`."""
    return np.array([getattr(method, field) for method in settings.methods])
