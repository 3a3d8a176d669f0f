"""The state machine that follows a timeline token by token.

It says which tokens may come next, and describes where she stands to the network. Training,
sampling and forecasting all run these same few functions. They stay in one file because Numba
renews its cache of a function only when that function's own file changes.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from luteal.cohort.schema import BLEEDING, NO_BIRTH_CONTROL, Array
from luteal.cycle import SAME_PERIOD_DAYS
from luteal.events.tokens import (
    CE,
    CS,
    END,
    FIRST_GAP,
    FIRST_PROMPT,
    GAP_DAYS,
    GAP_SPANS,
    PCE,
    PCS,
    PROMPT_LENGTH,
    PROMPT_SLOTS,
    RESUME,
    gap_token,
)
from luteal.events.vocabulary import Vocabulary

IN_PROMPT, IN_PRE_CYCLE, IN_CYCLE, AWAITING_GAP, AWAITING_CYCLE = range(5)

RECENT_CYCLES = 12
USUAL_LENGTH, USUAL_SPREAD = 29.0, 2.5  # assumed until she has cycles of her own
TRACKED_DAYS = 12  # from a period's start
NEVER = 1e6  # days: the upper bound on the length of an open cycle
UNSCORED = -1

STATE = np.dtype(
    [
        ("block", np.int32),
        ("steps", np.int32),
        ("elapsed", np.int32),
        ("cycle_day", np.int32),  # 0 on a period's first day
        ("since_bleed", np.int32),
        ("owes_bleed", np.int32),  # a cycle has opened, and its bleeding is yet to come
        ("next_item", np.int32),  # the first that may follow today; 0 on an empty day
        ("bleeding_days", np.int32),
        ("earlier_bleeding_days", np.int32),
        ("whole_periods", np.int32),  # logged past their first day
        ("whole_period_days", np.int32),
        ("year", np.int32),  # of her first entry; 0 if unknown
        ("method", np.int32),  # her birth control: unknown, none or some
        ("blocks", np.int32),  # cycles opened
        ("cycles", np.int32),  # cycles closed and not excluded
        ("typical", np.float32),
        ("spread", np.float32),
        ("long_share", np.float32),
        ("doubles", np.int32),  # cycles about twice as long as her others
        ("lapses", np.int32),  # cycles longer still
        ("symptoms", np.int32),
        ("has_symptom", np.int32),  # today
        ("symptom_days", np.int32, 3),  # on a period's first day, later in it, and outside it
        ("bled", np.int32, TRACKED_DAYS),  # in how many cycles she bled on each day
        ("recent", np.float32, RECENT_CYCLES),  # lengths, newest first
    ],
    align=True,
)

FIRST_YEAR = 1980
YEAR_SLOT, METHOD_SLOT = map(PROMPT_SLOTS.index, ("year", "birth_control"))
CUE_SIZES = (80, 64, 12, 12, 16, 80, 3)
NO_METHOD = f"<birth_control:{NO_BIRTH_CONTROL}>"
CUE_STARTS = tuple(int(start) for start in np.cumsum((0, *CUE_SIZES[:-1])))
STATISTICS = 23
CYCLE_DAY, EARLIEST, TYPICAL, SPREAD = CLOCK = range(4)


class Rules(NamedTuple):
    """A vocabulary's grammar, as arrays."""

    slot_starts: Array
    years: Array
    """For each word of the prompt's year slot; 0 for unknown."""
    no_method: int
    """The token for no birth control, or -1."""
    bleeds: Array
    successor: Array
    """For each item, the first that may follow it on the same day."""
    category: Array
    """Each item's, numbered from 0."""
    categories: int
    habits: int
    last_bleeding: int
    has_symptoms: bool
    gaps: int
    """How many of the gap tokens may be generated."""
    bleeding_window: int
    """How many days after a bleed another may come in the same cycle."""

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> "Rules":
        items = vocabulary.items
        bleeds = np.array([item in BLEEDING for item in items])
        category_end = {item.category: index + 1 for index, item in enumerate(items)}
        successor = [
            index + 1 if item.category in vocabulary.multi_valued else category_end[item.category]
            for index, item in enumerate(items)
        ]
        return cls(
            vocabulary.slot_starts,
            np.array([0, *map(int, vocabulary.prompt["year"][1:])]),
            {name: token for token, name in enumerate(vocabulary.names)}.get(NO_METHOD, -1),
            bleeds,
            np.array(successor),
            np.array([vocabulary.categories.index(item.category) for item in items]),
            len(vocabulary.categories),
            len(items) + 2 * len(vocabulary.categories),
            int(np.flatnonzero(bleeds)[-1]),
            not bleeds.all(),
            int(gap_token(np.array(vocabulary.longest_gap))) - FIRST_GAP + 1,
            0 if vocabulary.first_days_only else SAME_PERIOD_DAYS,
        )


