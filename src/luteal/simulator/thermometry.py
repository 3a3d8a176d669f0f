"""Everything that describes a population's temperatures and thermometers. Degrees are Celsius."""

# The distributions are immutable, so they are safe as defaults.
# ruff: noqa: RUF009

from dataclasses import dataclass, replace

from luteal.cohort.readings import BASAL, CORE, DEVIATION, SKIN
from luteal.simulator.distributions import Chance, Gamma, LogNormal, Normal


@dataclass(frozen=True, kw_only=True)
class Thermometry:
    """A distribution is drawn once per person, unless its note says otherwise."""

    sensor: str
    baseline: Normal
    """Before ovulation; for a core sensor, at the night's lowest."""
    noise: LogNormal
    """The SD from night to night, before drift and the disturbances below."""
    noise_memory: float = 0.2
    drift_per_noise: float = 0.3
    """The SD of a slow wandering, as a share of her noise."""
    drift_days: float = 25

    # The rise
    rise: Normal = Normal(0.34, 0.08)
    rise_sd: float = 0.06
    """From cycle to cycle, like `lag_sd_days`."""
    lag_days: Normal = Normal(1.6, 0.55)
    """From ovulation to the middle of the rise."""
    lag_sd_days: float = 0.65
    ramp_days: LogNormal = LogNormal(2.2, 0.55)
    """Per cycle."""
    fall_day: Normal = Normal(-0.7, 0.9)
    """Per cycle: the middle of the fall, from the next period's first day."""
    dip: float = 0.0
    """On the day before ovulation. None by default: a model learns any cue that is planted."""
    hormonal_share_of_rise: float = 0.8
    pregnancy_high_days: int = 120

    # Disturbances
    fevers_per_year: float = 1.5
    fever: LogNormal = LogNormal(0.9, 0.45)
    """Per fever, like `fever_days`."""
    fever_days: Gamma = Gamma(3, 4)
    alcohol_chance: Chance = Chance(0.05, 10)
    """Per night, and mostly at weekends."""
    alcohol: Gamma = Gamma(0.22, 4)
    loose_chance: float = 0.01
    """Per night: poor contact, which reads low."""
    loose: Gamma = Gamma(0.3, 2)
    new_devices_per_year: float = 0.15
    device_offset_sd: float = 0.15

    # Gaps
    skip_chance: Chance = Chance(0.09, 6)
    period_skip_chance: Chance = Chance(0.2, 1.5)
    gaps_per_year: float = 3
    gap_days: LogNormal = LogNormal(3.5, 0.7)
    """Per gap."""
    worn_while_away: float = 0.7
    """The chance that readings go on through a cycle whose period she does not log."""

    # When it reads
    waking_hour: Normal = Normal(6.9, 0.8)
    waking_sd_hours: float = 0.45
    weekend_lie_in_hours: float = 0.9
    warming_per_hour: float = 0.0
    resolution: float = 0.01

    # Through the day, for a core sensor
    minutes_apart: int = 5
    lowest_hour: Normal = Normal(3.4, 1.3)
    lowest_sd_hours: float = 0.7
    amplitude: Normal = Normal(0.48, 0.08)
    flattening: float = 0.3
    """The share of the rise by which the daily swing's amplitude shrinks."""
    hourly_noise: float = 0.08
    reading_noise: float = 0.03
    exercise_chance: Chance = Chance(0.25, 4)
    exercise: Gamma = Gamma(0.8, 5)
    removal_chance: Chance = Chance(0.08, 6)
    removal_hours: LogNormal = LogNormal(1.5, 1.0)


_WRIST = Thermometry(
    sensor=SKIN,
    baseline=Normal(34.0, 0.45),
    noise=LogNormal(0.43, 0.25),
    loose_chance=0.02,
    loose=Gamma(1.2, 1.5),
    device_offset_sd=0.5,
)

TYPICAL = {
    CORE: Thermometry(
        sensor=CORE,
        baseline=Normal(36.5, 0.17),
        noise=LogNormal(0.08, 0.25),
        rise=Normal(0.43, 0.1),
        skip_chance=Chance(0.02, 10),
        period_skip_chance=Chance(0.4, 1),
        gaps_per_year=2,
        device_offset_sd=0.05,
    ),
    BASAL: Thermometry(
        sensor=BASAL,
        baseline=Normal(36.35, 0.18),
        noise=LogNormal(0.098, 0.25),
        warming_per_hour=0.06,
        worn_while_away=0.2,
    ),
    SKIN: _WRIST,
    DEVIATION: replace(
        _WRIST, sensor=DEVIATION, baseline=Normal(-0.14, 0.05), device_offset_sd=0.1
    ),
}


def _varied(typical: Thermometry) -> Thermometry:
    worn = typical.sensor in (SKIN, DEVIATION)
    return replace(
        typical,
        noise=LogNormal(0.26, 0.55) if worn else LogNormal(1.05 * typical.noise.median, 0.45),
        rise=Normal(typical.rise.mean, 0.12),
        skip_chance=Chance(0.14, 2),
        gaps_per_year=4,
        gap_days=LogNormal(4, 1.1),
        new_devices_per_year=0.4,
        worn_while_away=0.7,
        minutes_apart=60,
    )


def _shifted(typical: Thermometry) -> Thermometry:
    return replace(
        typical,
        noise=LogNormal(1.3 * typical.noise.median, typical.noise.log_sd),
        noise_memory=0.35,
        rise=Normal(0.85 * typical.rise.mean, typical.rise.sd),
        lag_days=Normal(2.3, 0.8),
        ramp_days=LogNormal(3.2, 0.55),
        dip=0.08,
        fevers_per_year=3,
        alcohol_chance=Chance(0.1, 10),
        gaps_per_year=2 * typical.gaps_per_year,
    )


THERMOMETRY = {
    "tracker": TYPICAL,
    "wide": {sensor: _varied(typical) for sensor, typical in TYPICAL.items()},
    "shifted": {sensor: _shifted(typical) for sensor, typical in TYPICAL.items()},
}
"""For each prior and sensor."""
