"""An apostrophe in front keeps a spreadsheet from running a cell as a formula."""

import pandas as pd

# Text that already has such an apostrophe gets another, so that removing one always undoes it.
_FORMULA = r"([' \t\n]*[-=+@])"
# In many countries, a spreadsheet splits CSV at semicolons.
_CELL_START = "(^|;)"


def escape(text: pd.Series) -> pd.Series:
    # A lone carriage return would start a new row in some readers.
    text = text.str.replace(r"\r\n?", "\n", regex=True)
    return text.str.replace(_CELL_START + _FORMULA, r"\1'\2", regex=True)


def unescape(text: pd.Series) -> pd.Series:
    return text.str.replace(f"{_CELL_START}'{_FORMULA}", r"\1\2", regex=True)
