"""Bounds that keep a wrong or hostile file from using up the machine."""

FIRST_YEAR, LAST_YEAR = 1900, 2200
CELL_CHARACTERS = 10_000
COLUMNS = 2_000
HEADER_ROW = 50
ITEMS = 1_000_000
"""Distinct pairs of category and value."""
SERIES = 30_000
"""Distinct pairs of sensor and device."""
CYCLE_DAYS = 1_000
PERIOD_DAYS = 100
UNNAMED_TABLES = 24
"""Tables without an id that may still be one person's."""
