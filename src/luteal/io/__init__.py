"""Tables in, cohorts and results out."""

from luteal.io.apps.meds_export import export_meds
from luteal.io.export import export_csv
from luteal.io.reader import Source, read
from luteal.io.results import check_table_target, write_csv, write_table
from luteal.io.tally import describe_import

__all__ = [
    "Source",
    "check_table_target",
    "describe_import",
    "export_csv",
    "export_meds",
    "read",
    "write_csv",
    "write_table",
]
