"""Training rows in a memory-mapped file."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from luteal.cohort.schema import Array
from luteal.output import room_for


def spill(parts: Iterable[Array], dtype: np.dtype, folder: Path | None = None) -> Array:
    """Write rows to disk as they come, and map them back as one array.

    The file has no name, so not even a killed run leaves anyone's history behind.
    """
    with room_for(folder or tempfile.gettempdir()), tempfile.TemporaryFile(dir=folder) as file:
        for part in parts:
            file.write(part.tobytes())
        file.flush()
        return np.asarray(np.memmap(file, dtype)) if file.tell() else np.zeros(0, dtype)