class Readers(NamedTuple):
    """The state of some timelines, a row each."""

    states: Array
    counts: Array
    """How often she has logged each item."""

    @classmethod
    def blank(cls, rows: int, rules: Rules) -> "Readers":
        return cls(np.zeros(rows, STATE), np.zeros((rows, len(rules.bleeds)), np.float32))


class Inputs(NamedTuple):
    """What the network sees, a row per position: arrays here, and tensors once on its device."""

    tokens: Any
    positions: Any
    cues: Any
    """Rows of an embedding table: cycle day, days until due, days since bleeding, and so on."""
    statistics: Any
    habits: Any
    """Log odds: of each item within its category, then each category's rate, then its absence."""
    clock: Any
    """In days: `CYCLE_DAY`, the `EARLIEST` length still possible, her `TYPICAL` and `SPREAD`."""
    allowed: Any
    """Which tokens may come next."""

    @classmethod
    def empty(cls, rows: int, rules: Rules) -> "Inputs":
        return cls(
            np.empty(rows, np.int64),
            np.empty(rows, np.int64),
            np.empty((rows, len(CUE_SIZES)), np.int64),
            np.empty((rows, STATISTICS), np.float32),
            np.empty((rows, rules.habits), np.float32),
            np.empty((rows, len(CLOCK)), np.float32),
            np.empty((rows, rules.slot_starts[-1] + len(rules.bleeds)), np.bool_),
        )


class Targets(NamedTuple):
    """What training asks of each position."""

    tokens: Any
    """The next token, or `UNSCORED`."""
    length_bounds: Any
    """The shortest and longest that this cycle turned out to be; zeros where it is not asked."""

    @classmethod
    def empty(cls, rows: int) -> "Targets":
        return cls(np.full(rows, UNSCORED), np.zeros((rows, 2), np.float32))


@njit(cache=True)
def _close_cycle(state: Any) -> None:
    """Take the finished cycle into her statistics, which a missed period must not move."""
    recent = state.recent
    for index in range(RECENT_CYCLES - 1, 0, -1):
        recent[index] = recent[index - 1]
    recent[0] = state.cycle_day
    state.cycles += 1
    count = min(state.cycles, RECENT_CYCLES)
    # The lower median: of two lengths, the longer is the likelier to hide a period.
    middle = 0.0
    for candidate in recent[:count]:
        rank = 0
        for length in recent[:count]:
            rank += length < candidate
        if 2 * rank < count:
            middle = max(middle, candidate)
    pull, spread, long = 0.0, 2 * USUAL_SPREAD, 0
    for length in recent[:count]:
        if length > 1.65 * middle:
            long += 1
        else:
            pull += min(max(length - middle, -4.0), 4.0)
            spread += min(abs(length - middle), 15.0)
    state.typical = min(middle + pull / (count - long), 120.0)
    state.spread = spread / (count - long + 1)
    state.doubles += 1.65 * middle < recent[0] <= 2.5 * middle
    state.lapses += recent[0] > 2.5 * middle
    state.long_share = long / (count + 2)


