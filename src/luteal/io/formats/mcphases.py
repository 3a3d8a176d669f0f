"""The mcPHASES study's tables of heart rate, sleep, glucose and the like.

They are passed over, so that its diary and temperatures import from the folder as it comes.
"""

from luteal.io.formats import demographics, temperatures
from luteal.io.headers import header_key
from luteal.io.intake import Format, Intake
from luteal.io.table import Table


def _recognises(table: Table) -> bool:
    keys = set(map(header_key, table.headers))
    ours = temperatures.has_any(table) or any(map(table.has, ("period", *demographics.COLUMNS)))
    return {"id", "studyinterval", "isweekend"} <= keys and not ours


def _pass_over(intake: Intake) -> None:
    intake.builder.tally.left_out["study tables without flow or temperature"] += 1


FORMAT = Format("other study tables", _recognises, (), _pass_over)
