"""The populations on offer, each a mixture of settings."""

from dataclasses import replace
from typing import Literal

from luteal.simulator.distributions import Chance, Curve, Gamma, LogNormal, Normal
from luteal.simulator.settings import Settings

Prior = Literal["tracker", "wide", "shifted"]

TRACKER = Settings()

_VARIED = replace(
    TRACKER,
    age_at_quantile=Curve((0, 0.12, 0.85, 1), (13, 21, 41, 55)),
    anonymous_share=0.4,
    undated_share=0.15,
    cycle_days=Normal(26.6, 2.4),
    variability_days=LogNormal(1.5, 0.65),
    anovulatory_variability=1.5,
    skew=Gamma(0.3, 3),
    autocorrelation=Chance(0.12, 6),
    drift_days=Gamma(0.22, 1.5),
    period_days=Normal(5, 1.3),
    heaviness=Normal(0, 0.8),
    hormonal_share=0.12,
    hormonal_starts_per_year=0.03,
    min_history_days=0,
    further_history_days=Gamma(700, 0.8),
    miss_chance=Chance(0.06, 6),
    break_chance=Chance(0.015, 4),
    symptom_logger_share=0.9,
    daily_logger_share=0.06,
    period_visit_chance=Chance(0.5, 2),
    other_visit_chance=Chance(0.05, 6),
    breadth=Gamma(1.3, 1.5),
)

_STUDY = replace(
    _VARIED,
    age_at_quantile=Curve((0, 0.9, 1), (18, 41, 50)),
    undated_share=0.5,
    hormonal_share=0,
    hormonal_starts_per_year=0,
    pregnancy_marked_share=0.9,
    further_history_days=Gamma(420, 1.2),
    joins_mid_cycle_share=0,
    miss_chance=Chance(0),
    break_chance=Chance(0),
    hide_chance=Chance(0),
    first_day_only_share=0,
    first_day_only_chance=Chance(0),
    skip_day_chance=Chance(0),
    symptom_logger_share=0,
)

_UNUSUAL_CYCLES = replace(
    _VARIED,
    cycle_days=Normal(31, 8),
    variability_days=LogNormal(2.6, 0.95),
    delay_chance=Chance(0.06, 5),
    delay_days=Gamma(18, 1),
    anovulation_chance=Chance(0.15, 4),
    autocorrelation=Chance(0.2, 4),
    drift_days=Gamma(0.45, 1),
)

_LONG_CYCLES = replace(_VARIED, cycle_days=Normal(58, 18), variability_days=LogNormal(2.5, 0.7))

_SKIPPER = replace(
    _VARIED,
    miss_chance=Chance(0.2, 6),
    break_chance=Chance(0.04, 4),
    first_day_only_share=0.25,
    skip_day_chance=Chance(0.12, 4),
    lasting_interest=Chance(0.4, 2),
)

_SHIFTED = replace(
    TRACKER,
    cycle_days=Normal(27.5, 3),
    luteal_days=Normal(11.6, 2.2),
    variability_days=LogNormal(2.7, 0.68),
    anovulation_chance=Chance(0.14, 8),
    miss_chance=Chance(0.04, 4),
)

_STARTS_ONLY = replace(_STUDY, starts_only=True, flow_known=False)
_SOME_MISSED = Chance(0.1, 10)

MIXTURES: dict[str, tuple[tuple[float, Settings], ...]] = {
    "tracker": ((1, TRACKER),),
    "wide": (
        (0.22, _VARIED),
        (0.05, _LONG_CYCLES),
        (0.13, _UNUSUAL_CYCLES),
        (0.10, _SKIPPER),
        (0.16, _STUDY),
        (0.04, replace(_STUDY, flow_known=False)),
        (0.14, _STARTS_ONLY),
        (0.07, replace(_STUDY, miss_chance=_SOME_MISSED)),
        (0.09, replace(_STARTS_ONLY, miss_chance=_SOME_MISSED)),
    ),
    "shifted": ((1, _SHIFTED),),
}
"""Each prior's groups, with their shares."""


def measuring(prior: Prior, settings: Settings) -> Settings:
    """Those who also take their temperature: few use hormones, or put the tracker away."""
    if prior == "wide":  # a model must not learn that a few steady cycles rule out a late one
        settings = replace(settings, delay_chance=Chance(0.06, 30))
    return replace(
        settings,
        hormonal_share=min(settings.hormonal_share, 0.04),
        hormonal_starts_per_year=min(settings.hormonal_starts_per_year, 0.01),
        break_chance=Chance(min(settings.break_chance.mean, 0.01), 4),
    )
