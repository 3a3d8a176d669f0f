"""Whole distributions: their shapes, ranks and tails."""

import numpy as np
from scipy import sparse, stats

from luteal.auditing.fidelity.contrast import OBSERVED, Contrast, difference, divergence
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, is_tiny
from luteal.cohort.schema import Array
from luteal.stats.distances import js_divergence, kl_divergence, shares, superiority

PERCENTILES = (1, 5, 10, 50, 90, 95, 99)


def describe(contrast: Contrast, values: Array, bin_width: float) -> Json | None:
    """A value per person: its mean, Mann-Whitney test and histogram."""
    known = contrast.included & ~np.isnan(values)
    if not contrast.has_enough(known) or is_tiny(contrast.count(values > 0)["real"]):
        return None
    sides = values[known & contrast.is_real], values[known & ~contrast.is_real]
    bins, counts = _one_hot(np.floor(values / bin_width + 0.5))
    return {
        "mean": contrast.mean(values),
        "mann_whitney": {
            "p_value": stats.mannwhitneyu(*sides).pvalue,
            "superiority": ranking(contrast, values),
        },
        **histogram(contrast, counts, bins * bin_width, bin_width),
    }


def ranking(contrast: Contrast, values: Array) -> Json:
    """The chance that a synthetic person's value exceeds a real one's; a half if they are alike."""
    chance = superiority(*contrast.sums(_one_hot(values)[1]))
    return difference(np.full_like(chance, 0.5), chance)


def histogram(contrast: Contrast, counts: Array, centres: Array, bin_width: float) -> Json:
    """From people by bins. Neighbouring bins merge until each holds enough real people."""
    counts = sparse.csc_array(counts)
    starts = _merged_bins(sparse.csc_array(counts[contrast.included & contrast.is_real]))
    real, synthetic = (np.add.reduceat(side, starts, axis=1) for side in contrast.sums(counts))
    return {
        "edges": centres[starts[1:] - 1] + bin_width / 2,
        "real": shares(real[OBSERVED]),
        "synthetic": shares(synthetic[OBSERVED]),
        **divergences(real, synthetic),
    }


def divergences(real: Array, synthetic: Array) -> Json:
    js = js_divergence(real, synthetic)
    return {
        "kl_divergence": divergence(kl_divergence(real, synthetic)),
        "js_divergence": divergence(js),
        "js_distance": divergence(js, np.sqrt),
    }


def tails(contrast: Contrast, values: Array) -> Json:
    """Percentiles to a tenth of a day, of those with enough people beyond them."""
    people = min(contrast.count(~np.isnan(values)).values())
    shown = [p for p in PERCENTILES if people * min(p, 100 - p) >= 100 * SMALLEST_CELL]
    if not shown:
        return {}
    levels, counts = _one_hot(values.round(1))
    running = [side.cumsum(axis=1) for side in contrast.sums(counts)]
    return {
        f"p{p}": difference(*(levels[(100 * r >= p * r[:, -1:]).argmax(axis=1)] for r in running))
        for p in shown
    }


def _one_hot(values: Array) -> tuple[Array, Array]:
    """The distinct values in order, and people by those."""
    known = np.flatnonzero(~np.isnan(values))
    levels, level = np.unique(values[known], return_inverse=True)
    shape = (len(values), len(levels))
    return levels, sparse.csr_array((np.ones(len(known)), (known, level)), shape=shape)


def _merged_bins(real: sparse.csc_array) -> Array:
    """The first column of each merged bin. What is left over at the end joins the last."""
    bounds, people = [0], set()
    for column in range(real.shape[1]):
        people.update(real.indices[real.indptr[column] : real.indptr[column + 1]][:SMALLEST_CELL])
        if len(people) >= SMALLEST_CELL:
            bounds.append(column + 1)
            people.clear()
    return np.array(bounds[:-1] or [0])
