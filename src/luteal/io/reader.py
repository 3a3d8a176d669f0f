"""Any number of sources become one cohort."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from luteal.arguments import checked
from luteal.cohort import COHORT_FORMAT, Cohort, Origin, Shard
from luteal.cohort.schema import BLEEDING, is_free_text
from luteal.errors import LutealError
from luteal.io.apps import meds
from luteal.io.apps.log import Log
from luteal.io.apps.merge import add_logs, logs_by_person
from luteal.io.builder import Builder
from luteal.io.cycle_rows import add_cycles
from luteal.io.date_order import DateOrder
from luteal.io.dates import DateReader
from luteal.io.export import exported_origin
from luteal.io.folders import holder_of, owning_folders
from luteal.io.formats import recognise
from luteal.io.headers import Headers, header_key
from luteal.io.hormones import with_hormones
from luteal.io.intake import Intake
from luteal.io.owners import Owners, UserFrom
from luteal.io.period_marks import periods_between
from luteal.io.sources import Opened, Opener, Source, flatten, read_ids
from luteal.io.table import Table
from luteal.io.tally import Tally
from luteal.progress import Report, log, progress

BY_SENSITIVITY: tuple[Origin, ...] = ("simulated", "synthetic", "real-derived", "real")
READING_SHARE = 0.7


@checked
def read(
    *sources: Source,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    user_from: UserFrom | None = None,
    drop_users: str | PathLike[str] | Iterable[str] | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Cohort:
    """Read tables, apps' exports, folders, DataFrames and cohorts into one cohort.

    They merge by `user_id`. A zip's password comes from `LUTEAL_PASSWORD`, or is asked for.

    Args:
        columns: Our column names, each with the header that the tables use for it.
        date_order: Whether 01/02/24 has its day, month or year first, if the dates do not show it.
        user_from: Where the id comes from, for files that have no `user_id` column.
        drop_users: Ids to leave out, or a file or DataFrame that lists them.
        out: A cohort folder to write, a shard at a time. Without it the cohort stays in memory.
        force: Replace an earlier cohort at `out`.
    """
    target = None if out is None else Path(out)
    if target:
        COHORT_FORMAT.check_target(target, force=force)
    known, tally = Headers(columns), Tally()
    try:
        given = list(flatten(sources))
        if not given:
            raise LutealError("there is nothing to read; give a file, a folder or a DataFrame")
        if len(given) == 1 and isinstance(given[0], Cohort) and drop_users is None:
            return _copy(given[0], target, force) if target else given[0]
        opened = Opener(known, date_order, tally, target).open(given)
        dropped = set() if drop_users is None else read_ids(drop_users, known)
    except PermissionError as error:
        raise LutealError(
            f"{error.filename}: you may not read it; check its permissions"
        ) from error
    _check_mapping_is_used(known, opened)
    origin = max(map(_origin, given), key=BY_SENSITIVITY.index)
    details: dict[str, Any] = {}

    with closing(Builder(tally)) as builder, progress("Importing") as report:
        folders = _owning_folders(opened, given) if user_from == "folder" else {}
        _gather(opened, builder, date_order, Owners(builder.people, user_from, folders), report)

        def shards() -> Iterator[Shard]:
            done = 0.0
            for shard in builder.shards(dropped):
                # A model's or the simulator's people come with all the spans that they have.
                yield with_hormones(shard) if origin == "real" else shard
                done += len(shard) / len(builder.people.numbers)
                report(READING_SHARE + (1 - READING_SHARE) * done, "sorting by person")
            details["import"] = tally.details() | {"sources": builder.coverage.details()}

        cohort = Cohort.collect(shards(), origin, details, out=target, force=force)
    tally.warn()
    if builder.items and builder.items.keys().isdisjoint(BLEEDING):
        log.warning(
            "No cycles: no row has the category 'period' and a flow heavier than spotting. Give "
            "periods that category, or name a diary's column with --columns period=HEADER"
        )
    return cohort


def _copy(cohort: Cohort, target: Path, force: bool) -> Cohort:
    """`import` describes this copy; how the tables were first read moves to `first_import`."""
    details = dict(cohort.details)
    if "import" in details:
        details.setdefault("first_import", details["import"])
        tally = Tally(read=Counter(cohorts=1), rows=Counter(cohorts=cohort.event_count))
        details["import"] = tally.details() | {"sources": _sources_of(cohort)}
    return Cohort.collect(cohort.shards(), cohort.origin, details, out=target, force=force)


def _gather(
    opened: Sequence[Opened],
    builder: Builder,
    date_order: DateOrder | None,
    owners: Owners,
    report: Report,
) -> None:
    tally = builder.tally
    cycle_rows: list[pd.DataFrame] = []
    # Every table is recognised before any is read, so that a wrong one is refused at once.
    formats = {table: recognise(table) for table in opened if isinstance(table, Table)}
    for table, format_ in formats.items():
        marking = (name for name in format_.marking if not is_free_text(table.header(name)))
        unread = table.other_headers(("user_id", *format_.columns, *marking))
        owners.admit(table, unread)
        tally.left_out["columns that are not read"] += len(unread)
        tally.unread_headers.update(unread)
        tally.left_out["lines above a header"] += table.title_rows

    logs = logs_by_person([log for log in opened if isinstance(log, Log)], owners, builder)
    coverage = builder.coverage
    coverage.by_person = bool(logs)

    for index, source in enumerate(opened):

        def on_rows(done: float = READING_SHARE * index / len(opened)) -> None:
            report(done, f"{tally.rows.total():,} rows")

        if isinstance(source, Cohort):
            tally.read["cohorts"] += 1
            coverage.inherit(_sources_of(source))
            coverage.source = None if _sources_of(source) else "Cohort"
            for shard in source.shards():
                builder.add_shard(shard)
                tally.rows["cohorts"] += len(shard.day)
                on_rows()
        elif isinstance(source, meds.Dataset):
            tally.read[meds.APP] += 1
            coverage.source = meds.APP
            meds.read(source, builder, on_rows)
        elif isinstance(source, Table):
            format_, dates = formats[source], DateReader(source, date_order)
            tally.read[format_.kind] += 1
            coverage.source = "Table"
            intake = Intake(source, format_, dates, owners, builder, cycle_rows, on_rows)
            format_.read(intake)
            if intake.period_marks:
                marks = pd.concat(intake.period_marks, ignore_index=True)
                cycle_rows.append(periods_between(marks, source))
                owners.saw_periods(source, marks["day"][~marks["ends"]].to_numpy())
    for source in () if builder.people.numbers else opened:
        if isinstance(source, Table):
            raise source.error("it has a header and no rows; check that the file is whole")
        if isinstance(source, Log):
            raise source.error(
                f"this {source.app} export has no cycle entry and no temperature; "
                "check that it is the right file and is whole"
            )
    owners.check()
    if cycle_rows:
        coverage.source = "Table"
        add_cycles(pd.concat(cycle_rows, ignore_index=True), builder)
    for person, hers in logs.items():
        add_logs(builder, person, hers)


def _owning_folders(opened: Sequence[Opened], given: Sequence[object]) -> dict[Path, Path]:
    tables = [each for each in opened if isinstance(each, Table) and not each.has("user_id")]
    logs = [each for each in opened if isinstance(each, Log) and each.owner is None]
    paths = [table.path for table in tables] + [log.path for log in logs]
    return owning_folders(
        {holder_of(path) for path in paths if path},
        [path.resolve() for path in given if isinstance(path, Path)],
    )


def _sources_of(cohort: Cohort) -> list[dict[str, Any]]:
    return cohort.details.get("import", {}).get("sources", [])


def _origin(source: Path | pd.DataFrame | Cohort) -> Origin:
    if isinstance(source, Cohort):
        return source.origin
    return exported_origin(source) if isinstance(source, Path) else "real"


def _check_mapping_is_used(known: Headers, opened: Sequence[Opened]) -> None:
    tables = [source for source in opened if isinstance(source, Table)]
    keys = {header_key(header) for table in tables for header in table.headers}
    for ours, theirs in known.mapping.items():
        if tables and header_key(theirs) not in keys:
            raise tables[0].error(
                f"no table has the column {theirs!r} that --columns gives for {ours}; "
                "check its spelling"
            )
