"""A MEDS dataset: any number of people, as rows of `subject_id, time, code`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from luteal.cohort.readings import DAY_SECONDS, DEVIATION, Series
from luteal.cohort.schema import OPEN_END, PERIOD, SPAN_KINDS, Array, Item, is_free_text
from luteal.errors import LutealError
from luteal.io import limits
from luteal.io.apps import meds_codes as codes
from luteal.io.apps.vocabulary import translate
from luteal.io.builder import Builder
from luteal.io.degrees import from_fahrenheit
from luteal.io.table import BATCH_ROWS

APP = "MEDS"
REQUIRED = ("subject_id", "time", "code")
_TYPES = {"subject_id": pa.int64(), "code": pa.string(), "numeric_value": pa.float64()}
_TYPES |= {"text_value": pa.string(), "time": pa.timestamp("us")}
_SENSORS = {code: sensor for sensor, code in codes.SENSOR_CODES.items()}
_NUMBERS = {code: name for name, code in codes.NUMBER_CODES.items()}
_FLAGS = {code: name for name, code in codes.FLAG_CODES.items()}


@dataclass(frozen=True)
class Dataset:
    name: str
    files: tuple[Path, ...]
    ids: Path | None = None


def dataset_in(folder: Path) -> Dataset | None:
    """Only `data` is read: the tables of metadata and labels are nobody's log."""
    files = tuple(sorted((folder / "data").rglob("[!.]*.parquet")))
    if not files or not ((folder / "metadata/dataset.json").is_file() or _is_meds(files[0])):
        return None
    ids = folder / codes.IDS
    return Dataset(str(folder), files, ids if ids.is_file() else None)


def read(dataset: Dataset, builder: Builder, on_rows: Callable[[], None]) -> None:
    names: dict[int, str] = {}
    if dataset.ids:
        with _opened(dataset.ids) as file:
            ids = file.read().select(["subject_id", "user_id"]).drop_null().to_pydict()
            names = dict(zip(ids["subject_id"], map(str, ids["user_id"]), strict=True))
    bounds = []
    for rows in (rows for path in dataset.files for rows in _batches(path)):
        subject, subjects = pd.factorize(rows["subject_id"])
        rows["person"] = builder.people.number(names.get(id_, str(id_)) for id_ in subjects)[
            subject
        ]
        builder.tally.rows[APP] += len(rows)
        group, _, rest = (part for _, part in _split(rows["code"]).items())
        rows = rows.assign(group=group, rest=rest)
        static = rows["second"].isna() | group.isin(codes.RESERVED)
        measured = ~static & group.isin(_SENSORS) & rows["numeric_value"].notna()
        bound = ~static & group.isin([codes.SPAN_START, codes.SPAN_END]) & rest.isin(SPAN_KINDS)
        _add_facts(builder, rows[static])
        _add_readings(builder, rows[measured])
        _add_events(builder, rows[~(static | measured | bound)])
        bounds.append(rows.loc[bound, ["person", "rest", "group", "second"]])
        on_rows()
    if not bounds:
        raise LutealError(f"{dataset.name}: this MEDS dataset has no rows; check that it is whole")
    _add_spans(builder, pd.concat(bounds), dataset.name)


def _is_meds(path: Path) -> bool:
    with _opened(path) as file:
        return set(REQUIRED) <= set(file.schema_arrow.names)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as stream:
        try:
            yield pq.ParquetFile(stream)
        except (pa.ArrowException, OSError, ValueError, KeyError) as error:
            raise LutealError(
                f"{path}: this is not a whole MEDS table with the standard's columns and types; "
                "copy or write it again"
            ) from error


def _batches(path: Path) -> Iterator[pd.DataFrame]:
    first = 1
    with _opened(path) as file:
        present = [name for name in _TYPES if name in (*REQUIRED, *file.schema_arrow.names)]
        for batch in file.iter_batches(BATCH_ROWS, columns=present):
            if not pa.types.is_timestamp(batch["time"].type):
                raise ValueError("times must be timestamps")
            columns = {name: pa.nulls(len(batch), kind) for name, kind in _TYPES.items()}
            columns |= {name: batch[name] for name in present}
            columns["time"] = pc.local_timestamp(batch["time"]).cast(_TYPES["time"], safe=False)
            table = pa.table(columns).cast(pa.schema(_TYPES))
            table.validate(full=True)
            rows = table.drop_columns("time").to_pandas(categories=["code"])
            micros = table["time"].cast(pa.int64()).cast(pa.float64(), safe=False).to_numpy()
            rows["second"] = np.floor(micros / 1e6)
            year = 1970 + rows["second"] / (365.2425 * DAY_SECONDS)
            wrong = rows["subject_id"].isna() | rows["code"].isna()
            wrong |= ~rows["code"].isin(codes.RESERVED) & (
                (year < limits.FIRST_YEAR) | (year >= limits.LAST_YEAR + 1)
            )
            if wrong.any():
                raise LutealError(
                    f"{path}, row {first + wrong.argmax()}: it needs a subject_id, a code, and no "
                    f"time outside {limits.FIRST_YEAR} to {limits.LAST_YEAR}; correct it"
                )
            first += len(rows)
            yield rows


