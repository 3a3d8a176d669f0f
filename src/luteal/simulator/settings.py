"""Everything that describes a population. The defaults are those of tracker users."""

# The distributions are immutable, so they are safe as defaults.
# ruff: noqa: RUF009

from dataclasses import dataclass
from typing import NamedTuple

from luteal.simulator.distributions import Chance, Curve, Gamma, LogNormal, Normal
from luteal.simulator.vocabulary import CATEGORIES, Category

YEAR = 365.25


class Method(NamedTuple):
    """A hormonal contraceptive, and how its users bleed."""

    name: str
    share: float
    interval_days: float
    """The median, from the start of one bleed to the next."""
    interval_log_sd: float
    bleed_days: float
    spotting_per_90_days: float
    amenorrhoea_share: float


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A distribution is drawn once per person, unless its note says otherwise."""

    # Who they are
    age_at_quantile: Curve = Curve(
        (0, 0.06, 0.419, 0.66, 0.871, 0.95, 0.992, 1), (13, 16, 21, 26, 34, 41, 50, 58)
    )
    height_cm: Normal = Normal(165, 7)
    bmi_above_15: LogNormal = LogNormal(8.5, 0.55)
    anonymous_share: float = 0.02
    """No age, body size or contraception is on record."""
    no_body_size_share: float = 0.35
    undated_share: float = 0.0

    # Natural cycles
    cycle_days: Normal = Normal(26.15, 2.4)
    """Her usual length at age 37, before what irregularity adds."""
    luteal_days: Normal = Normal(12.4, 1.9)
    variability_days: LogNormal = LogNormal(2.25, 0.68)
    """The scale of her follicular phase's changes from cycle to cycle, at age 37."""
    length_per_variability: float = 0.78
    """Irregular people also have longer cycles."""
    luteal_sd_per_variability: float = 0.7
    max_luteal_sd_days: float = 1.6
    skew: Gamma = Gamma(0.25, 20)
    autocorrelation: Chance = Chance(0.08, 20)
    drift_days: Gamma = Gamma(0.15, 2)
    """The SD of each step in the slow wandering of her usual length."""
    drift_memory: float = 0.97
    delay_chance: Chance = Chance(0.025, 15)
    delay_days: Gamma = Gamma(10, 1.3)
    """Per cycle: how long an upset, such as illness, puts ovulation off."""
    anovulation_chance: Chance = Chance(0.08, 12)
    anovulatory_variability: float = 2.1
    days_by_age: Curve = Curve(
        (18, 21, 27, 33, 37, 42, 47, 52), (0.7, 1.2, 0.9, 0.25, 0, -0.7, -0.9, -1.5)
    )
    """Besides what her greater variability adds at either end."""
    variability_by_age: Curve = Curve(
        (18, 22, 27, 37, 42, 48, 52), (1.8, 1.4, 1.22, 1, 1.08, 1.4, 4.3)
    )
    days_by_bmi: Curve = Curve((22, 27, 32, 37, 42), (0, 0.3, 0.5, 0.8, 1.5))

    # Bleeding
    period_days: Normal = Normal(4.63, 1.13)
    period_sd_days: float = 0.85
    heaviness: Normal = Normal(0, 0.55)
    flow_sd: float = 0.83
    first_day_flow: float = 0.0
    flow_by_progress: Curve = Curve((0.2, 0.5, 1), (0.95, 0.3, -1.3))
    """Later days, by how far through the period they are."""
    flow_thresholds: tuple[float, float] = (-0.28, 0.73)
    """Where light turns to medium, and medium to heavy."""
    hormonal_flow: float = -0.3
    spotting_days: Gamma = Gamma(0.35, 0.45)
    """Per cycle on average, as she would log them."""
    spotting_places: tuple[float, float, float] = (0.55, 0.25, 0.2)
    """Just after a period, just before the next, and anywhere between."""

    # Contraception and pregnancy
    hormonal_share: float = 0.27
    hormonal_starts_per_year: float = 0.06
    hormonal_stops_per_year: float = 0.2
    methods: tuple[Method, ...] = (
        Method("combined_pill", 0.66, 28, 0.035, 4.3, 0.5, 0),
        Method("patch", 0.02, 28, 0.035, 4.5, 0.5, 0),
        Method("ring", 0.04, 28, 0.035, 4.3, 0.5, 0),
        Method("progestin_pill", 0.08, 28, 0.3, 4.2, 4, 0.08),
        Method("hormonal_iud", 0.1, 33, 0.35, 3.2, 3.5, 0.3),
        Method("implant", 0.07, 32, 0.5, 5.5, 7, 0.2),
        Method("injection", 0.03, 50, 0.55, 4.5, 3, 0.5),
    )
    amenorrhoea_days: LogNormal = LogNormal(200, 0.5)
    """Per cycle: the wait between bleeds for those whose method all but stops them."""
    pregnancies_per_year: Curve = Curve((16, 22, 30, 36, 45), (0.01, 0.04, 0.1, 0.07, 0))
    loss_share: float = 0.25
    loss_days: LogNormal = LogNormal(48, 0.25)
    """Per pregnancy, like the three below; it and `birth_days` count from conception."""
    birth_days: Normal = Normal(265, 12)
    return_after_loss_days: LogNormal = LogNormal(36, 0.2)
    return_after_birth_days: LogNormal = LogNormal(110, 0.6)
    pregnancy_marked_share: float = 0.5
    pregnancy_noticed_days: int = 18
    """After conception."""

    # Logging
    min_history_days: int = 100
    further_history_days: Gamma = Gamma(665, 0.56)
    max_history_days: int = 3652
    joins_mid_cycle_share: float = 0.3
    miss_chance: Chance = Chance(0.021, 4)
    break_chance: Chance = Chance(0.084, 4)
    """Per cycle: she puts the tracker away."""
    break_cycles: LogNormal = LogNormal(4, 0.65)
    hide_chance: Chance = Chance(0.004, 3)
    hide_gap_chance: float = 0.08
    """She hides a cycle that only looks long because she missed a period."""
    first_day_only_share: float = 0.05
    first_day_only_chance: Chance = Chance(0.04, 3)
    """Per period, for everyone else."""
    skip_day_chance: Chance = Chance(0.03, 5)
    starts_only: bool = False
    """The record is a list of first days, with no flow."""
    flow_known: bool = True
    fade_days: LogNormal = LogNormal(300, 0.8)
    lasting_interest: Chance = Chance(0.6, 3)
    """What is left of her symptom logging once the novelty has faded."""
    faded_miss_factor: float = 1.0
    """With no interest left, she would miss this many times more periods again."""

    # Symptoms
    symptom_logger_share: float = 0.84
    daily_logger_share: float = 0.01
    daily_visit_chance: Chance = Chance(0.8, 8)
    first_day_visit_chance: Chance = Chance(0.76, 4)
    period_visit_chance: Chance = Chance(0.27, 2)
    premenstrual_visit_chance: Chance = Chance(0.1, 6)
    other_visit_chance: Chance = Chance(0.015, 40)
    breadth: Gamma = Gamma(1, 3)
    """Scales her chance of tracking each category."""
    item_propensity: Gamma = Gamma(1, 1.2)
    """Per person and item."""
    categories: tuple[Category, ...] = CATEGORIES
