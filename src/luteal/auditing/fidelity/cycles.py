"""Cycle and period lengths and their variability, overall and in subgroups."""

import numpy as np

from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, needs
from luteal.auditing.fidelity.distributions import describe, histogram, tails
from luteal.cohort.schema import Array

BIN_WIDTHS = {
    "cycles": 1,
    "cycle_length": 1,
    "period_length": 0.5,
    "mean_cld": 1,
    "median_cld": 1,
    "max_cld": 1,
    "lapses": 1,
    "lapse_length": 30,
}
BY_AGE = ("cycle_length", "period_length", "median_cld")
WITH_TAILS = (*BY_AGE, "max_cld")
BY_CONTRACEPTION = (*BY_AGE, "day_share")


def cycles(contrast: Contrast) -> Json:
    """Each person's own figures, and then all cycles pooled."""
    _needs_cycles(contrast)
    people = contrast.people
    return {
        **_per_person(contrast),
        "pooled": {
            "cycle_length": _pooled(contrast, people.length_counts),
            "period_length": _pooled(contrast, people.period_counts),
        },
    }


def drift(contrast: Contrast) -> Json:
    """The mean of everyone's first cycle, second cycle and so on."""
    _needs_cycles(contrast)
    return {
        "cycle_length": [contrast.mean(place) for place in contrast.people.successive_lengths.T],
        "period_length": [contrast.mean(place) for place in contrast.people.successive_periods.T],
    }


def percentiles(contrast: Contrast) -> Json:
    _needs_cycles(contrast)
    return {name: tails(contrast, contrast.column(name)) for name in WITH_TAILS}


def ages(contrast: Contrast) -> Json:
    needs(contrast.has_enough(~np.isnan(contrast.column("age"))), "ages are not recorded")
    strata = _by_age(contrast)
    needs(strata, f"no age group has {SMALLEST_CELL} real and {SMALLEST_CELL} synthetic people")
    return strata


def variability(contrast: Contrast) -> Json:
    """The highly variable people and the others, each described as the whole cohort is."""
    variable = contrast.column("highly_variable")
    contrast = contrast.within(~np.isnan(variable))
    needs(contrast.has_enough(), "too few people have two complete cycles")
    groups = {"highly_variable": variable == 1, "not_highly_variable": variable == 0}
    return {
        "highly_variable_share": contrast.share(variable),
        "groups": {
            name: {
                "people": group.count(),
                "cycles": _per_person(group),
                "drift": drift(group),
                "tails": percentiles(group),
                "ages": _by_age(group),
            }
            for name, group in contrast.strata(groups).items()
        },
    }


def contraception(contrast: Contrast) -> Json:
    """By the method stated on her first day, which is all that a synthetic person has."""
    hormonal = contrast.column("hormonal")
    needs(contrast.has_enough(~np.isnan(hormonal)), "birth control is not recorded")
    groups = {"hormonal": hormonal == 1, "not_hormonal": hormonal == 0}
    strata = contrast.within(~np.isnan(hormonal)).strata(groups)
    needs("hormonal" in strata, "too few people use hormonal contraception, or too few do not")
    return {
        "hormonal_share": contrast.share(hormonal),
        "groups": {name: _means(group, BY_CONTRACEPTION) for name, group in strata.items()},
    }


def _needs_cycles(contrast: Contrast) -> None:
    needs(contrast.has_enough(contrast.column("cycles") > 0), "too few have a complete cycle")


def _per_person(contrast: Contrast) -> Json:
    return {
        name: describe(contrast, contrast.column(name), width) for name, width in BIN_WIDTHS.items()
    }


def _pooled(contrast: Contrast, counts: Array) -> Json | None:
    if not contrast.has_enough(counts.sum(axis=1) > 0):
        return None
    return histogram(contrast, counts, np.arange(counts.shape[1]), 1)


def _by_age(contrast: Contrast) -> Json:
    age = contrast.column("age")
    groups = {
        name: (age >= youngest) & (age <= oldest)
        for name, (youngest, oldest) in contrast.age_strata.items()
    }
    strata = contrast.within(~np.isnan(age)).strata(groups)
    return {name: _means(group, BY_AGE) for name, group in strata.items()}


def _means(contrast: Contrast, names: tuple[str, ...]) -> Json:
    means = {name: contrast.mean(contrast.column(name)) for name in names}
    return {"people": contrast.count(), **means}
