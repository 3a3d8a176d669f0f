"""The thesis's rule for a stage's winner."""

from typing import Any

import numpy as np
import pandas as pd

CLOSE = 0.05
CONSISTENT = 0.6
"""The rank correlation, between a setting and its mean error, that counts as a tendency."""


def winner(combinations: list[dict[str, Any]], errors: list[float]) -> int:
    """The lowest error, unless one within 5% of it lies further along the general tendency.

    A setting has a tendency if it is a number, and error consistently falls or rises with it.
    """
    error = pd.Series(errors)
    against = np.zeros(len(error))
    for _, values in pd.DataFrame(combinations).select_dtypes("number").items():
        by_value = error.groupby(values).mean()
        if by_value.nunique() > 1:
            trend = np.corrcoef(np.arange(len(by_value)), by_value.rank())[0, 1]
            if abs(trend) >= CONSISTENT:
                against += trend * (values.rank(method="dense") - 1) / (len(by_value) - 1)
    is_far = error > (1 + CLOSE) * error.min()
    return int(np.lexsort((error, against.round(9), is_far))[0])
