"""A cohort, in memory or on disk, seen one shard at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd

from luteal.cohort import identity
from luteal.cohort.folder import COHORT_FORMAT, check_parts, open_shards, write_shards
from luteal.cohort.shard import Shard
from luteal.errors import require

Origin = Literal["real", "simulated", "synthetic", "real-derived"]


class Cohort:
    """People and their logs. The table properties load everyone; `shards` does not."""

    def __init__(
        self,
        users: pd.DataFrame,
        readers: Sequence[Callable[[], Shard]],
        origin: Origin,
        details: dict[str, Any],
    ) -> None:
        self.users = users
        self.origin = origin
        self.details = details
        """How the cohort came about, such as `import` or `generation`. Kept in `cohort.json`."""
        self._readers = readers

    @classmethod
    def collect(
        cls,
        shards: Iterable[Shard],
        origin: Origin,
        details: dict[str, Any] | None = None,
        *,
        out: str | PathLike[str] | None = None,
        force: bool = False,
    ) -> "Cohort":
        """Gather one or more shards in memory, or stream them into the folder `out`.

        `details` is read after the last shard, so whatever makes the shards may still fill it.
        """
        details = {} if details is None else details
        if out is None:
            held = list(shards)
            users = pd.concat([shard.users for shard in held], ignore_index=True)
            return cls(
                users, [partial(held.__getitem__, i) for i in range(len(held))], origin, details
            )
        if origin != "real" and COHORT_FORMAT.holds(Path(out)):
            require(
                COHORT_FORMAT.read_manifest(Path(out)).get("origin") != "real",
                f"{out} holds real people, so {origin} ones never replace it; choose another path",
            )
        with COHORT_FORMAT.write(Path(out), private=_is_real(origin), force=force) as folder:
            layout = write_shards(shards, folder)
            COHORT_FORMAT.write_manifest(folder, {"origin": origin, **layout, **details})
        return cls.open(out)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> "Cohort":
        folder = Path(path)
        details = COHORT_FORMAT.read_manifest(folder)
        with COHORT_FORMAT.reading(folder):
            origin = details.pop("origin")
            if origin not in get_args(Origin):
                raise ValueError(f"unknown origin {origin!r}")
            counts, sizes = details.pop("counts"), details.pop("shard_users")
            check_parts(folder, len(sizes), counts)
            cohort = cls(*open_shards(folder, sizes), origin, details)
            cohort.event_count = counts["events"]
            cohort.temperature_count = counts.get("temperatures", 0)
        return cohort

    def save(self, path: str | PathLike[str], *, force: bool = False) -> "Cohort":
        """Write a cohort folder, and return the cohort that reads from it."""
        require(isinstance(path, str | PathLike), "give the path of a folder to save the cohort in")
        return self.collect(self.shards(), self.origin, self.details, out=path, force=force)

    def shards(self) -> Iterator[Shard]:
        return (read() for read in self._readers)

    def select(self, user_ids: Iterable[str]) -> "Cohort":
        """Only these people, or this one."""
        is_table = isinstance(user_ids, pd.DataFrame)
        given = pd.Index(list(user_ids) if pd.api.types.is_list_like(user_ids) else [user_ids])
        require(
            user_ids is not None and not is_table and given.dtype != bool,
            "select takes ids; give a list of them, such as users.loc[mask, 'user_id']",
        )
        wanted = given.astype("str").unique()

        def narrowed(read: Callable[[], Shard]) -> Shard:
            shard = read()
            return shard.keep_people(wanted.get_indexer(shard.users["user_id"]) >= 0)

        users = self.users[wanted.get_indexer(self.users["user_id"]) >= 0].reset_index(drop=True)
        return Cohort(users, [partial(narrowed, read) for read in self._readers], self.origin, {})

    def table(self, of_shard: Callable[[Shard], pd.DataFrame]) -> pd.DataFrame:
        """One table from a table per shard."""
        return pd.concat(map(of_shard, self.shards()), ignore_index=True)

    @property
    def events(self) -> pd.DataFrame:
        """`user_id, date, category, value`."""
        return self.table(Shard.events)

    @property
    def temperatures(self) -> pd.DataFrame:
        """`user_id, time, celsius, sensor, device`."""
        return self.table(Shard.temperatures)

    @property
    def spans(self) -> pd.DataFrame:
        """`user_id, start, end, kind`."""
        return self.table(lambda shard: shard.spans)

    @property
    def truth(self) -> pd.DataFrame:
        """What really happened to simulated people, a row per cycle; empty for anyone else."""
        return self.table(lambda shard: shard.tables.get("truth", pd.DataFrame()))

    @property
    def is_real(self) -> bool:
        """Whether it holds real people's data, or futures made from it."""
        return _is_real(self.origin)

    @cached_property
    def event_count(self) -> int:
        return sum(len(shard.day) for shard in self.shards())

    @cached_property
    def temperature_count(self) -> int:
        return sum(len(shard.readings) for shard in self.shards())

    @cached_property
    def digest(self) -> str:
        return identity.digest(self.shards())

    def __len__(self) -> int:
        return len(self.users)

    def summary(self) -> str:
        people = "person" if len(self) == 1 else "people"
        text = f"{len(self):,} {self.origin} {people} with {self.event_count:,} events"
        return text + (f" and {count:,} temperatures" if (count := self.temperature_count) else "")

    def __repr__(self) -> str:
        return f"<Cohort: {self.summary()}>"


def _is_real(origin: Origin) -> bool:
    return origin in ("real", "real-derived")
