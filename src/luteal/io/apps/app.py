"""How a module says what it reads, and how its files are known."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from luteal.io.apps.files import File
from luteal.io.apps.log import Log
from luteal.io.dates import DateReader
from luteal.io.table import Rows


@dataclass(frozen=True, eq=False)
class Document:
    """A JSON or XML layout."""

    app: str
    mark: re.Pattern[bytes]
    """Found in such a file, and in no other."""
    read: Callable[[File, Log], None]
    companion: tuple[str, Callable[[File, Log], None]] | None = None
    """The name of a file beside it that adds to it, and its reader."""


@dataclass(frozen=True, eq=False)
class Layout:
    """A table layout. Its columns go by `header_key`, unless `roles` names them."""

    app: str
    marks: tuple[str, ...]
    """Headers that it must have, as `mark_of` spells them; `a|b` is either."""
    read: Callable[[Rows, DateReader, Log], None]
    roles: Mapping[str, str] = field(default_factory=dict)
    """The headers that play `date`, `time`, `start` or `end`."""
    part: str = ""
    """Which part of the app's export it is. A newer file replaces only the same part."""
    instalment: re.Pattern[str] | None = None
    """Names of files that make one table; the first group tells which."""
    mend: Callable[[list[str]], list[str]] | None = None
    """Repairs a row that the app writes wrongly."""
    closed: bool = False
    """Whether any further header makes it somebody else's table."""
    has_row_ids: bool = False
    """Whether `id` numbers its rows, and so names nobody."""

    def fits(self, headers: Sequence[str]) -> bool:
        present = set(map(mark_of, headers)) - {""}
        if self.closed and len(present) > len(self.marks):
            return False
        return all(not present.isdisjoint(mark.split("|")) for mark in self.marks)


def mark_of(text: str) -> str:
    """Lower-case ASCII letters and dots."""
    return text.encode().lower().translate(None, _NOT_IN_MARKS).decode()


_NOT_IN_MARKS = bytes(set(range(256)) - set(b"abcdefghijklmnopqrstuvwxyz."))
