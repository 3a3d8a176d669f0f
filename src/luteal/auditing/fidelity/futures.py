"""Real futures beside generated ones: the same people, their cycles matched one to one."""

import numpy as np

from luteal.auditing.fidelity.contrast import Contrast
from luteal.auditing.fidelity.disclosure import Json, needs
from luteal.cohort import Cohort, Shard, ragged
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.stats.bootstrap import bootstrap


def aligned_futures(real: Cohort, generated: Cohort) -> tuple[Shard, Shard]:
    """Each continued person's real and generated days, from the day on which generation began."""
    users = generated.users[generated.users["user_id"].isin(real.users["user_id"])]
    ids = users["user_id"]
    ours, theirs = real.select(ids), generated.select(ids)
    made = Shard.from_events(users, theirs.events)
    lived = Shard.from_events(
        ours.users.set_index("user_id").loc[ids].reset_index(), ours.events, spans=ours.spans
    )
    return lived.keep_events(lived.day >= made.first_day[lived.person]).without_free_text(), made


def matched(cycles: list[Cycles], counted: list[Array]) -> list[Array]:
    """On each side, the counted cycles whose namesake (her first, her second...) counts too."""
    keys = [
        ragged.person_day(side.person, ragged.expand(np.bincount(side.person))[1])
        for side in cycles
    ]
    both = np.intersect1d(keys[0][counted[0]], keys[1][counted[1]])
    return [np.isin(key, both) for key in keys]


def one_to_one(contrast: Contrast) -> Json:
    """How far a generated cycle is from the real one in its place, in days.

    The yardstick is how far that real cycle is from her next real one.
    """
    lengths = contrast.people.successive_lengths
    real, generated = lengths[contrast.is_real], lengths[~contrast.is_real]
    gaps = np.abs([np.diff(real), (generated - real)[:, :-1]])
    gaps[:, np.isnan(gaps).any(axis=0)] = np.nan
    pairs = (~np.isnan(gaps[0])).sum(axis=1)
    needs(contrast.has_enough(np.tile(pairs > 0, 2)), "too few people have two matched cycles")
    totals = np.nansum(gaps, axis=2)

    def errors(rows: Array) -> Array:
        own, made = totals[:, rows].sum(axis=1) / pairs[rows].sum()
        return np.array([own, made, made - own])

    value, low, high = bootstrap(errors, len(real), seed=contrast.seed)
    return {
        "cycles": pairs.sum(),
        "real": value[0],
        "synthetic": value[1],
        "distance": {"value": value[2], "low": low[2], "high": high[2]},
    }
