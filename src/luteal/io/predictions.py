"""Rows that hold an app's forecast, and nothing that happened."""

import numpy as np

from luteal.cohort.scales import NO, YES
from luteal.cohort.schema import Array, is_free_text
from luteal.io.headers import header_key, without_yes_no
from luteal.io.table import Rows, Table

PREDICTED = "predicted periods"
_FORESEEN = ("predicted", "prediction", "forecast", "forecasted", "expected", "projected", "future")
_WORDS = frozenset(word + noun for word in _FORESEEN for noun in ("", " period", " cycle"))
_MARK_OF_HEADER = {
    **{prefix + word: YES | _WORDS for word in _FORESEEN for prefix in ("", "is")},
    **dict.fromkeys(("actual", "isactual"), NO | _WORDS),
}
_LABELS = frozenset(
    subject + word
    for word in ("status", "state", "type", "source")
    for subject in ("", "period", "cycle", "entry", "data")
) | {"actualpredicted", "actualorpredicted"}


def marking_columns(table: Table, *, with_notes: bool) -> tuple[str, ...]:
    """Those that may say that a row is a prediction."""
    return tuple(
        table.add_column(position)
        for position, header in enumerate(table.headers)
        if position != table.columns.get("user_id")
        and (_key(header) in {*_MARK_OF_HEADER, *_LABELS} or (with_notes and is_free_text(header)))
    )


def predicted(rows: Rows, columns: tuple[str, ...]) -> Array:
    marked = np.zeros(len(rows), dtype=bool)
    for name in columns:
        marks = _MARK_OF_HEADER.get(_key(rows.table.header(name)), _WORDS)
        marked |= rows.text(name).folded().is_in(marks)
    return marked


def _key(header: str) -> str:
    return without_yes_no(header_key(header))
