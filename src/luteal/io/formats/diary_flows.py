"""A diary's columns of bleeding say one thing together, and she may have set some of it aside."""

from dataclasses import replace

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import BLEEDING, PERIOD, SPOTTING, UNSPECIFIED_FLOW, Array
from luteal.io.formats import events
from luteal.io.intake import Intake
from luteal.io.table import Column, Rows

LEVELS = tuple(item.value for item in BLEEDING if item != UNSPECIFIED_FLOW)
NOT_A_PERIOD = "bleeding"
NEAR_DAYS = np.array([-3, -2, -1, 1, 2, 3])


def add(
    intake: Intake,
    rows: Rows,
    person: Array,
    day: Array,
    flows: dict[str, Column],
    measured: Array,
) -> None:
    """`measured` marks the rows that hold a temperature."""
    stated, denied, bled = np.zeros((3, len(rows)), dtype=bool)
    for flow in flows.values():
        bled |= ~flow.is_in(["", "no"])
        if len(flows) > 1:
            stated |= flow.is_in([SPOTTING.value, *LEVELS])
            denied |= flow.is_in(["no"]) & (not flow.words.isin(LEVELS).any())
    kept = ~intake.predicted(rows, bled) & ~_excluded(intake, rows, person, day, bled, measured)
    period = Column.of(PERIOD, len(rows))
    for name, flow in flows.items():
        chosen = kept & ~flow.is_in([""]) & ~(stated & flow.is_in([UNSPECIFIED_FLOW.value]))
        category = period
        if denied.any():
            outside = (denied & flow.is_in(LEVELS)).astype(np.int8)
            words = period.words.reindex([0, 1], fill_value=NOT_A_PERIOD)
            category = replace(period, words=words, codes=outside)
        events.add(intake, rows, name, person, day, category, flow, chosen)


def _excluded(
    intake: Intake, rows: Rows, person: Array, day: Array, bled: Array, measured: Array
) -> Array:
    excluded = bled & rows.flags("excluded", default=False)
    by_name = bled & rows.flags("bleeding_excluded", default=False)
    if (either := excluded & measured).any():
        # Within a period that she kept, the mark is about the temperature.
        kept = ragged.person_day(person, day)[bled & ~excluded & ~by_name]
        near = ragged.person_day(person, day)[either, None] + NEAR_DAYS
        excluded[either] = ~np.isin(near, kept).any(1)
    intake.leave_out(events.EXCLUDED, excluded | by_name)
    return excluded | by_name
