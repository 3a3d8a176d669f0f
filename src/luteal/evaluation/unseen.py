"""Who in a cohort a model has certainly not learned from."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from luteal.cohort import Cohort
from luteal.cohort.schema import Array
from luteal.cohort.split import TEST, split_of
from luteal.errors import require


class Trained(Protocol):
    @property
    def training(self) -> dict[str, Any]: ...


class Unseen(NamedTuple):
    user_ids: list[str]
    why: str


def unseen_people(model: Trained, cohort: Cohort, *, other_people: bool = False) -> Unseen:
    """Everyone but those who may have trained or validated the model, or one it came from.

    A model keeps no real ids, so it cannot tell other real people from its own with a changed
    log. They count as its own unless `other_people` vouches for them.
    """
    ids = cohort.users["user_id"]
    seen, same_cohort = np.zeros(len(ids), bool), False
    record = model.training
    while record:
        same = record["cohort"].get("digest") == cohort.digest
        require(
            not (same and other_people),
            "the model was trained on this very cohort; leave out --other-people",
        )
        if not other_people:
            in_doubt = same or _may_be_among(record["cohort"], cohort)
            seen |= in_doubt & (split_of(ids.tolist(), record["fold"]) != TEST)
        same_cohort, record = same_cohort or same, record["parent"]
    require(not seen.all(), "the model may have seen everyone here; evaluate it on other people")
    if not seen.any():
        why = "None of these people trained the model, so all can be scored."
    elif same_cohort:
        why = "The model was trained on this cohort, so only its test people are scored."
    else:
        why = (
            "The model may have been trained on these people with other logs, so only those it "
            "would have held out are scored. If they are other people, give --other-people."
        )
    return Unseen(ids[~seen].tolist(), why)


def _may_be_among(trained_on: dict[str, Any], cohort: Cohort) -> Array | bool:
    if prefix := trained_on.get("id_prefix"):
        return cohort.users["user_id"].str.startswith(prefix).to_numpy()
    return (trained_on["origin"] in ("real", "real-derived")) == cohort.is_real