def _split(code: pd.Series) -> pd.DataFrame:
    """Each distinct code is split once."""
    parts = pd.Series(code.cat.categories).str.partition(codes.JOINT).astype("category")
    return parts.iloc[code.cat.codes].reset_index(drop=True)


def _add_facts(builder: Builder, rows: pd.DataFrame) -> None:
    for (code, group, rest), theirs in rows.groupby(["code", "group", "rest"], observed=True):
        person = theirs["person"].to_numpy()
        if code in _NUMBERS:
            builder.people.add_fact(_NUMBERS[code], person, _rounded(theirs["numeric_value"]))
        elif code in _FLAGS:
            builder.people.clear_flag(_FLAGS[code], person)
        elif group == codes.BIRTH_CONTROL and rest:
            builder.people.add_fact("birth_control", person, np.full(len(person), rest.casefold()))
        else:
            builder.tally.left_out["MEDS facts about a person that are not read"] += len(person)


def _add_readings(builder: Builder, rows: pd.DataFrame) -> None:
    rows = rows.assign(device=rows["text_value"].fillna(""))
    for (group, unit, device), theirs in rows.groupby(["group", "rest", "device"], observed=True):
        sensor, degrees = _SENSORS[group], theirs["numeric_value"]
        if unit.casefold() == codes.FAHRENHEIT.casefold():
            degrees = from_fahrenheit(degrees, sensor == DEVIATION)
        person, second = theirs["person"].to_numpy(), theirs["second"].to_numpy(np.int64)
        builder.add_readings(person, second, _rounded(degrees), Series(sensor, device))


def _add_events(builder: Builder, rows: pd.DataFrame) -> None:
    """A code without a value of its own takes the row's text or number."""
    bare = rows[rows["rest"] == ""]
    number = bare["numeric_value"].dropna().map("{:g}".format).astype("str")
    said = bare["text_value"].fillna(number).fillna("yes")
    rows = rows.assign(said=said.reindex(rows.index, fill_value=""))
    groups = rows.groupby(["code", "said"], observed=True)
    items = [_item(code, said) for code, said in groups.size().index]
    item = groups.ngroup().to_numpy()
    keep = np.array([entry is not None for entry in items], dtype=bool)[item]
    builder.tally.left_out["period rows that say no bleeding"] += int((~keep).sum())
    day = rows["second"].to_numpy(np.int64) // DAY_SECONDS
    known = [entry or Item("", "") for entry in items]
    builder.add_events(rows["person"].to_numpy()[keep], day[keep], known, item[keep])


def _item(code: str, said: str) -> Item | None:
    category, _, value = (part.strip().casefold() for part in code.partition(codes.JOINT))
    value = value or said.strip().casefold() or "yes"
    if category == PERIOD:
        return translate(APP, PERIOD, value).item
    if " " in said.strip() and not is_free_text(category):
        category += "_text"
    return Item(category, value)


def _add_spans(builder: Builder, bounds: pd.DataFrame, name: str) -> None:
    """Each kind's first start goes with its first end, and so on."""
    bounds = bounds.astype({"rest": "str", "group": "str"}).sort_values("second")
    bounds["day"] = bounds["second"] // DAY_SECONDS
    bounds["turn"] = bounds.groupby(["person", "rest", "group"]).cumcount()
    days = bounds.pivot(index=["person", "rest", "turn"], columns="group", values="day")
    days = days.reindex(columns=[codes.SPAN_START, codes.SPAN_END]).fillna(OPEN_END)
    start, end = days.to_numpy(np.int64).T
    if (end < start).any():
        raise LutealError(
            f"{name}: a {codes.SPAN_END} has no {codes.SPAN_START}; add or remove one"
        )
    person, kind = (days.index.get_level_values(level) for level in ("person", "rest"))
    builder.add_spans(person.to_numpy(np.int32), start, end, kind.to_numpy())


def _rounded(numbers: pd.Series) -> Array:
    """MEDS keeps single precision, in which 36.45 is 36.450001."""
    return numbers.to_numpy().round(4)
