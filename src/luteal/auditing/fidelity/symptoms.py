"""What people log, when in the cycle, and how far each keeps to her habits."""

import numpy as np
from scipy import stats

from luteal.auditing.fidelity.contrast import OBSERVED, Contrast, difference, divergence
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, is_tiny, needs
from luteal.auditing.fidelity.distributions import divergences
from luteal.auditing.fidelity.summaries import CYCLE_TRAITS, trait_names
from luteal.auditing.fidelity.topics import OTHER
from luteal.cohort.schema import Array
from luteal.cycle import PHASES
from luteal.stats.distances import largest_gap, shares

SYMPTOM_HABITS = 6
NO_SYMPTOMS = f"no symptom is logged by {SMALLEST_CELL} or more of these people"


def categories(contrast: Contrast) -> Json:
    """Each category's share of all entries."""
    counts, names = contrast.people.category_counts, [*contrast.topics.categories, OTHER]
    named = [
        i for i in range(len(names) - 1) if _real_users(contrast, counts[:, i]) >= SMALLEST_CELL
    ]
    rest = np.delete(counts, named, axis=1).sum(axis=1)
    counts, names = counts[:, named], [names[i] for i in named]
    if rest.any() and not is_tiny(_real_users(contrast, rest)):
        counts, names = np.column_stack([counts, rest]), [*names, OTHER]
    needs(len(names) > 1, NO_SYMPTOMS)
    real, synthetic = contrast.sums(counts)
    needs(synthetic[OBSERVED].any(), "the synthetic people log none of the real categories")
    table = np.array([real[OBSERVED], synthetic[OBSERVED]])
    test = stats.chi2_contingency(table, correction=False)
    chi_squares = _chi_square(real, synthetic)
    return {
        "shares": {
            names[i]: difference(shares(real)[:, i], shares(synthetic)[:, i])
            for i in np.argsort(-real[OBSERVED], kind="stable")
        },
        "largest_gap": divergence(largest_gap(real, synthetic)),
        # Read the floor: the p-value takes one person's entries to be independent.
        "chi_square": {"p_value": test.pvalue, "dof": test.dof, **divergence(chi_squares)},
        **divergences(real, synthetic),
    }


def phases(contrast: Contrast) -> Json:
    """Entries of each common symptom per 100 days of each phase."""
    people = contrast.people
    users = (people.symptom_counts[contrast.is_real] > 0).sum(axis=0)
    symptom, phase = np.nonzero(users >= SMALLEST_CELL)
    needs(len(symptom), NO_SYMPTOMS)
    entries = contrast.sums(people.symptom_counts[:, symptom, phase])
    days = contrast.sums(people.phase_days)
    real, synthetic = (100 * n / d[:, phase] for n, d in zip(entries, days, strict=True))
    rates: Json = {}
    for cell, (which, when) in enumerate(zip(symptom, phase, strict=True)):
        by_phase = rates.setdefault(str(contrast.topics.symptoms[which]), dict.fromkeys(PHASES))
        by_phase[PHASES[when]] = difference(real[:, cell], synthetic[:, cell])
    return {
        "rates": rates,
        "mean_rate_error": divergence(np.abs(synthetic - real).mean(axis=1)),
        **divergences(*entries),
    }


def habits(contrast: Contrast) -> Json:
    """For each trait, the correlation across people of her earlier cycles with her later ones."""
    names = trait_names(contrast.topics)[: len(CYCLE_TRAITS) + SYMPTOM_HABITS]
    figures = {}
    for name, (early, late) in zip(names, contrast.people.halves.T, strict=False):
        if _real_users(contrast, np.nan_to_num(early + late)) >= SMALLEST_CELL:
            early, late = early - np.nanmean(early), late - np.nanmean(late)
            figures[name] = contrast.figure(
                _correlation, early, late, early**2, late**2, early * late
            )
    needs(any(figures.values()), "too few people have four complete cycles")
    return {name: figure for name, figure in figures.items() if figure}


def _real_users(contrast: Contrast, counts: Array) -> int:
    return contrast.count(counts > 0)["real"]


def _correlation(n: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    return (n * xy - x * y) / np.sqrt((n * xx - x**2) * (n * yy - y**2))


def _chi_square(real: Array, synthetic: Array) -> Array:
    """Pearson's statistic of the two-row table in every draw."""
    pooled = shares(real + synthetic)
    size = 1 / (1 / real.sum(axis=1) + 1 / synthetic.sum(axis=1))
    return size * np.nansum((shares(real) - shares(synthetic)) ** 2 / pooled, axis=1)
