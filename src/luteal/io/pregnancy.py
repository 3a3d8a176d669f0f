"""A logged pregnancy or positive test becomes a span, whatever its source."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.scales import YES
from luteal.cohort.schema import OPEN_END, PREGNANCY, Item, to_dates
from luteal.cycle import find_cycles
from luteal.io.headers import header_key, without_yes_no
from luteal.io.span_ends import next_day

LONGEST_PREGNANCY = 294
"""Days from the last period."""
DAYS_UNTIL_KNOWN = 28
_POSITIVE = re.compile(r"(\++|\+ve|bfp|pregnant|(very |faint |strong )*pos(itive?)?)[!. ]*")
_TEST = re.compile("(home)?(pregnancy|pregnant|preg|hcg|hpt|schwangerschafts)(test)?(result)?")
ENDINGS = frozenset({Item("bleeding", "miscarriage"), Item("bleeding", "after_pregnancy")})


def is_sign(item: Item) -> bool:
    if item.value not in YES:
        return bool(_POSITIVE.fullmatch(item.value)) and names_test(item.category)
    if not _TEST.fullmatch(key := without_yes_no(header_key(item.category))):
        return False
    # Under `hcg` alone, 1 is a level. Under a test, a tick says only that she took one.
    if item.value in ("1", "true"):
        return (key, item.value) != ("hcg", "1")
    return not key.endswith(("test", "hcg", "hpt"))


def names_test(header: str) -> bool:
    return bool(_TEST.fullmatch(without_yes_no(header_key(header))))


def with_pregnancies(shard: Shard) -> Shard:
    """Add a span from a cycle's first sign until the next period, a logged ending, or full term.

    A sign inside a pregnancy span adds nothing, so doing this twice changes nothing.
    """
    if not any(map(is_sign, shard.items)):
        return shard
    cycles = find_cycles(shard)
    signs = shard.matches(is_sign)
    person, day = shard.person[signs], shard.day[signs]
    cycle = cycles.containing(person, day)
    first = ragged.run_starts(person, cycle)
    person, day, cycle = person[first], day[first], cycle[first]

    term = np.append(cycles.start, -OPEN_END)[cycle] + LONGEST_PREGNANCY
    term = np.where(term < day, day + LONGEST_PREGNANCY - DAYS_UNTIL_KNOWN, term)
    endings = shard.matches(ENDINGS.__contains__)
    end = np.minimum.reduce(
        [
            term,
            next_day(person, day, cycles.person, cycles.start) - 1,
            next_day(person, day, shard.person[endings], shard.day[endings]),
        ]
    )
    spans = pd.DataFrame(
        {"user_id": shard.ids(person), "start": to_dates(day), "end": to_dates(term)}
    ).assign(kind=PREGNANCY)
    # An earlier import let it run to term, and this one may know better.
    guessed = pd.MultiIndex.from_frame(shard.spans).isin(pd.MultiIndex.from_frame(spans))
    shard = replace(shard, spans=shard.spans[~guessed])
    spans = spans.assign(end=to_dates(end))[~shard.in_span([PREGNANCY], person, day, day)]
    spans = pd.concat([shard.spans, spans]).sort_values("user_id", kind="stable")
    return replace(shard, spans=spans.reset_index(drop=True))
