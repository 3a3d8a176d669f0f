"""A logged pill, patch, ring or injection becomes a span, whatever its source."""

import re
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import HORMONAL, NO_BIRTH_CONTROL, OPEN_END, Array, Item, to_dates
from luteal.io.apps.vocabulary import table

_OTHER_NAMES = {
    NO_BIRTH_CONTROL: " ".join(NO) + " nothing no_birth_control no_contraception",
    "pill": "the_pill pills birth_control_pill oral_contraceptive oral_contraceptives ocp",
    "combined_pill": "coc combination_pill combined_oral_contraceptive pill_combined",
    "mini_pill": "minipill",
    "progestin_pill": "pop progestin_only_pill progestogen_only_pill progesterone_only_pill",
    "hormonal_iud": "hormonal_coil iud_hormonal ius kyleena mirena",
    "implant": "implanon nexplanon",
    "injection": "depo depo_provera injectable shot",
    "ring": "nuvaring vaginal_ring",
}
METHODS = {other: ours for ours, others in _OTHER_NAMES.items() for other in others.split()}
"""Our name for each other name of a method of birth control."""
_ANY_METHOD = frozenset({"bc", "birth", "birthcontrol", "contraception", "contraceptive", "hbc"})
_FILLERS = _ANY_METHOD | {"control", "method", "my", "n", "no", "taken", "the", "took", "y", "yes"}
_USUAL_DOSE = {"pill": "taken", "ring": "placed", "patch": "placed", "injection": "administered"}
_USED = YES | {"active", "applied", "changed", "given", "inserted", "on_time", "replaced", "taken"}


def days_covered(item: Item) -> int:
    """For how many days an entry shows that she is on hormonal contraception; 0 for most."""
    method = _method_of_category(item.category)
    if method is None:
        return 0
    days, value = _hormonal_days(), "_".join(item.value.replace("-", " ").split())
    if not method and (named := days.get(Item("contraception", _method(value)))):
        return named
    # Only a pill is taken or missed. A tick under "birth control" may be a condom.
    method = method or ("" if value in YES else "pill")
    if value in _USED:
        usual = Item(method, _USUAL_DOSE.get(method, ""))
        return days.get(usual) or days.get(Item("contraception", method), 0)
    return days.get(Item(method, value.replace("replaced", "placed")), 0)


def dose_spans(
    person: Array, day: Array, days: Array, known_until: Array
) -> tuple[Array, Array, Array]:
    """Doses, in order, that follow each other make a span. It is open if it outlasts the log."""
    covered = pd.Series(day + days - 1).groupby(person).cummax().to_numpy()
    first = ragged.run_starts(person) | (day > np.roll(covered, 1) + 1)
    last = np.roll(first, -1)
    return person[first], day[first], np.where(covered >= known_until, OPEN_END, covered)[last]


def with_hormones(shard: Shard) -> Shard:
    """A dose inside a hormonal span adds nothing, so doing this twice changes nothing."""
    covers = np.array(list(map(days_covered, shard.items)), dtype=np.int32)
    if not covers.any():
        return shard
    at = np.flatnonzero(covers[shard.item])
    at = at[~shard.in_span([HORMONAL], shard.person[at], shard.day[at], shard.day[at])]
    if not len(at):
        return shard
    person = shard.person[at]
    person, start, end = dose_spans(
        person, shard.day[at], covers[shard.item[at]], shard.last_day[person]
    )
    new = {"user_id": shard.ids(person), "start": to_dates(start), "end": to_dates(end)}
    spans = pd.concat([shard.spans, pd.DataFrame(new).assign(kind=HORMONAL)])
    return replace(shard, spans=spans.sort_values("user_id", kind="stable", ignore_index=True))


@cache
def _hormonal_days() -> dict[Item, int]:
    return {Item(*name.split(":")): days for name, days in table()["hormonal_days"].items()}


@lru_cache(maxsize=1 << 12)
def _method_of_category(category: str) -> str | None:
    """Empty for birth control in general. `sleeping pill` and `oura ring` are neither."""
    words = re.findall(r"[^\W_]+", category)
    for name in ("_".join(words), "_".join(word for word in words if word not in _FILLERS)):
        if Item("contraception", _method(name)) in _hormonal_days():
            return _method(name)
    general = _FILLERS.union(["hormonal"]).issuperset(words) and not _ANY_METHOD.isdisjoint(words)
    return "" if general else None


def _method(name: str) -> str:
    method = METHODS.get(name, name)
    return "pill" if method in ("combined_pill", "mini_pill", "progestin_pill") else method
