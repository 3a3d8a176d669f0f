"""Later entries end a span."""

from dataclasses import replace

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import OPEN_END, UNOBSERVED, Array, to_dates


def observed_again(shard: Shard) -> Shard:
    """An open `unobserved` span ends once any source logs bleeding."""
    is_open = (shard.spans["kind"] == UNOBSERVED) & shard.spans["end"].isna()
    if not is_open.any():
        return shard
    person, start, _ = replace(shard, spans=shard.spans[is_open]).spans_of([UNOBSERVED])
    seen = next_day(person, start - 1, shard.person[shard.bleeding], shard.day[shard.bleeding])
    spans = shard.spans.copy()
    spans.loc[is_open, "end"] = to_dates(np.where(seen == OPEN_END, OPEN_END, seen - 1))
    return replace(shard, spans=spans[~(spans["end"] < spans["start"])].reset_index(drop=True))


def next_day(person: Array, day: Array, among_person: Array, among_day: Array) -> Array:
    """Her first later day among these sorted ones, or `OPEN_END`."""
    among = ragged.person_day(among_person, among_day)
    at = np.searchsorted(among, ragged.person_day(person, day), side="right")
    hers = np.append(among_person, -1)[at] == person
    return np.where(hers, np.append(among_day, OPEN_END)[at], OPEN_END)
