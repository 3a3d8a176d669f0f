"""From a prior and a seed to a cohort, one shard at a time."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from luteal.arguments import checked
from luteal.cohort import Cohort, Shard
from luteal.cohort.readings import SENSORS
from luteal.cohort.schema import Array, Item
from luteal.errors import LutealError
from luteal.progress import progress
from luteal.simulator.bleeding import log_periods, log_spotting
from luteal.simulator.cycles import live_cycles
from luteal.simulator.habits import draw_attention, draw_stay
from luteal.simulator.people import draw_people
from luteal.simulator.priors import MIXTURES, Prior, measuring
from luteal.simulator.records import Records
from luteal.simulator.sensors import with_temperatures
from luteal.simulator.settings import Settings
from luteal.simulator.symptoms import log_symptoms
from luteal.simulator.thermometry import THERMOMETRY, Thermometry

SHARD_USERS = 5_000
EVERY_SENSOR = "mixed"


@checked
def simulate(
    users: int,
    *,
    seed: int = 0,
    prior: Prior = "tracker",
    sensor: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Cohort:
    """Simulate people's logs, with what really happened to them in `Cohort.truth`.

    `tracker` resembles the users of a period tracker; `wide` is far more varied, for training
    models that must suit anyone; `shifted` is a population that no shipped model has seen.
    With a `sensor` (core, basal, skin, deviation, or mixed for some of each), they also take their
    temperature. With `out`, shards are written as they are made.
    """
    if sensor not in (None, EVERY_SENSOR, *SENSORS):
        raise LutealError(f"sensor must be {', '.join(SENSORS)} or {EVERY_SENSOR}, not {sensor!r}")
    details = {
        "simulation": {"prior": prior, "seed": seed} | ({"sensor": sensor} if sensor else {})
    }
    thermometers = [
        settings for kind, settings in THERMOMETRY[prior].items() if sensor in (kind, EVERY_SENSOR)
    ]
    shards = simulate_shards(users, seed, prior, thermometers)
    return Cohort.collect(shards, "simulated", details, out=out, force=force)


def simulate_shards(
    users: int, seed: int, prior: Prior, thermometers: Sequence[Thermometry] = ()
) -> Iterator[Shard]:
    """The thermometers, if any, are dealt out evenly."""
    mixture = [
        (share, measuring(prior, of) if thermometers else of) for share, of in MIXTURES[prior]
    ]
    name = f"{prior}-measured" if thermometers else prior
    with progress("Simulating") as report:
        for first in range(0, users, SHARD_USERS):
            stop = min(first + SHARD_USERS, users)
            ids = [f"{name}-{seed}-{number:07d}" for number in range(first, stop)]
            rng = np.random.default_rng([seed, list(MIXTURES).index(prior), first])
            shard = simulate_shard(rng, ids, mixture)
            if not thermometers:
                yield shard
            dealt = np.arange(len(shard)) * len(thermometers) // len(shard)
            for index, settings in enumerate(thermometers):
                yield from with_temperatures(rng, shard.keep_people(dealt == index), settings)
            report(stop / users, f"{stop:,} people")


class _Group(NamedTuple):
    """The people of a shard who share their settings. `person` is the row in the shard."""

    items: list[Item]
    person: Array
    day: Array
    item: Array
    users: pd.DataFrame
    spans: pd.DataFrame
    truth: pd.DataFrame


def simulate_shard(
    rng: Generator, ids: Sequence[str], mixture: Sequence[tuple[float, Settings]]
) -> Shard:
    """These people, each drawn from one of the mixture's settings by its share."""
    chosen = rng.choice(len(mixture), len(ids), p=[share for share, _ in mixture])
    groups = [
        _simulate_group(rng, np.flatnonzero(chosen == index), mixture[index][1])
        for index in np.unique(chosen)
    ]
    names = pd.array(ids, dtype="str")

    def table(parts: list[pd.DataFrame]) -> pd.DataFrame:
        rows = pd.concat(parts).sort_values("person", kind="stable", ignore_index=True)
        rows.insert(0, "user_id", names.take(rows.pop("person").to_numpy()))
        return rows

    items, item = _joined_items([(group.items, group.item) for group in groups])
    return Shard.build(
        table([group.users for group in groups]),
        items,
        np.concatenate([group.person for group in groups]),
        np.concatenate([group.day for group in groups]),
        item,
        spans=table([group.spans for group in groups]),
        tables={"truth": table([group.truth for group in groups])},
    )


def _simulate_group(rng: Generator, rows: Array, settings: Settings) -> _Group:
    people = draw_people(rng, len(rows), settings)
    stay = draw_stay(rng, len(rows), settings)
    cycles = live_cycles(rng, people, stay.days, stay.joins_mid_cycle, settings)
    attention = draw_attention(rng, cycles, stay, settings)
    entries = [
        log_periods(rng, people, cycles, attention, settings),
        log_spotting(rng, people, cycles, attention, settings),
        *log_symptoms(rng, len(rows), cycles, attention, settings),
    ]
    items, item = _joined_items([(part.items, part.item) for part in entries])
    cycle = np.concatenate([part.cycle for part in entries])
    day = np.concatenate([part.day for part in entries])
    kept = (attention.first_day[cycle] <= day) & (day <= attention.last_day[cycle])
    person, day, item = cycles.person[cycle[kept]], day[kept], item[kept]

    records = Records.draw(rng, people, cycles, attention, settings, person=person, day=day)
    tables = (records.users(rng), records.spans(rng), records.truth())
    placed = (table.assign(person=rows[table["person"]]) for table in tables)
    return _Group(items, rows[person], day + records.day_zero[person], item, *placed)


def _joined_items(parts: Sequence[tuple[Sequence[Item], Array]]) -> tuple[list[Item], Array]:
    """From each part's items and its events' indices in them, the same for all parts together."""
    joined: list[Item] = []
    indices = []
    for items, item in parts:
        indices.append(item + len(joined))
        joined += items
    return joined, np.concatenate(indices)
