"""What a thermometer records of the true nights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from luteal.cohort import Shard, ragged
from luteal.cohort.readings import CORE, DAY_SECONDS, Readings, Series
from luteal.cohort.schema import Array
from luteal.simulator.distributions import happens, whole
from luteal.simulator.nights import TrueNights, live_nights
from luteal.simulator.thermometry import Thermometry

SHARD_READINGS = 3_000_000
EVENING_HOUR = -9
"""A core sensor's day runs from 15:00 to 15:00, so that a night is whole."""
ROOM_CELSIUS = 23.0
SETTLING_HOURS = 0.12


def with_temperatures(rng: Generator, shard: Shard, settings: Thermometry) -> Iterator[Shard]:
    """The same people with readings, in as many shards as those need."""
    a_day = 24 * 60 // settings.minutes_apart if settings.sensor == CORE else 1
    readings = (shard.last_day - shard.first_day + 1).astype(np.int64) * a_day
    group = ragged.offsets_of(readings)[:-1] // SHARD_READINGS
    for index in np.unique(group):
        people = shard.keep_people(group == index)
        nights = live_nights(rng, people, settings)
        read = _round_the_clock if settings.sensor == CORE else _on_waking
        rows = np.flatnonzero(nights.measured)
        hours, celsius = read(rng, nights, rows, len(people), settings)
        second = nights.day[rows, None].astype(np.int64) * DAY_SECONDS + 60 * whole(60 * hours)
        person, device = (np.repeat(of[rows], a_day) for of in (nights.person, nights.device))
        steps = round(1 / settings.resolution)
        celsius = np.rint(celsius.astype(float).ravel() * steps) / steps
        names = [Series(settings.sensor, f"{n + 1}") for n in range(device.max(initial=0) + 1)]
        made = Readings.build(names, person, device, second.ravel(), celsius)
        yield replace(people, readings=made)


def _on_waking(
    rng: Generator, nights: TrueNights, rows: Array, people: int, settings: Thermometry
) -> tuple[Array, Array]:
    """One reading a day: its hour and its value."""
    later = rng.normal(
        settings.weekend_lie_in_hours * nights.weekend[rows], settings.waking_sd_hours
    )
    hours = settings.waking_hour.draw(rng, people)[nights.person[rows]] + later
    return hours[:, None], nights.celsius[rows] + settings.warming_per_hour * later


def _round_the_clock(
    rng: Generator, nights: TrueNights, rows: Array, people: int, settings: Thermometry
) -> tuple[Array, Array]:
    """The hours of a day's readings, and their values as [day, reading]."""
    person, count = nights.person[rows], len(rows)
    hours = EVENING_HOUR + np.arange(0, 24, settings.minutes_apart / 60, dtype=np.float32)

    def column(values: Array) -> Array:
        return values.astype(np.float32)[:, None]

    lowest = rng.normal(settings.lowest_hour.draw(rng, people)[person], settings.lowest_sd_hours)
    amplitude = settings.amplitude.draw(rng, people)[person]
    amplitude -= settings.flattening * nights.raised[rows]
    swing = 1 - np.cos((hours - column(lowest)) * np.float32(2 * np.pi / 24))
    celsius = column(nights.celsius[rows]) + column(amplitude) * swing

    knots = EVENING_HOUR + np.arange(25, dtype=np.float32)
    between = (1 - np.abs(knots[:, None] - hours)).clip(0)
    celsius += settings.hourly_noise * rng.standard_normal((count, 25), np.float32) @ between
    celsius += settings.reading_noise * rng.standard_normal(celsius.shape, np.float32)

    active = happens(rng, settings.exercise_chance.draw(rng, people)[person])
    peak = (rng.uniform(9, 20, int(active.sum())) - EVENING_HOUR) % 24 + EVENING_HOUR
    heat = settings.exercise.draw(rng, len(peak))
    celsius[active] += column(heat) * np.exp(-np.abs(hours - column(peak)) / 0.6)

    removed = happens(rng, settings.removal_chance.draw(rng, people)[person])
    out = column(EVENING_HOUR + rng.uniform(0, 24, int(removed.sum())))
    back = out + column(settings.removal_hours.draw(rng, len(out)))
    cooled = -np.expm1(-(np.minimum(hours, back) - out).clip(0) / SETTLING_HOURS)
    cooled *= np.exp(-(hours - back).clip(0) / SETTLING_HOURS)
    celsius[removed] += cooled * (ROOM_CELSIUS - celsius[removed])
    return hours, celsius
