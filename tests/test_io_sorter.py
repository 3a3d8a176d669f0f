import tempfile
from contextlib import closing

import numpy as np
import pytest

from luteal.errors import LutealError
from luteal.io import sorter


@pytest.mark.parametrize("run_rows", [1, 37, 10**6])
@pytest.mark.parametrize("seed", range(5))
def test_groups_hold_each_persons_rows_in_order_of_arrival(monkeypatch, run_rows, seed):
    monkeypatch.setattr(sorter, "RUN_ROWS", run_rows)
    rng = np.random.default_rng(seed)
    columns = [*rng.integers(0, [[30], [3], [1 << 40]], (3, 200)), rng.normal(36.5, 1, 200)]
    order = rng.permutation(40)[:25]
    teams = np.split(order, [0, 4, 4, 17])
    with closing(sorter.Sorter(series="i2", second="i8", celsius="f8")) as readings:
        for part in np.split(np.arange(200), np.sort(rng.integers(0, 200, 12))):
            readings.add(*(column[part] for column in columns))
        counts = readings.counts(40)
        groups = list(readings.groups(order, np.array([counts[team].sum() for team in teams])))

    assert counts.tolist() == [list(columns[0]).count(person) for person in range(40)]
    for team, group in zip(teams, groups, strict=True):
        assert [column.dtype for column in group] == ["i4", "i2", "i8", "f8"]
        assert list(zip(*group, strict=True)) == [
            (list(order).index(person), *row)
            for person in team
            for owner, *row in zip(*columns, strict=True)
            if owner == person
        ]


def test_nothing_added_gives_empty_groups():
    with closing(sorter.Sorter(day="i4", item="i4")) as events:
        assert events.counts(2).tolist() == [0, 0]
        [group] = events.groups(np.array([1, 0]), np.array([0]))
    assert [len(column) for column in group] == [0, 0, 0]


def test_only_large_inputs_need_room_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.setattr(sorter, "RUN_ROWS", 10)
    with closing(sorter.Sorter(day="i4", item="i4")) as events:
        events.add(*np.zeros((3, 9), dtype=int))
        with pytest.raises(LutealError, match=r"no room .* set TMPDIR"):
            events.add(*np.zeros((3, 1), dtype=int))
