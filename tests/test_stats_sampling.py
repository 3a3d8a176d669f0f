import pandas as pd
import pytest

from luteal.cohort import Cohort
from luteal.stats import sampling

IDS = [f"p{number}" for number in range(2_000)]


def test_a_sample_follows_the_seed_and_not_the_order():
    drawn = sampling.at_most(400, IDS, seed=1)
    assert len(set(drawn)) == 400
    assert drawn == sampling.at_most(400, pd.Series(IDS[::-1]), seed=1)
    assert 50 < len(set(drawn) & set(sampling.at_most(400, IDS, seed=2))) < 110  # 80 by chance
    assert sorted(sampling.at_most(None, IDS, seed=1)) == sorted(IDS)


@pytest.mark.parametrize("most_events", [1, 5_000, 10**9])
def test_joining_shards_loses_nothing(simulated, monkeypatch, most_events):
    monkeypatch.setattr(sampling, "JOINED_EVENTS", most_events)
    ids = simulated.users["user_id"]
    thin = [next(simulated.select(ids[first : first + 10]).shards()) for first in range(0, 80, 10)]
    cohort = Cohort.collect(thin, "simulated")
    joined = list(sampling.full_shards(cohort))
    assert all(len(shard.day) <= most_events or len(shard) == 10 for shard in joined)
    assert (len(joined) == 1) == (most_events > cohort.event_count)
    for table in ("users", "events", "spans"):
        pd.testing.assert_frame_equal(
            getattr(Cohort.collect(joined, "simulated"), table), getattr(cohort, table)
        )