@njit(cache=True, inline="always")
def _advance(readers: Readers, row: int, step: Any, rules: Rules) -> None:
    state, token = readers.states[row], step.token
    state.steps += 1
    item = token - rules.slot_starts[-1]
    if item >= 0:
        state.next_item = rules.successor[item]
        readers.counts[row, item] += 1
        if rules.bleeds[item]:
            state.bleeding_days += 1
            state.since_bleed = state.owes_bleed = 0
            state.bled[min(state.cycle_day, TRACKED_DAYS - 1)] += 1
        else:
            state.symptoms += 1
            state.has_symptom = 1
    elif FIRST_GAP <= token < FIRST_PROMPT:
        state.symptom_days[2 if state.since_bleed else min(state.cycle_day, 1)] += state.has_symptom
        state.elapsed += step.days
        state.cycle_day += step.days
        state.since_bleed += step.days
        state.next_item = state.has_symptom = 0
        if state.block == AWAITING_GAP:
            state.block = AWAITING_CYCLE
            if state.blocks and not step.excluded:
                _close_cycle(state)
    elif token == CS:
        state.block, state.owes_bleed = IN_CYCLE, 1
        state.earlier_bleeding_days = state.bleeding_days
        if state.bleeding_days > 1:
            state.whole_periods += 1
            state.whole_period_days += min(state.cycle_day - state.since_bleed, TRACKED_DAYS)
        state.cycle_day = state.since_bleed = state.bleeding_days = 0
        state.blocks += 1
    elif token == PCS:
        state.block = IN_PRE_CYCLE
    elif token in (CE, PCE):
        state.block = AWAITING_GAP
    elif state.steps - 2 == YEAR_SLOT:
        state.year = rules.years[token - rules.slot_starts[YEAR_SLOT]]
    elif state.steps - 2 == METHOD_SLOT and token > rules.slot_starts[METHOD_SLOT]:
        state.method = 1 if token == rules.no_method else 2


@njit(cache=True, inline="always")
def _allow(state: Any, rules: Rules, allowed: Array) -> None:
    """Mark the tokens after which the timeline can still become a valid one."""
    allowed[:] = False
    if state.block == IN_PROMPT:
        if state.steps < PROMPT_LENGTH:
            allowed[rules.slot_starts[state.steps - 1] : rules.slot_starts[state.steps]] = True
        else:
            allowed[CS], allowed[PCS] = True, rules.has_symptoms
    elif state.block == AWAITING_GAP:
        too_short = max(SAME_PERIOD_DAYS - state.since_bleed, 0) if state.blocks else 0
        allowed[FIRST_GAP + too_short : FIRST_GAP + rules.gaps] = True
    elif state.block == AWAITING_CYCLE:
        allowed[CS] = True
    else:
        in_cycle = state.block == IN_CYCLE
        bleeding_room = rules.bleeding_window - state.since_bleed if in_cycle else -1
        first_item = rules.slot_starts[-1]
        for item in range(state.next_item, len(rules.bleeds)):
            if rules.bleeds[item]:
                allowed[first_item + item] = bleeding_room >= 0
            else:
                bleed_can_follow = rules.successor[item] <= rules.last_bleeding
                allowed[first_item + item] = bleed_can_follow or not state.owes_bleed
        if state.next_item and not state.owes_bleed:
            allowed[END] = allowed[CE if in_cycle else PCE] = True
            gaps = rules.gaps if rules.has_symptoms else max(bleeding_room, 0)
            allowed[FIRST_GAP : FIRST_GAP + gaps] = True


@njit(cache=True)
def _log_rate(count: int, cycles: int) -> float:
    return np.log((count + 0.3) / (cycles + 0.5))


