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

ARCHIVE_FILES = 200_000
ARCHIVE_DEPTH = 2
UNPACKED_BYTES = 16_000_000_000
"""Of the files that are read from one archive."""
PACKING_RATIO = 600
"""For files past `DOCUMENT_BYTES`. Real exports shrink up to some 40 times."""
DOCUMENT_BYTES = 100_000_000
"""An app's JSON or CSV file, or an archive inside another: these are held in memory."""
JSON_DEPTH = 64
RECORD_BYTES = 1_000_000
EXPORT_ENTRIES = 2_000_000
"""Events in one person's export."""
