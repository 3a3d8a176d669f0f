"""What an import read, merged and left out. Counts only: no ids, cells or file names."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from luteal.cohort import Cohort
from luteal.progress import log

HEADERS_SHOWN = 6
VALUES_SHOWN = 12


@dataclass
class Tally:
    read: Counter[str] = field(default_factory=Counter)
    """Sources by kind."""
    rows: Counter[str] = field(default_factory=Counter)
    """Their rows by kind."""
    merged: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    assumed: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    unread_headers: set[str] = field(default_factory=set)
    unknown_values: set[str] = field(default_factory=set)
    """Like the headers, shown in a warning and not stored."""

    def details(self) -> dict[str, dict[str, int]]:
        parts = {name: part for name, part in vars(self).items() if isinstance(part, Counter)}
        return {
            part: {reason: int(count) for reason, count in sorted(counts.items()) if count}
            for part, counts in parts.items()
        }

    def warn(self) -> None:
        if left_out := self.details()["left_out"]:
            headers = ", ".join(map(repr, sorted(self.unread_headers)))
            few = 0 < len(self.unread_headers) <= HEADERS_SHOWN
            log.warning(
                "Left out: %s%s", _listed(left_out), f". Not read: {headers}" if few else ""
            )
        if self.unknown_values:
            shown, more = sorted(self.unknown_values), len(self.unknown_values) - VALUES_SHOWN
            rest = f" and {more:,} more" if more > 0 else ""
            log.warning("Kept, but unknown to Luteal: %s%s", ", ".join(shown[:VALUES_SHOWN]), rest)


def describe_import(cohort: Cohort) -> list[str]:
    """Short lines on how a cohort was imported. `read` has already logged what it left out."""
    details = cohort.details.get("import", {})
    lines = [
        f"Read {kind}: {_counted(details['rows'].get(kind, 0), 'row', 'rows')} "
        f"from {_counted(count, 'source', 'sources')}"
        for kind, count in details.get("read", {}).items()
    ]
    for part in ("merged", "assumed", "kept"):
        if details.get(part):
            lines.append(f"{part.capitalize()}: {_listed(details[part])}")
    people = _counted(len(cohort), "person", "people")
    return [*lines, f"{people}, {_counted(cohort.event_count, 'event', 'events')}"]


def _listed(counts: Mapping[str, int]) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in counts.items())


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
