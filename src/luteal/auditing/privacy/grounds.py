"""What decides a verdict besides the attacks' figures: whether they could mean anything."""

from collections.abc import Iterator
from typing import Any

from luteal.auditing.privacy.people import Groups
from luteal.auditing.privacy.verdict import (
    FAIL,
    FEWEST_NON_MEMBERS,
    FEWEST_SYNTHETIC,
    INCONCLUSIVE,
    Finding,
)
from luteal.cohort import Cohort
from luteal.events.model import EventModel


def about_training(model: EventModel, cohort: Cohort, groups: Groups) -> Iterator[Finding]:
    """These hold back the cohort and the weights alike."""
    record = model.training
    if guarantee := record.get("privacy"):
        yield Finding(
            INCONCLUSIVE,
            "A differentially private model keeps no digest of its cohort, so the audit cannot "
            "confirm that these are the people it was trained on. Its guarantee (epsilon "
            f"{guarantee['epsilon']:g}, delta {guarantee['delta']:g}) does not rest on this audit.",
        )
    elif record["cohort"]["digest"] != cohort.digest:
        yield Finding(
            INCONCLUSIVE,
            "This is not the cohort that the model was trained on, so its members are unknown. "
            "Audit it against that cohort, unchanged.",
        )
    elif not groups.members_known:
        yield Finding(
            INCONCLUSIVE,
            "Training stopped before it had seen everyone, and the cohort is now in another "
            "order, so who was seen is unknown. Audit the very cohort folder that was trained on.",
        )
    if groups.non_member_count < FEWEST_NON_MEMBERS:
        yield Finding(INCONCLUSIVE, too_few_held_out(groups.non_member_count))
    if record["parent"] and record["parent"]["saw_real_data"]:
        yield Finding(
            INCONCLUSIVE,
            "The model was adapted from one that saw real people, whom this audit cannot test.",
        )


def too_few_held_out(count: int) -> str:
    held = {0: "No comparable person was", 1: "Only one comparable person was"}.get(
        count, f"Only {count:,} comparable people were"
    )
    return f"{held} held out of training; ruling out a leak takes {FEWEST_NON_MEMBERS}."


def about_synthetic(
    model: EventModel, synthetic: Cohort, copies: dict[str, Any]
) -> Iterator[Finding]:
    if synthetic.is_real:
        holds = "real people" if synthetic.origin == "real" else "continuations of real people"
        yield Finding(FAIL, f"The cohort to be shared holds {holds}, which are never shareable.")
    elif synthetic.details.get("generation", {}).get("model") != model.fingerprint:
        yield Finding(
            INCONCLUSIVE,
            "The cohort to be shared does not record this model as its source, so it may reflect "
            "people whom this audit did not test. Audit it with the model that generated it.",
        )
    if copied := copies["copied"]:
        yield Finding(
            FAIL,
            f"The cohort to be shared copies all or part of the history of {copied:,} real "
            f"{'person' if copied == 1 else 'people'}, in more detail than chance allows.",
        )
    if len(synthetic) < FEWEST_SYNTHETIC:
        yield Finding(
            INCONCLUSIVE,
            f"The cohort to be shared has only {len(synthetic):,} people; the attacks on it "
            f"need {FEWEST_SYNTHETIC} to mean anything.",
        )
