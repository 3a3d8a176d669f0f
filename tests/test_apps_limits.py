"""Locked, damaged, oversized and wrong files: a right result, or one line."""

import getpass
import random
import sys
import zipfile

import pytest
from exports import (
    STARTS,
    TRACKERS,
    apple,
    clue,
    drip,
    fitbit_nights,
    ibutton,
    iso,
    locked,
    oura_api,
    oura_csv,
    record,
    starts_in,
    takeout,
    write,
    zipped,
)

import luteal
from luteal import LutealError
from luteal.io import limits

NIGHTS = {1: 0.1, 2: -0.25, 3: 0.3}
EXPORTS = {name: writer() for name, writer in TRACKERS.items()} | {
    "oura.json": oura_api(NIGHTS),
    "oura.csv": oura_csv(NIGHTS),
    "nights.csv": fitbit_nights(),
    "logger.csv": ibutton(["02/01/24 22:00:00,C,35,125", "13/01/24 22:30:00,C,35"]),
    "locked.zip": locked("measurements.json", clue(), "open sesame"),
}
EXPORTS = {
    name: each if isinstance(each, bytes) else each.encode() for name, each in EXPORTS.items()
}
ODDITIES = (b"", b'"', b",", b"\n", b"\0", b"\xff", b"null", b"[]", b"{}", b"-1e999", b"<", b"9999")


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("LUTEAL_PASSWORD", "open sesame")


def outcome(path):
    """The cohort, or None after a refusal of one line that names the file."""
    try:
        return luteal.read(path)
    except LutealError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


def facts(cohort):
    events = cohort.events.itertuples(index=False)
    return {*events, *cohort.temperatures["time"]}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_cut_file_is_refused_or_gives_a_part(tmp_path, name):
    data, rng = EXPORTS[name], random.Random(name)
    whole = facts(luteal.read(write(tmp_path / name, data)))
    for size in (0, 1, *rng.sample(range(len(data) - 2), 6)):
        cohort = outcome(write(tmp_path / name, data[:size]))
        # Only in a table does nothing mark the end.
        assert cohort is None or (name.endswith(".csv") and facts(cohort) <= whole)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_mutated_file_is_refused_or_differs_by_one_entry(tmp_path, name):
    data, rng = EXPORTS[name], random.Random(name)
    whole = facts(luteal.read(write(tmp_path / name, data)))
    # In a table's header, a slip takes a whole column away.
    body = data.index(b"\n") + 1 if name.endswith(".csv") else 0
    for _ in range(16):
        at = rng.randrange(body, len(data))
        mutated = data[:at] + rng.choice(ODDITIES) + data[at + rng.randrange(3) :]
        if cohort := outcome(write(tmp_path / name, mutated)):
            assert len(whole - facts(cohort)) <= 3, mutated


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", "", "is empty"),
        ("a.json", '{"steps": [1, 2]}', "no export of Apple Health, Clue"),
        ("a.xml", "<ClinicalDocument/>", "no export of"),
        ("a.zip", zipped({"photo.jpg": "x"}), "no export of"),
        ("a.zip", EXPORTS["eksport.zip"][:-30], "cut short"),
        ("a.zip", zipped({"measurements.json": clue()}, zipfile.ZIP_BZIP2), "unpack it yourself"),
        ("a.xml", apple()[:-14], "cut short"),
        ("a.xml", apple((), {}), "no cycle entry"),
        ("a.xml", apple(more=[record("Acne", "yesterday", "SeverityMild")]), r"byte \d.*a date"),
        ("a.json", clue(more=[(3, "bbt", {"celsius": "warm"})]), "entry 13: .*as Clue writes"),
        ("a.json", clue()[:-1] + "," + "[" * 10**5, "64 levels"),
        ("a.csv", drip(more=[(5, {"mood.note": '"open'}), (6, {})]), "row 14: a quote"),
        ("a.zip", zipped({"b.zip": zipped({"c.zip": EXPORTS["eksport.zip"]})}), "nested"),
        ("a.xml", apple(more=["<a " + " " * 6_000_000 + "/>"]), "limit of 1 MB"),
        ("a.zip", zipped(takeout(temperatures={1: 33, 2: "x"})), f"{iso(2)}.csv, row 2"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_wrong_file_gets_its_cause_and_writes_nothing(tmp_path, name, content, message):
    with pytest.raises(LutealError, match=message):
        luteal.read(write(tmp_path / name, content), out=tmp_path / "cohort")
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("limit", "value", "files"),
    [
        ("UNPACKED_BYTES", 1000, {"export.xml": apple()}),
        ("ARCHIVE_FILES", 3, takeout()),
        ("EXPORT_ENTRIES", 5, {"export.xml": apple()}),
        ("DOCUMENT_BYTES", 500, {"measurements.json": clue()}),
        ("DOCUMENT_BYTES", 10**6, {"export.xml": apple() + " " * 2 * 10**6}),
    ],
    ids=["unpacked", "files", "entries", "json", "ratio"],
)
def test_a_limit_is_named(tmp_path, monkeypatch, limit, value, files):
    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr(limits, "PACKING_RATIO", 100)
    with pytest.raises(LutealError, match="the limit of"):
        luteal.read(write(tmp_path / "a.zip", zipped(files)))


def test_an_archive_is_read_in_place_even_inside_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inner = zipped({"../../measurements.json": clue()})
    assert starts_in(luteal.read(write(tmp_path / "a.zip", zipped({"b.zip": inner})))) == [*STARTS]
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


def test_entities_are_not_expanded(tmp_path):
    dtd = f'<!ENTITY file SYSTEM "{write(tmp_path / "word", "Watery").as_uri()}"><!ENTITY e0 "Dry">'
    dtd += "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    more = [record("CervicalMucusQuality", 9, name) for name in ("&file;", "&e12;")]
    cohort = luteal.read(write(tmp_path / "a.xml", apple(more=more, dtd=dtd)))
    assert set(cohort.events["category"]) == {"period"}


def test_a_password_comes_from_the_environment_or_a_prompt(tmp_path, monkeypatch):
    path = write(tmp_path / "a.zip", EXPORTS["locked.zip"])
    monkeypatch.setenv("LUTEAL_PASSWORD", "guess")
    with pytest.raises(LutealError, match="password is wrong") as refusal:
        luteal.read(path)
    assert "guess" not in str(refusal.value)
    monkeypatch.delenv("LUTEAL_PASSWORD")
    monkeypatch.setattr(sys.stdin, "isatty", lambda: False)
    with pytest.raises(LutealError, match="set LUTEAL_PASSWORD"):
        luteal.read(path)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(getpass, "getpass", lambda prompt: "open sesame")
    assert starts_in(luteal.read(path)) == list(STARTS)
