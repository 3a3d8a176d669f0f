"""The kinds of table that Luteal reads: a module each, recognised by content."""

from dataclasses import replace

from luteal.io.formats import (
    cycles,
    date_list,
    demographics,
    diary,
    events,
    marquette,
    mcphases,
    spans,
    temperatures,
)
from luteal.io.intake import Format
from luteal.io.predictions import marking_columns
from luteal.io.table import Table

FORMATS = (
    marquette.FORMAT,
    mcphases.FORMAT,
    events.FORMAT,
    spans.FORMAT,
    cycles.FORMAT,
    temperatures.FORMAT,
    date_list.FORMAT,
    demographics.FORMAT,
)
"""The first to recognise a table reads it."""


def recognise(table: Table) -> Format:
    for candidate in FORMATS:
        # A diary may carry its cycle's start or length, and has no fixed columns.
        if candidate is cycles.FORMAT and (daily := diary.format_for(table)):
            return replace(daily, marking=marking_columns(table, with_notes=False))
        if candidate.recognises(table):
            if candidate in (events.FORMAT, cycles.FORMAT, date_list.FORMAT):
                marking = marking_columns(table, with_notes=candidate is not events.FORMAT)
                return replace(candidate, marking=marking)
            return candidate
    if len(table.headers) == 1:
        raise table.error(
            "this is not a table that Luteal knows; check the file, or if its one column lists "
            "period dates, use --columns start=HEADER"
        )
    lacking = [name for name in events.REQUIRED if not table.has(name)]
    raise table.error(
        f"it has no {' or '.join(lacking)} column for events, and is not a diary or a table of "
        "temperatures, cycles, spans or demographics; check the file, or map its headers with "
        "--columns ours=theirs"
    )
