"""Cohorts and models, written for other tools."""

from typing import Literal

from luteal.errors import require
from luteal.io import Source, export_csv, read
from luteal.output import Location


def export(
    source: Source, out: Location, *, format: Literal["csv"] = "csv", force: bool = False
) -> None:
    """Write a cohort as a folder of CSV tables that `read` gives back unchanged."""
    require(format == "csv", f"there is no export format {format!r}; use csv")
    export_csv(read(source), out, force=force)
