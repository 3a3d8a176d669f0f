"""Logs to tokens and back, with no loop over people or events."""

import numpy as np
import pandas as pd

from luteal.cohort import Shard, ragged
from luteal.cohort.schema import Array
from luteal.cycle import find_cycles
from luteal.events.tokens import CE, CS, END, PCE, PCS, PROMPT_LENGTH, STEP, Timelines, gap_token
from luteal.events.vocabulary import Vocabulary


def encode(shard: Shard, vocabulary: Vocabulary) -> Timelines:
    """Tokenise everyone. Time counts from her first day in `vocabulary.restrict(shard)`."""
    prompts = vocabulary.prompt_tokens(shard)
    shard = vocabulary.restrict(shard)
    cycles = find_cycles(shard)

    # One entry per logged day.
    first_event = np.flatnonzero(ragged.run_starts(shard.person, shard.day))
    person, day = shard.person[first_event], shard.day[first_event]
    events = np.diff(first_event, append=len(shard.day))
    cycle = cycles.containing(person, day)
    follows = ~ragged.run_starts(person)
    opens = ragged.run_starts(person, cycle)
    closes = opens & follows

    # A day is written [CE or PCE] [gap] [CS or PCS] events.
    lead = closes.astype(np.int64) + follows + opens
    frame = PROMPT_LENGTH + 1  # her prompt and END
    size = np.bincount(person, lead + events, len(shard)).astype(np.int64) + frame
    offsets = ragged.offsets_of(size)
    begin = ragged.offsets_of(lead + events)[:-1] + person * frame + PROMPT_LENGTH
    event_at = np.arange(len(shard.day)) + np.repeat(begin + lead - first_event, events)
    gap_at = (begin + closes)[follows]
    gap = np.diff(day, prepend=0)[follows]

    steps = np.zeros(offsets[-1], STEP)
    token = steps["token"]
    token[offsets[:-1, None] + np.arange(PROMPT_LENGTH)] = prompts
    token[begin[closes]] = np.where(np.roll(cycle, 1)[closes] < 0, PCE, CE)
    token[gap_at] = gap_token(gap)
    token[(begin + lead - 1)[opens]] = np.where(cycle[opens] < 0, PCS, CS)
    token[event_at] = vocabulary.first_item + shard.item
    token[offsets[1:] - 1] = END
    steps["days"][gap_at] = np.minimum(gap, np.iinfo(STEP["days"]).max)

    # The gap that leads to a day, and any CE before it, belong with the day before.
    excluded = np.append(cycles.excluded, False)[cycle]
    steps["excluded"][event_at] = np.repeat(excluded, events)
    steps["excluded"][gap_at] = np.roll(excluded, 1)[follows]
    steps["excluded"][begin[closes]] = np.roll(excluded, 1)[closes]
    return Timelines(steps, offsets)


def decode(
    timelines: Timelines,
    vocabulary: Vocabulary,
    users: pd.DataFrame,
    first_day: Array,
    skip: Array | int = 0,
) -> Shard:
    """The logs that the timelines spell, less each one's first `skip` steps."""
    token = timelines.steps["token"]
    person, place = ragged.expand(timelines.lengths)
    clock = np.cumsum(timelines.steps["days"], dtype=np.int64)
    day = clock + (first_day - clock[timelines.offsets[:-1]])[person]
    is_event = (token >= vocabulary.first_item) & (
        place >= np.broadcast_to(skip, len(users))[person]
    )
    item = token[is_event] - vocabulary.first_item
    return Shard.build(users, vocabulary.items, person[is_event], day[is_event], item)
