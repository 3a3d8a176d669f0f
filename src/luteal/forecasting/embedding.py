"""A vector per person: the network's last hidden state at her last entry."""

from collections.abc import Iterator

import pandas as pd

from luteal.cohort import Cohort
from luteal.events.codec import encode
from luteal.events.model import EventModel
from luteal.events.readout import read_out
from luteal.forecasting.tables import Today, each_today, parse_today
from luteal.progress import counting


def embedding_tables(model: EventModel, cohort: Cohort, today: Today) -> Iterator[pd.DataFrame]:
    """`user_id, e0, e1, ...`, a shard at a time. With no entries, her demographics alone speak."""
    day = parse_today(today)
    with counting("Embedding", len(cohort)) as count:
        for shard in cohort.shards():
            known = shard.as_of(each_today(shard, day, given=today is not None))
            timelines = encode(known, model.vocabulary).without_end()
            table = pd.DataFrame(read_out(model.network, timelines)[0].cpu().numpy())
            yield pd.concat([shard.users["user_id"], table.add_prefix("e")], axis=1)
            count(len(shard))
