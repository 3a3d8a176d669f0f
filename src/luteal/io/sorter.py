"""Groups events by person, past the size of memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from luteal.cohort.schema import Array
from luteal.errors import LutealError

MEMORY_LIMIT = "2GB"


class EventSorter:
    """Holds numbers only, so no user's text ever reaches a query."""

    def __init__(self, database: Any) -> None:
        self._database = database
        self._counts = np.zeros(0, dtype=np.int64)
        database.execute("CREATE TABLE events (person INTEGER, day INTEGER, item INTEGER)")

    def add(self, person: Array, day: Array, item: Array) -> None:
        self._database.from_arrow(_integers(person=person, day=day, item=item)).insert_into(
            "events"
        )
        counts = np.bincount(person, minlength=len(self._counts))
        self._counts = self.counts(len(counts)) + counts

    def counts(self, people: int) -> Array:
        """How many events each person has."""
        return np.pad(self._counts, (0, people - len(self._counts)))

    def groups(self, order: Array, sizes: Array) -> Iterator[list[Array]]:
        """The place in `order`, day and item of these people's events, `sizes[i]` at a time."""
        self._database.register("people", _integers(person=order, place=np.arange(len(order))))
        query = "SELECT place, day, item FROM events JOIN people USING (person) ORDER BY place"
        batches = pa.RecordBatchReader.from_stream(self._database.sql(query))
        held = batches.schema.empty_table()
        for size in sizes:
            while len(held) < size:
                held = pa.concat_tables([held, pa.table(batches.read_next_batch())])
            yield [column.to_numpy() for column in held.slice(0, size).columns]
            held = held.slice(size)


@contextmanager
def open_sorter() -> Iterator[EventSorter]:
    import duckdb

    # Only its owner can enter a temporary directory.
    with tempfile.TemporaryDirectory(prefix="luteal-") as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "preserve_insertion_order": False,
            "temp_directory": spill,
            "threads": min(pa.cpu_count(), 8),
        }
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false; SET enable_external_access = false")
            try:
                yield EventSorter(database)
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
                raise LutealError(
                    f"there is no room to sort the events in {tempfile.gettempdir()}; "
                    "free some space, or set TMPDIR to a larger disk"
                ) from error


def _integers(**columns: Array) -> pa.Table:
    return pa.table({name: column.astype(np.int32) for name, column in columns.items()})
