"""What the readers of apps' tables share."""

from collections.abc import Iterator

import numpy as np

from luteal.cohort.schema import Array
from luteal.io.table import MISSING, Rows


def filled(rows: Rows, column: str, days: Array) -> Iterator[tuple[int, str]]:
    """The day and text of each cell that holds something."""
    cells = rows.text(column)
    words = cells.words.tolist()
    said = cells.per_row(np.array([word.casefold() not in MISSING for word in words], dtype=bool))
    return zip(days[said].tolist(), map(words.__getitem__, cells.codes[said].tolist()), strict=True)
