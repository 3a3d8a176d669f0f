"""Made-up logs that exercise a port, and what becomes of them at each stage."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from luteal.cohort import Shard
from luteal.cohort.readings import NO_READINGS, Readings
from luteal.cohort.schema import BLEEDING, OPEN_END, SPAN_KINDS, Array, Item, to_dates, to_days

FIRST_DAY = int(to_days("2021-03-01"))
PERIOD = Item("period", "medium")


class Case(NamedTuple):
    name: str
    shard: Shard
    today: int


def cases(items: Sequence[Item] = (), long_cycles: int = 12) -> Iterator[Case]:
    """Symptoms are drawn from `items`. No real person's entry is ever in a test vector."""
    rng = np.random.default_rng(0)
    symptoms = [item for item in items if item not in BLEEDING]
    yield _case("one day", [], 0, symptoms, rng)
    yield _case("overdue, after a missed period", [28, 57, 30], 45, symptoms, rng)
    yield _case("with temperatures", [29, 27, 31], 24, symptoms, rng, measured=True)
    yield _case("long", rng.integers(25, 34, long_cycles).tolist(), 9, symptoms, rng)
    silent = _case("silent for months", [28, 29], 3, symptoms, rng)
    yield silent._replace(today=silent.today + 150)
    for kind in SPAN_KINDS:
        yield _in_span(_case(f"{kind} for the last ten days", [28, 29], 35, symptoms, rng), kind)


def _in_span(case: Case, kind: str) -> Case:
    start, end = to_dates(np.array([[case.today - 9], [OPEN_END]]))
    spans = pd.DataFrame({"user_id": case.name, "start": start, "end": end, "kind": kind})
    return case._replace(shard=replace(case.shard, spans=spans))


def _case(
    name: str,
    lengths: list[int],
    cycle_day: int,
    symptoms: list[Item],
    rng: np.random.Generator,
    *,
    measured: bool = False,
) -> Case:
    starts = FIRST_DAY + np.cumsum([0, *lengths])
    days = np.arange(FIRST_DAY, starts[-1] + cycle_day + 1)
    since_start = days - starts[np.searchsorted(starts, days, side="right") - 1]
    entries = [(day, *PERIOD) for day in days[since_start < 4]]
    if symptoms:
        logged = rng.choice(days, len(days) // 4)
        entries += [(day, *symptoms[rng.integers(len(symptoms))]) for day in logged]
    events = pd.DataFrame(entries, columns=["date", "category", "value"]).assign(user_id=name)
    events["date"] = to_dates(events["date"].to_numpy())
    users, readings = pd.DataFrame({"user_id": [name], "age": 31.0}), NO_READINGS
    if measured:
        celsius = 36.4 + 0.4 * (since_start > 15) + rng.normal(0, 0.05, len(days))
        table = {"time": to_dates(days) + np.timedelta64(7, "h"), "celsius": celsius.round(2)}
        readings = Readings.from_table(
            users, pd.DataFrame(table).assign(user_id=name, sensor="basal")
        )
    return Case(name, Shard.from_events(users, events, readings=readings), int(days[-1]))


def vector(case: Case, calls: list[dict[str, Any]], answer: pd.DataFrame) -> dict[str, Any]:
    return {
        "name": case.name,
        "today": str(np.datetime64(case.today, "D")),
        "users": _rows(case.shard.users[["user_id", "age"]]),
        "events": _rows(case.shard.events()),
        "spans": _rows(case.shard.spans),
        "temperatures": _rows(case.shard.temperatures()),
        "calls": calls,
        "answer": _rows(answer),
    }


def tensors(names: Sequence[str], arrays: Sequence[Array]) -> dict[str, Any]:
    """Through text, so that a float32 keeps its own few digits."""
    return {
        name: {
            "type": str(array.dtype),
            "shape": array.shape,
            "data": json.loads(f"[{','.join(array.ravel().astype(str))}]"),
        }
        for name, array in zip(names, arrays, strict=True)
    }


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    dates = table.select_dtypes("datetime").astype("str")
    return json.loads(table.assign(**dates).to_json(orient="records"))
