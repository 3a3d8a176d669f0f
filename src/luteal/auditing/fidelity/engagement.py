"""How often people log, and the three patterns in which they do."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline

from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, needs
from luteal.cohort.schema import Array

MEASURES = ("day_share", "week_share", "events_12_weeks", "events_36_weeks")
ARCHETYPES = 3
COMPONENTS = 10
HEAT_MAP_PEOPLE = 200


def engagement(contrast: Contrast) -> Json:
    _with_a_window(contrast)
    return {name: contrast.mean(contrast.column(name)) for name in MEASURES}


def archetypes(contrast: Contrast, heat_map: bool = False) -> Json:
    """Each cohort is clustered alone; each real cluster is then paired with a synthetic one.

    `share` sorts both cohorts into the real clusters, so that the shares are of the same thing.
    """
    logged, windowed = contrast.people.logged, _with_a_window(contrast)
    days = {
        "real": logged[windowed & contrast.is_real],
        "synthetic": logged[windowed & ~contrast.is_real],
    }
    fitted = {side: _clustered(rows, contrast.seed) for side, rows in days.items()}
    clusters = {
        side: [rows[fitted[side][-1].labels_ == label] for label in range(ARCHETYPES)]
        for side, rows in days.items()
    }
    smallest = min(len(rows) for side in clusters.values() for rows in side)
    needs(smallest >= SMALLEST_CELL, f"a pattern has fewer than {SMALLEST_CELL} people")
    profiles = {side: np.array([rows.mean(axis=0) for rows in clusters[side]]) for side in days}
    _, partner = linear_sum_assignment(cdist(profiles["real"], profiles["synthetic"]))
    nearest = fitted["real"].predict(logged.astype(np.float32))
    rng = np.random.default_rng(contrast.seed)

    def pattern(side: str, label: int) -> Json:
        rows = clusters[side][label]
        shown = {
            "own_share": len(rows) / len(days[side]),
            "profile": profiles[side][label].round(2),
        }
        return shown | ({"heat_map": _heat_map(rows, rng)} if heat_map else {})

    return {
        "patterns": [
            {
                "share": contrast.share(np.where(windowed, nearest == label, np.nan)),
                "real": pattern("real", label),
                "synthetic": pattern("synthetic", partner[label]),
            }
            for label in np.argsort(profiles["real"].mean(axis=1))
        ]
    }


def _with_a_window(contrast: Contrast) -> Array:
    has_diaries = contrast.topics.symptoms or contrast.people.period_counts.any()
    needs(has_diaries, "the source has only the first day of each period, not daily entries")
    windowed = ~np.isnan(contrast.column("day_share"))
    needs(contrast.has_enough(windowed), "too few people log beyond their third cycle")
    return windowed


def _clustered(days: Array, seed: int) -> Pipeline:
    distinct = len(np.unique(np.packbits(days, axis=1), axis=0))
    needs(distinct > COMPONENTS, "too few people differ in the days on which they log")
    state = seed % 2**32
    steps = PCA(COMPONENTS, random_state=state), KMeans(ARCHETYPES, n_init=10, random_state=state)
    return make_pipeline(*steps).fit(days.astype(np.float32))


def _heat_map(days: Array, rng: np.random.Generator) -> list[str]:
    """Some people's own days as zeros and ones, the most active first."""
    rows = rng.permutation(days)[:HEAT_MAP_PEOPLE].astype(int)
    return ["".join(map(str, row)) for row in sorted(rows, key=np.sum, reverse=True)]
