"""How closely synthetic people resemble real ones."""

from luteal.auditing.fidelity.comparison import compare, compare_continuations

__all__ = ["compare", "compare_continuations"]