@njit(cache=True)
def _bleeding_odds(state: Any, day: int) -> float:
    """The log odds, going by her earlier cycles, that she bleeds on this day of a cycle."""
    if day >= TRACKED_DAYS - 1 or not state.blocks:
        return 0.0
    bled = state.bled[day] - (day == state.cycle_day - state.since_bleed and not state.owes_bleed)
    return np.log((bled + 0.5) / (max(state.blocks - 1 - bled, 0) + 0.5)) / 2


@njit(cache=True, inline="always")
def _habits(counts: Array, symptom_days: int, rules: Rules, odds: Array) -> None:
    items, first = len(counts), 0
    odds[:] = 0
    for category in range(rules.categories):
        stop, total = first, np.float32(0)
        while stop < items and rules.category[stop] == category:
            total += counts[stop]
            stop += 1
        if total:
            even_share = total / np.float32(stop - first) + np.float32(1)
            for item in range(first, stop):
                odds[item] = np.log((counts[item] + np.float32(1)) / even_share)
            odds[items + category] = np.log(np.float32(4 * (total + 0.5) / (symptom_days + 2)))
        else:
            odds[items + rules.categories + category] = -1 - np.sqrt(symptom_days)
        first = stop


@njit(cache=True, inline="always")
def _describe(readers: Readers, row: int, rules: Rules, inputs: Inputs, at: int) -> None:
    state = readers.states[row]
    day, typical = state.cycle_day, state.typical
    _allow(state, rules, inputs.allowed[at])
    _habits(readers.counts[row], state.symptom_days.sum(), rules, inputs.habits[at])

    inputs.clock[at, CYCLE_DAY] = day
    inputs.clock[at, EARLIEST] = day + 1 + max(SAME_PERIOD_DAYS - state.since_bleed, 0)
    inputs.clock[at, TYPICAL] = typical
    inputs.clock[at, SPREAD] = state.spread

    cues = (
        1 + min(day, 48 + day // 4) if state.blocks else 0,
        1 + max(min(round(typical) - day, 40) + 22, 0) if state.blocks else 0,
        np.int64(state.since_bleed) if state.blocks else SAME_PERIOD_DAYS + 1,
        np.int64(state.earlier_bleeding_days),
        min(state.blocks, 6 + state.blocks // 6),
        # Logs end when their data was taken, so the calendar tells how long hers may go on.
        max(state.year - FIRST_YEAR + (state.elapsed + 182) // 365, 1) if state.year else 0,
        np.int64(state.method),
    )
    for index, cue in enumerate(cues):
        inputs.cues[at, index] = CUE_STARTS[index] + min(cue, CUE_SIZES[index] - 1)

    last = state.recent[0] if state.cycles else typical
    days_left = state.whole_period_days - day * state.whole_periods
    statistics = (
        4.0 * np.log(typical / USUAL_LENGTH),
        1.0 * np.log(state.spread / USUAL_SPREAD),
        min(max(last - typical, -5.0), 5.0) / 3.0,
        2.0 * min(np.log(last / typical), 1.0),
        4.0 * state.long_share,
        2.0 / (1 + state.cycles),
        min(day / typical, 3.0),
        np.sqrt(min(state.elapsed, 3650) / 1000.0),
        np.log1p(state.blocks) - 2.0,
        _log_rate(state.doubles, state.cycles) + 2.0,
        _log_rate(state.lapses, state.cycles) + 2.0,
        0.0 if state.doubles + state.lapses else np.sqrt(min(state.cycles, 100)) / 2.0,
        np.log1p(state.symptoms) - 3.0,
        _log_rate(state.symptom_days[0], state.blocks),
        _log_rate(state.symptom_days[1], state.blocks),
        _log_rate(state.symptom_days[2], state.blocks),
        min(max(days_left / (state.whole_periods + 0.6), -3.0), 3.0) / 2.0,
        min(max(state.year + state.elapsed / 365 - 2020, -10), 10) / 4.0 if state.year else 0.0,
        _bleeding_odds(state, day),
        _bleeding_odds(state, day + 1),
        _bleeding_odds(state, day + 2),
        0.0 if state.bled[1:].sum() else np.sqrt(min(state.blocks, 36)) / 2.0,
        state.bled.sum() / (state.blocks + 0.5) / 2.0 - 2.0,
    )
    for index, value in enumerate(statistics):
        inputs.statistics[at, index] = value


@njit(cache=True)
def _length_bounds(steps: Array, opening: int) -> tuple[float, float]:
    """The bounds on the length of the cycle that opens here. The log's end censors it."""
    days = 0.0
    for step in steps[opening + 1 :]:
        if step.token == CS:
            return days, days
        days += step.days
    return days + 1, NEVER


@njit(cache=True, nogil=True)
def read_windows(
    steps: Array,
    offsets: Array,
    windows: Array,
    rules: Rules,
    readers: Readers,
    inputs: Inputs,
    targets: Targets,
) -> None:
    """Fill in the windows' positions, end to end, and leave a blank reader at each one's end."""
    at = 0
    for row, window in enumerate(windows):
        history = steps[offsets[window.person] : offsets[window.person + 1]]
        state, window_at = readers.states[row], at
        state.typical, state.spread = USUAL_LENGTH, USUAL_SPREAD
        bounds = (0.0, 0.0)
        for index in range(window.stop):
            step = history[index]
            _advance(readers, row, step, rules)
            if step.token == CS:
                bounds = _length_bounds(history, index)
            if PROMPT_LENGTH <= index < window.start:
                continue
            resumes = index == 0 and window.start > PROMPT_LENGTH
            inputs.tokens[at] = RESUME if resumes else step.token
            inputs.positions[at] = at - window_at
            _describe(readers, row, rules, inputs, at)
            if window.scored <= index < len(history) - 1:
                following = history[index + 1]
                if inputs.allowed[at, following.token] and not following.excluded:
                    targets.tokens[at] = following.token
                # A forecast is read at the end of a logged day, so it is trained there.
                ends_day = state.block == IN_CYCLE and following.token < FIRST_PROMPT
                if ends_day and not step.excluded and bounds[1] >= inputs.clock[at, EARLIEST]:
                    targets.length_bounds[at, 0] = max(bounds[0], inputs.clock[at, EARLIEST])
                    targets.length_bounds[at, 1] = bounds[1]
            at += 1


@njit(cache=True, nogil=True)
def read_next(
    histories: Array, lengths: Array, rows: Array, rules: Rules, readers: Readers, inputs: Inputs
) -> None:
    """Move each of these readers on by the last step of its history, and describe it there."""
    for at, row in enumerate(rows):
        step = histories[row, lengths[row] - 1]
        _advance(readers, row, step, rules)
        inputs.tokens[at] = step.token
        _describe(readers, row, rules, inputs, at)


@njit(cache=True, nogil=True)
def draw_next(
    chances: Array,
    top_k: int,
    rng: np.random.Generator,
    histories: Array,
    lengths: Array,
    rows: Array,
) -> None:
    """Append a token to each of these histories. Top-k is done by rejection, sparing a sort."""
    for at, row in enumerate(rows):
        weights = chances[at]
        while True:
            left, token = rng.random(), -1
            while left >= 0 and token < len(weights) - 1:
                token += 1
                left -= weights[token]
            likelier = 0
            for weight in weights:
                likelier += weight > weights[token]
            if left < 0 and likelier < top_k:
                break
        step = histories[row, lengths[row]]
        step.token, step.excluded = token, False
        step.days = 0
        if FIRST_GAP <= token < FIRST_PROMPT:  # any of the days it stands for, as in real logs
            gap = token - FIRST_GAP
            step.days = GAP_DAYS[gap] + int(rng.random() * GAP_SPANS[gap])
        lengths[row] += 1
