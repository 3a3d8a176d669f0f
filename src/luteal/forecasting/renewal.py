"""From the length of a cycle to the day of the next period, given that none is logged yet."""

from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import Array

HORIZON = 730
"""Days. Chances are kept for each day up to here, and as one sum beyond it."""
BREAK_SHARE = 0.8
"""Assumed: of the long pauses that a log does not explain, those in which periods go on."""


class NextPeriod(NamedTuple):
    chances: Array
    """[people, HORIZON + 1]: today, tomorrow and so on; the last column is any later day."""
    p_unlogged: Array
    """That at least one period has come since the last logged one."""


def next_period(
    length: Array, cycle_day: Array, earliest: Array, missed: Array, pause_odds: Array
) -> NextPeriod:
    """Either this cycle is still running, or it ended unlogged and another began.

    `length[i, d]` is the chance that a cycle lasts d days (the last column: any longer), and
    today is `cycle_day[i]` days after her last logged start. No period counts as new before day
    `earliest[i]`. `missed[i, d]` is the chance that one starting on day d is not in the log.

    The dates assume that her cycles go on. A pause of months, with prior odds `pause_odds`, is a
    third reason for a silence; `p_unlogged` counts those pauses that are a break from logging.
    """
    people, days = length.shape[0], np.arange(length.shape[1])
    starts = np.zeros((people, int(cycle_day.max(initial=0)) + len(days)))
    starts[:, : len(days)] = np.where(days >= earliest[:, None], length, 0)
    first_cycle = starts.copy()
    for day in range(missed.shape[1]):
        rows = np.flatnonzero((day < cycle_day) & (day >= earliest))
        unlogged = starts[rows, day] * missed[rows, day]
        starts[rows, day + 1 : day + len(days)] += unlogged[:, None] * length[rows, 1:]

    ahead = np.arange(starts.shape[1]) >= cycle_day[:, None]
    total = starts.sum(1, where=ahead)
    chances = (
        np.take_along_axis(starts, cycle_day[:, None] + np.arange(HORIZON), 1) / total[:, None]
    )
    later = np.maximum(1 - chances.sum(1), 0)
    unlogged = total - first_cycle.sum(1, where=ahead)
    on_a_break = BREAK_SHARE * pause_odds * first_cycle.sum(1, where=~ahead)
    p_unlogged = (unlogged + on_a_break) / (total + pause_odds)
    return NextPeriod(np.column_stack([chances, later]), p_unlogged.clip(0, 1))


def quantile(chances: Array, share: float) -> Array:
    """The first column by which each row's chances reach `share`."""
    return (chances.cumsum(1) < share).sum(1).clip(max=chances.shape[1] - 1)
