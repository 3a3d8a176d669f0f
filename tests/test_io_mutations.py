"""Seeded changes to each kind of table: the same cohort, or for damage, at worst one line."""

import csv
import datetime
import io
import random

import openpyxl
import pytest

from luteal.errors import LutealError
from luteal.io import read
from luteal.io.reference import read_reference

DAYS = [datetime.date(2024, 1, 5), datetime.date(2024, 2, 3), datetime.date(2024, 3, 20)]
IDS = ["007", "007", "012"]
TABLES = {
    "events": {"date": DAYS, "category": ["period", "sleep", "bbt"], "value": ["heavy", 7.5, 36.4]},
    "diary": {"date": DAYS, "flow": ["heavy", "", "light"], "cramps": [3, 1, 2], "bbt": [36.4] * 3},
    "numbered": {"study_day": [1, 30, 2], "study_interval": [1, 2, 1], "period": [1, 1, 0]},
    "readings": {"date": DAYS, "time": ["06:30"] * 3, "temp": [36.5, 97.7, 33.25]},
    "sensors": {"time": DAYS, "temperature": [-0.25, 0.5, 0], "sensor": ["deviation"] * 3},
    "cycles": {"start": DAYS, "length": [29, 30, 28], "period_length": [5, 4, 5]},
    "spans": {"start": DAYS, "end": [*DAYS[1:], ""], "kind": ["hidden", "hormonal", "pregnancy"]},
    "people": {"age": [30, 30, 41], "height": [165.5, 165.5, 170]},
    "dates": {"date": DAYS},
}
SPELLINGS = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d"]
JUNK = [
    *("", " ", "0", "-1", "1e999", "nan", "9" * 30, "45306", "2062-01-01", "31/31/24", "24:61"),
    *("=1+1", '"', "\n", "#REF!", "٣", "²", "period", "temp", "36,5 °F", "x", "<30", "1-2-3"),
]


def rows_of(kind):
    columns = {"user_id": IDS, **TABLES[kind]}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def as_workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def contents(path, content):
    path.write_bytes(content)
    (shard,) = read(path).shards()
    tables = (shard.users, shard.events(), shard.spans.sort_values("start"), shard.temperatures())
    return [table.to_csv(index=False) for table in tables]


def resaved(rows, rng):
    order = rng.sample(range(len(rows[0])), len(rows[0]))
    header, *body = ([row[at] for at in order] for row in rows)
    header = [rng.choice([str.upper, str.title])(name.replace("_", " ")) for name in header]
    rng.shuffle(body)
    body.insert(rng.randrange(len(body)), rng.choice([[], [""] * len(header)]))
    rows = [*rng.choice([[], [["My study"], []]]), header, *body]
    separator, spelling = rng.choice([*",;\t|", None]), rng.choice(SPELLINGS)
    if separator is None:
        return as_workbook(rows)

    def written(cell):
        if isinstance(cell, float) and separator != ",":
            return str(cell).replace(".", ",")
        text = cell.strftime(spelling) if isinstance(cell, datetime.date) else str(cell)
        return rng.choice([text, f" {text.upper()} "])

    rows = [list(map(written, row)) for row in rows]
    text = as_csv(rows, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"]))
    return rng.choice([b"", "\ufeff".encode()]) + text


def damaged(rows, rng):
    for _ in range(rng.randint(1, 2)):
        row = rng.choice(rows)
        row[rng.randrange(len(row))] = rng.choice(JUNK)
    content = as_workbook(rows) if rng.random() < 0.15 else as_csv(rows)
    if rng.random() < 0.3:
        at = rng.randrange(len(content))
        content = (
            content[:at] + rng.randbytes(rng.randint(0, 2)) + content[at + rng.randint(0, 9) :]
        )
    return content


@pytest.mark.parametrize("kind", TABLES)
def test_however_it_is_saved_a_table_gives_the_same_cohort(tmp_path, kind):
    clean, rng = contents(tmp_path / "t", as_csv(rows_of(kind))), random.Random(kind)
    for _ in range(4):
        assert contents(tmp_path / "t", resaved(rows_of(kind), rng)) == clean


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", TABLES)
def test_a_damaged_table_gives_a_result_or_one_line(tmp_path, kind):
    rng = random.Random(kind)
    for _ in range(8):
        (tmp_path / "t").write_bytes(damaged(rows_of(kind), rng))
        for reader in (read, read_reference):
            try:
                assert len(reader(tmp_path / "t")) <= len(IDS) + 1
            except LutealError as error:
                assert len(str(error).splitlines()) == 1
