"""Run every attack, and give the verdicts."""

from typing import Any

import numpy as np

from luteal.auditing.privacy import grounds
from luteal.auditing.privacy.attributes import attribute_attacks
from luteal.auditing.privacy.copies import find_copies
from luteal.auditing.privacy.distance import distance_attack, paper_attack
from luteal.auditing.privacy.futures import futures_of
from luteal.auditing.privacy.loss import loss_attacks
from luteal.auditing.privacy.memorisation import memorisation
from luteal.auditing.privacy.people import Groups, find_groups, synthetic_sample
from luteal.auditing.privacy.verdict import (
    CHECKS,
    COHORT,
    FEWEST_NON_MEMBERS,
    FEWEST_SYNTHETIC,
    PASS,
    WEIGHTS,
    Finding,
    conclude,
    judge,
    remarks,
)
from luteal.cohort import Cohort
from luteal.cohort.schema import PERIOD
from luteal.events.model import EventModel
from luteal.progress import log

ALL_CLEAR = {
    COHORT: "The synthetic cohort holds no detailed copy of a real history, and every attack on "
    "it stayed within its limit.",
    WEIGHTS: "Every attack on the model's weights stayed within its limit.",
}


def assess_privacy(
    model: EventModel, cohort: Cohort, synthetic: Cohort, *, seed: int = 0
) -> dict[str, Any]:
    """Whether `synthetic`, and the weights, are safe to share. Ready for JSON; names nobody."""
    rng = np.random.default_rng(seed)
    groups = find_groups(model, cohort, rng)
    analyses = _attack(model, cohort, synthetic, groups, rng)
    checks = [judge(check, analyses) for check in CHECKS]

    doubts = list(grounds.about_training(model, cohort, groups))
    findings = {
        COHORT: [*grounds.about_synthetic(model, synthetic, analyses["copies"]), *doubts],
        WEIGHTS: doubts,
    }
    for shared, found in findings.items():
        found.extend(remarks(checks, shared))
        if all(finding.verdict == PASS for finding in found):
            found.insert(0, Finding(PASS, ALL_CLEAR[shared]))
    return {
        **conclude(findings[COHORT] + findings[WEIGHTS]),
        **{name: conclude(found) for name, found in findings.items()},
        "people": {
            "members": groups.member_count,
            "non_members": groups.non_member_count,
            "synthetic": len(synthetic),
            "fewest_non_members": FEWEST_NON_MEMBERS,
            "fewest_synthetic": FEWEST_SYNTHETIC,
        },
        "differential_privacy": model.training.get("privacy"),
        "has_symptoms": any(item.category != PERIOD for item in model.vocabulary.items),
        "checks": checks,
        **analyses,
    }


def _attack(
    model: EventModel, cohort: Cohort, synthetic: Cohort, groups: Groups, rng: np.random.Generator
) -> dict[str, Any]:
    """Each analysis by name; None where too few people have what it needs."""
    network, vocabulary, size = model.network, model.vocabulary, len(model.vocabulary)
    log.info("Privacy: attacking the weights.")
    futures = futures_of(network, groups.members, rng), futures_of(network, groups.non_members, rng)
    on_weights = {
        **loss_attacks(network, groups, rng),
        "memorisation": memorisation(*futures, groups.members, size, rng),
    }
    log.info("Privacy: attacking the synthetic cohort.")
    shared = synthetic_sample(model, synthetic, rng)
    return on_weights | {
        "copies": find_copies(cohort, synthetic, vocabulary, model.training["fold"]),
        "distance": distance_attack(groups, shared, size, rng),
        **attribute_attacks(vocabulary, groups, futures, shared, rng),
        "paper_membership": paper_attack(groups, size, rng),
    }
