"""What the default model is told about each day: nothing that was not known by 09:00."""

import numpy as np

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import BASAL, CORE, SENSORS
from luteal.cohort.schema import UNOBSERVED, Array
from luteal.cycle import Cycles
from luteal.ovulation.cleaning import usable
from luteal.ovulation.days import Days
from luteal.ovulation.labeller import label
from luteal.ovulation.nights import Nights, find_nights
from luteal.ovulation.running import earlier, median, trailing_sum
from luteal.ovulation.verdicts import BIPHASIC, MONOPHASIC

FEATURES = 39
REMEMBERED_CYCLES = 9
USUAL_LENGTH, USUAL_LUTEAL, USUAL_AGE = 29.0, 13.4, 30.0
LEVEL_NIGHTS, BASELINE_NIGHTS = 56, 8
RISE = 0.35


def features(shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None) -> Array:
    """[day, FEATURES]. Each person's days after `known_until` are unobserved: they lie ahead."""
    nights = find_nights(shard)
    unobserved = shard.in_span([UNOBSERVED], days.person, days.day, days.day)
    if known_until is not None:
        unobserved |= days.day > known_until[days.person]
    age = shard.age_on(days.day, days.person)
    columns = [
        unobserved,
        np.isfinite(age),
        np.nan_to_num((age - USUAL_AGE) / 10).clip(-2, 3),
        *_calendar(shard, cycles, days, nights),
    ]
    table = np.zeros((len(days.day), FEATURES), np.float32)
    table[:, : len(columns)] = np.transpose(columns)
    night, row = _newest(nights, days)
    table[row, len(columns) :] = np.hstack([_nightly(nights), _this_cycle(nights, cycles)])[night]
    return table


def _calendar(shard: Shard, cycles: Cycles, days: Days, nights: Nights) -> list[Array]:
    """Where she is in this cycle, beside her earlier ones."""

    def history(values: Array, known: Array) -> Array:
        return earlier(np.where(known, values, np.nan), cycles.person, REMEMBERED_CYCLES)

    def drawn_towards(usual: Array | float, past: Array) -> Array:
        return (np.nansum(past, 1) + usual) / (np.isfinite(past).sum(1) + 1)

    lengths = history(cycles.length, usable(cycles))
    count = np.isfinite(lengths).sum(1)
    typical = np.nan_to_num(median(lengths), nan=USUAL_LENGTH)
    deviations = lengths - typical[:, None]
    labels = label(shard, cycles, nights)
    luteal = cycles.end + 1.0 - labels.ovulation
    dated = usable(cycles) & (labels.status == BIPHASIC)
    luteals = history(luteal, dated & (luteal < 20))
    usual_luteal = drawn_towards(USUAL_LUTEAL, luteals)
    expected = typical - usual_luteal
    misses = history(labels.ovulation - cycles.start, dated) - expected[:, None]
    level = history(np.ones(len(count)), labels.status == MONOPHASIC)

    of_cycle = [
        np.log1p(count) / 2,
        np.log(typical / USUAL_LENGTH) * 4,
        np.log(drawn_towards(2.5, np.abs(deviations).clip(max=10))),
        np.nan_to_num(deviations[:, 0]).clip(-15, 15) / 6,
        np.nan_to_num(deviations).min(1).clip(-15) / 6,
        (usual_luteal - USUAL_LUTEAL) / 2,
        np.isfinite(luteals).sum(1) / 5,
        np.nansum(level, 1) / 2,
        drawn_towards(0, misses.clip(-8, 8)) / 2,
        np.nan_to_num(misses).min(1).clip(-15) / 5,
    ]
    day = days.day - cycles.start[days.cycle]
    past_expected = day - expected[days.cycle]
    turn = 2 * np.pi * past_expected / typical[days.cycle]
    return [
        day == 0,
        day.clip(max=60) / 20,
        np.log1p(day.clip(max=400)) / 3,
        (past_expected / 6).clip(-3, 3),
        ((day - typical[days.cycle]) / 6).clip(-3, 3),
        np.sin(turn),
        np.cos(turn),
        *(column[days.cycle] for column in of_cycle),
    ]


def _nightly(nights: Nights) -> Array:
    """[night, feature]. Each device is measured against its own past, so a new one is no rise."""
    device, noise = nights.device, nights.noise

    def mean(values: Array, count: int, skip: int = 0) -> tuple[Array, Array]:
        total, found = trailing_sum(values, device, count, skip)
        return total / found.clip(1), found

    rough, _ = mean(nights.celsius, LEVEL_NIGHTS)
    tame = nights.celsius.clip(rough - 0.3 - 2 * noise, rough + 0.4 + 2 * noise)
    level, seen = mean(tame, LEVEL_NIGHTS)
    above = nights.celsius - level
    columns = [
        np.ones(len(device)),
        nights.late,
        nights.sensor == SENSORS.index(CORE),
        nights.sensor == SENSORS.index(BASAL),
        np.log(noise / 0.2),
        np.log(seen) / 4,
        (above / RISE).clip(-4, 5),
        (above / noise / 2).clip(-3, 3),
        np.nan_to_num(earlier(tame - level, device, 1)[:, 0]) / (noise + RISE),
        (mean(tame, 3)[0] - level) / (noise + RISE) * 2,
    ]
    for recent in (3, 6):
        baseline, found = mean(tame, BASELINE_NIGHTS, skip=recent)
        step = (mean(tame, recent)[0] - baseline) * (found > 0)
        error = noise * np.sqrt(1 / recent + 1 / found.clip(1))
        columns += [(step / RISE).clip(-3, 3), (step / error / 3).clip(-3, 3)]
    return np.transpose(columns)


def _this_cycle(nights: Nights, cycles: Cycles) -> Array:
    """[night, feature]: against the first nights that this device read in this cycle."""
    cycle = cycles.containing(nights.person, nights.day)
    opens = ragged.run_starts(nights.device, cycle)
    group = np.cumsum(opens)
    first = np.flatnonzero(opens)[group - 1]
    count = np.arange(len(group)) - first + 1

    def middle(nights_back: int) -> Array:
        return median(
            np.column_stack([nights.celsius, earlier(nights.celsius, group, nights_back)])
        )

    early = count.clip(max=BASELINE_NIGHTS)
    step = middle(2) - middle(BASELINE_NIGHTS - 1)[first + early - 1]
    columns = [
        (step / RISE).clip(-3, 3),
        (step / nights.noise / np.sqrt(1 / 3 + 1 / early) / 3).clip(-3, 3),
        np.log(count) / 2,
        (nights.day[first] - np.append(cycles.start, 0)[cycle]).clip(0, 30) / 10,
        ragged.run_starts(nights.device)[first],
    ]
    return np.transpose(columns)


def _newest(nights: Nights, days: Days) -> tuple[Array, Array]:
    """The nights to use, and the row of the day on which each became known.

    Of several on one day, that is the quietest device's latest.
    """
    known = ragged.person_day(nights.person, nights.day + nights.late)
    latest = np.flatnonzero(ragged.run_ends(nights.device, known))
    night = latest[np.lexsort((nights.noise[latest], known[latest]))]
    night = night[ragged.run_starts(known[night])]
    keys = ragged.person_day(days.person, days.day)
    row = np.searchsorted(keys, known[night])
    found = np.append(keys, -1)[row] == known[night]
    return night[found], row[found]
