"""Groups events and temperatures by person, past the size of memory.

Rows wait in a scratch file in runs that fit in memory. Once the groups are known, each run is
put in order of group where it lies, and a group is gathered from its stretch of every run.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import IO

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.errors import LutealError

RUN_ROWS = 4_000_000


class Sorter:
    """Holds rows of numbers, the first of which is the person."""

    def __init__(self, **columns: str) -> None:
        """Takes the NumPy type of each further column."""
        self._row = np.dtype([("person", "i4"), *columns.items()])
        self._counts = np.zeros(0, dtype=np.int64)
        self._waiting: list[Array] = []
        self._waiting_rows = 0
        self._run_sizes: list[int] = []
        self._scratch: IO[bytes] | None = None

    def add(self, *columns: Array) -> None:
        rows = np.empty(len(columns[0]), self._row)
        for name, column in zip(self._row.names or (), columns, strict=True):
            rows[name] = column
        self._waiting.append(rows)
        self._waiting_rows += len(rows)
        if self._waiting_rows >= RUN_ROWS:
            run = self._waiting_run()
            self._counts = self.counts(max(len(self._counts), run["person"].max() + 1))
            self._write(sum(self._run_sizes), run)
            self._run_sizes.append(len(run))
            self._waiting, self._waiting_rows = [], 0

    def counts(self, people: int) -> Array:
        """How many rows each person has."""
        counts = np.pad(self._counts, (0, people - len(self._counts)))
        return counts + np.bincount(self._waiting_run()["person"], minlength=people)

    def groups(self, order: Array, sizes: Array) -> Iterator[list[Array]]:
        """The rows of the people in `order`, `sizes[i]` at a time; no group may split a person.

        A person's place in `order` stands for her. Her rows keep the order in which they came.
        """
        last_run = self._waiting_run()
        largest = max(order.max(initial=0), last_run["person"].max(initial=0))
        counts = self.counts(max(largest + 1, len(self._counts)))
        place = np.zeros(len(counts), dtype=np.int32)
        place[order] = np.arange(len(order))
        group = np.full(len(counts), len(sizes), dtype=np.min_scalar_type(len(sizes)))
        group[order] = np.searchsorted(np.cumsum(sizes), np.cumsum(counts[order]))

        stretches = []
        for start, size in zip(accumulate([0, *self._run_sizes]), self._run_sizes, strict=False):
            run, bounds = _in_order_of(group, self._read(start, start + size), len(sizes))
            self._write(start, run)
            stretches.append(start + bounds)
        last_run, last_bounds = _in_order_of(group, last_run, len(sizes))

        for number in range(len(sizes)):
            parts = [self._read(*bounds[number : number + 2]) for bounds in stretches]
            rows = np.concatenate([*parts, last_run[slice(*last_bounds[number : number + 2])]])
            rows["person"] = place[rows["person"]]
            by_place = ragged.stable_order(rows["person"])
            yield [rows[name].take(by_place) for name in self._row.names or ()]

    def in_order(self, people: int, rows_at_once: int) -> Iterator[list[Array]]:
        """Everyone's rows, in groups of whole people and about this many rows."""
        counts = self.counts(people)
        firsts = ragged.run_starts(ragged.offsets_of(counts)[:-1] // rows_at_once)
        return self.groups(np.arange(people), np.add.reduceat(counts, np.flatnonzero(firsts)))

    def close(self) -> None:
        if self._scratch:
            self._scratch.close()

    def _waiting_run(self) -> Array:
        if len(self._waiting) != 1:
            self._waiting = [np.concatenate([np.empty(0, self._row), *self._waiting])]
        return self._waiting[0]

    def _write(self, start: int, rows: Array) -> None:
        with _room_to_sort():
            # The file has no name, so nobody else can open it and a killed import leaves nothing.
            self._scratch = self._scratch or tempfile.TemporaryFile(prefix="luteal-")  # noqa: SIM115
            self._scratch.seek(start * self._row.itemsize)
            self._scratch.write(rows.data)
            self._scratch.flush()

    def _read(self, start: int, stop: int) -> Array:
        assert self._scratch
        self._scratch.seek(start * self._row.itemsize)
        return np.frombuffer(self._scratch.read((stop - start) * self._row.itemsize), self._row)


def _in_order_of(group: Array, run: Array, groups: int) -> tuple[Array, Array]:
    """The run in order of its people's groups, and where each group begins."""
    theirs = group[run["person"]]
    bounds = ragged.offsets_of(np.bincount(theirs, minlength=groups))
    return run.take(np.argsort(theirs, kind="stable")), bounds


@contextmanager
def _room_to_sort() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LutealError(
            f"there is no room to sort the entries in {tempfile.gettempdir()}; "
            "free some space, or set TMPDIR to a larger disk"
        ) from error
