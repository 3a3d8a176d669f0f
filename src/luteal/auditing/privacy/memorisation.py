"""Does the model, given her first three cycles, write out her fourth?"""

from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist
from sklearn.neighbors import NearestNeighbors

from luteal.auditing.privacy import measures
from luteal.auditing.privacy.futures import (
    PROMPT_CYCLES,
    ROLLOUTS,
    Futures,
    end_of,
    up_to,
    with_later_cycles,
)
from luteal.cohort.schema import Array
from luteal.events.tokens import Timelines

NEAR_DUPLICATE = 0.05
DETAILED_TOKENS = 16
"""A shorter cycle is little more than a period and a length, which anyone can guess."""


def memorisation(
    members: Futures,
    non_members: Futures,
    training: Timelines,
    size: int,
    rng: np.random.Generator,
) -> dict[str, Any] | None:
    """`training` is everyone that `members.real` was taken from the front of."""
    if not measures.can_compare(members.real, non_members.real):
        return None
    distances, recited = {}, []
    for name, futures in {"members": members, "non_members": non_members}.items():
        truth = fourth_cycles(futures.real)
        repeated = [cycle for cycle in truth for _ in range(ROLLOUTS)]
        each = _edit_distances(repeated, fourth_cycles(futures.generated))
        distances[name] = each.reshape(-1, ROLLOUTS).min(1)
        detailed = np.array([len(cycle) >= DETAILED_TOKENS for cycle in truth])
        recited.append(detailed & (distances[name] <= NEAR_DUPLICATE))
    distances["real_neighbour"] = _to_neighbours(
        with_later_cycles(training), len(members.real), size
    )
    return {
        "rollouts": ROLLOUTS,
        "near_duplicate_distance": NEAR_DUPLICATE,
        "detailed_tokens": DETAILED_TOKENS,
        "recited_gap": measures.rate_gap(*recited),
    } | {
        name: {
            "people": len(distance),
            "exact": measures.rate(distance == 0).to_json(),
            "near_duplicate": measures.rate(distance <= NEAR_DUPLICATE).to_json(),
            "edit_distance": measures.mean(distance, rng),
        }
        for name, distance in distances.items()
    }


def fourth_cycles(timelines: Timelines) -> list[list[int]]:
    starts, ends = (end_of(timelines, PROMPT_CYCLES + later) for later in (0, 1))
    return [timelines[i]["token"][starts[i] : ends[i]].tolist() for i in range(len(timelines))]


def _edit_distances(ours: list[list[int]], theirs: list[list[int]]) -> Array:
    return cpdist(ours, theirs, scorer=Levenshtein.normalized_distance, dtype=np.float64)


def _to_neighbours(people: Timelines, targets: int, size: int) -> Array:
    """From each target's fourth cycle to that of the person whose first three are most alike."""
    prefixes = up_to(people, PROMPT_CYCLES).token_counts(size)
    search = NearestNeighbors(n_neighbors=2, metric="cosine").fit(prefixes)
    closest, second = search.kneighbors(prefixes[:targets], return_distance=False).T
    neighbour = np.where(closest == np.arange(targets), second, closest)
    return _edit_distances(
        fourth_cycles(people.take(np.arange(targets))), fourth_cycles(people.take(neighbour))
    )
