"""The Marquette study's table: numbered cycles with daily flow, in inches and pounds.

Its other columns summarise later cycles, give away a cycle's length, or hold free text.
"""

from functools import partial

from luteal.io.formats import cycles
from luteal.io.headers import FLOW_COLUMNS, header_key
from luteal.io.intake import Format
from luteal.io.table import Table

COLUMNS = (
    *("cycle_number", "length", "period_length", *FLOW_COLUMNS),
    *("age", "height", "weight", "bmi"),
)
TO_METRIC = {"height": 2.54, "weight": 0.45359237}


def _recognises(table: Table) -> bool:
    keys = set(map(header_key, table.headers))
    return {"clientid", "cyclenumber", "lengthofcycle"} <= keys and not table.has("start")


FORMAT = Format("Marquette cycles", _recognises, COLUMNS, partial(cycles.read, to_metric=TO_METRIC))
