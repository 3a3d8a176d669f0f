"""The steps of scale.py that are not commands: `python scale_steps.py STEP ARGUMENT...`."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as pacsv

import luteal
from luteal.cohort.identity import scramble
from luteal.events.corpus import tokenise
from luteal.events.store import store
from luteal.events.vocabulary import Vocabulary
from luteal.simulator.distributions import Gamma
from luteal.simulator.priors import TRACKER
from luteal.simulator.run import SHARD_USERS, simulate_shard

LONG_STAYING = replace(TRACKER, further_history_days=Gamma(1650, 2), daily_logger_share=0.029)
"""Tracker users who log as much as the paper's did, a little over 333 events each."""
PEOPLE_A_FILE = 30_000
AS_TEXT = pacsv.WriteOptions(quoting_style="none")


def scatter(folder, people):
    """CSV files in which every row has a random file and a random place, as in a database dump."""
    folder, people = Path(folder), int(people)
    folder.mkdir()
    files = [folder / f"events-{number:03d}" for number in range(-(-people // PEOPLE_A_FILE))]
    ids = pa.array([f"{id_:016x}" for id_ in scramble(np.arange(1, people + 1, dtype=np.uint64))])
    rng, items, users, spans = np.random.default_rng(0), {}, [], []
    with ProcessPoolExecutor(2) as pool:
        teams = [ids[first : first + SHARD_USERS] for first in range(0, people, SHARD_USERS)]
        for shard in pool.map(_simulate, range(len(teams)), [team.to_pylist() for team in teams]):
            item = np.array([items.setdefault(item, len(items)) for item in shard.items])
            rows = np.column_stack(
                [shard.person + SHARD_USERS * len(users), shard.day, item[shard.item]]
            ).astype(np.int32)
            for path, part in zip(
                files, np.array_split(rows[rng.permutation(len(rows))], len(files)), strict=True
            ):
                with path.open("ab") as file:
                    file.write(part)
            users.append(shard.users)
            spans.append(shard.spans)
        events = sum(pool.map(partial(_shuffle_to_csv, ids, list(items)), files))
    for name, parts in {"users": users, "spans": spans}.items():
        pd.concat(parts).sample(frac=1, random_state=0).to_csv(folder / f"{name}.csv", index=False)
    size = sum(path.stat().st_size for path in folder.iterdir())
    print(f"{people:,} people, {events:,} events, {len(files)} CSV files, {size / 1e9:.1f} GB")


def _simulate(number, ids):
    shard = simulate_shard(np.random.default_rng([0, number]), ids, [(1, LONG_STAYING)])
    return replace(shard, tables={})


def _shuffle_to_csv(ids, items, path):
    rows = np.fromfile(path, np.int32).reshape(-1, 3)
    path.unlink()
    person, day, item = rows[np.random.default_rng(len(rows)).permutation(len(rows))].T.copy()
    categories, values = (pa.array(words) for words in zip(*items, strict=True))
    dates = pa.array(np.arange(day.max() + 1, dtype=np.int32)).cast(pa.date32()).cast(pa.string())
    table = {
        "user_id": ids.take(person),
        "date": dates.take(day),
        "category": categories.take(item),
        "value": values.take(item),
    }
    pacsv.write_csv(pa.table(table), path.with_suffix(".csv"), AS_TEXT)
    return len(rows)


def tokenise_all(folder):
    """Everyone, not only the training people, from the cohort folder into one store."""
    cohort = luteal.read(folder)
    vocabulary = Vocabulary.fit(cohort.shards())
    timelines = store(tokenise(cohort.shards(), vocabulary), Path(folder).parent)
    print(f"{len(timelines):,} people, {len(timelines.steps):,} tokens, vocabulary included")


def first_people(folder, *sizes):
    """Smaller cohorts, each of the first so many people."""
    cohort = luteal.read(folder)
    for size in sizes:
        chosen = cohort.select(cohort.users["user_id"][: int(size)])
        part = luteal.Cohort.collect(takewhile(len, chosen.shards()), "real", out=f"first-{size}")
    print(part.summary())


def featurise(folder, model):
    """Label everyone, and write a row a day to disk, as training does."""
    from luteal.ovulation.days import find_days
    from luteal.ovulation.features import features
    from luteal.ovulation.thesis.store import Sampling, day_rows
    from luteal.ovulation.train import lessons_of
    from luteal.training.spill import spill

    rows_of = {"default": features, "thesis": partial(day_rows, sampling=Sampling(288, "mean"))}
    counts = Counter()

    def parts():
        for shard, cycles, _ in lessons_of(luteal.read(folder).shards(), "labels"):
            days = find_days(shard, cycles)
            counts.update(
                readings=len(shard.readings), cycles=len(cycles.start), days=len(days.day)
            )
            yield rows_of[model](shard, cycles, days)

    size = len(spill(parts(), np.dtype(np.uint8), Path(folder).parent))
    print(
        ", ".join(f"{count:,} {name}" for name, count in counts.items()), f"in {size / 1e9:.1f} GB"
    )


def temperature_table(folder, rows, out):
    """At least this many readings as one CSV file, a few people interleaved at a time."""
    left = int(rows)
    with Path(out).open("wb") as file:
        file.write(b"user_id,time,temperature,sensor\n")
        for shard in luteal.read(folder).shards():
            table = pa.table(shard.temperatures().drop(columns="device")).sort_by("time")
            pacsv.write_csv(
                table, file, pacsv.WriteOptions(include_header=False, quoting_style="none")
            )
            if (left := left - len(table)) <= 0:
                break
        print(f"{int(rows) - left:,} readings, {file.tell() / 1e9:.1f} GB")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
