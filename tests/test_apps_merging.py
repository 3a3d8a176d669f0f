"""Several exports: whose they are, which wins, and what they cover."""

import io

import pandas as pd
import pytest
from exports import (
    STARTS,
    TEMPERATURES,
    TRACKERS,
    apple,
    clue,
    clue_backup,
    drip,
    entries_in,
    ibutton,
    iso,
    oura_api,
    oura_csv,
    readings_in,
    record,
    spans_in,
    starts_in,
    takeout,
    write,
    zipped,
)
from logs import cohort_of, periods

import luteal
from luteal import Cohort, LutealError


@pytest.fixture
def files(tmp_path):
    return lambda *contents: [write(tmp_path / f"{n}.txt", each) for n, each in enumerate(contents)]


def same(one, other):
    tables = ("users", "events", "temperatures", "spans")
    return all(getattr(one, table).equals(getattr(other, table)) for table in tables)


@pytest.mark.parametrize("name", TRACKERS)
def test_importing_twice_changes_nothing(files, name):
    one, copy = files(TRACKERS[name](), TRACKERS[name]())
    once = luteal.read(one)
    assert same(luteal.read(one, copy, one), once)
    assert same(luteal.read(once, one), once)


def test_the_newer_export_wins_over_the_dates_it_covers(files):
    old = clue_backup((-28, 0, 28, 43, 57), {41: 39.0}, [(9, {"pain": "cramps"})], exported=60)
    sources = files(old, clue((0, 28, 57, 85)))
    for ordered in (sources, sources[::-1]):
        cohort = luteal.read(ordered)
        assert starts_in(cohort) == [-28, 0, 28, 57, 85]
        assert (readings_in(cohort), entries_in(cohort)) == (list(TEMPERATURES.items()), [])


def test_a_stated_export_date_shows_that_the_last_period_was_deleted(files):
    sources = files(apple(STARTS[:2], exported=71), apple(exported=70))
    assert starts_in(luteal.read(sources)) == [0, 28]


def test_two_apps_add_up_with_one_flow_a_day(files):
    heavy = [(0, {"bleeding.value": 3})]
    cohort = luteal.read(files(clue((0, 57), {}), drip((28, 57, 85), {}, heavy)))
    assert starts_in(cohort) == [0, 28, 57, 85]
    assert cohort.events["value"].tolist() == ["heavy", *["medium"] * 11]


def test_nights_after_the_periods_export_are_unobserved_until_a_newer_one(files, tmp_path):
    nights = oura_api(dict.fromkeys(range(50, 96), 0.1))
    old, ring, new = files(
        clue_backup(exported=70), nights, clue_backup((*STARTS, 85), exported=90)
    )
    cohort = luteal.read(old, ring, out=tmp_path / "cohort")
    assert spans_in(cohort) == [(71, None, "unobserved")]
    assert luteal.cycles(cohort).equals(luteal.cycles(old))
    assert luteal.forecast(cohort, today=iso(95))["p_unlogged"].item() > 0.8
    for later in (luteal.read(cohort, new), luteal.read(old, ring, new)):
        assert spans_in(later) == [(91, None, "unobserved")]
        assert luteal.cycles(later)["length"].tolist()[:3] == [28, 29, 28]


def test_days_after_an_export_may_hide_a_period_until_a_table_shows_one(files, tmp_path):
    old, table = files(clue_backup(exported=70), f"date\n{iso(85)}\n{iso(113)}\n{iso(141)}\n")
    cohort = luteal.read(old, out=tmp_path / "cohort")
    assert luteal.forecast(cohort, today=iso(92))["p_unlogged"].item() > 0.9
    later = luteal.read(cohort, table)
    assert spans_in(later) == [(71, 84, "unobserved")]
    assert luteal.cycles(later)["length"].tolist()[3:5] == [28, 28]


def test_only_a_gap_that_no_source_of_periods_covers_is_unobserved(files):
    old, later, table = files(apple(), drip((400, 428), {}), f"date\n{iso(57)}\n{iso(85)}\n")
    assert luteal.cycles(luteal.read(old, later))["length"].isna().tolist()[1:4] == [
        False,
        True,
        False,
    ]
    assert spans_in(luteal.read(old, table)) == []
    assert spans_in(luteal.read(files(clue(), oura_api({90: 0.1})))) == []


def test_each_kind_of_source_says_what_it_covers(files, tmp_path):
    table = f"date,category,value\n{iso(5)},pain,cramps\n"
    luteal.read(files(apple(), oura_csv({60: 0.1, 66: 0}), table), out=tmp_path / "cohort")
    expected = [
        ("Apple Health", ["periods", "temperatures"], iso(0), iso(70)),
        ("Oura", ["temperatures"], iso(60), iso(66)),
        ("Table", ["symptoms"], iso(5), iso(5)),
    ]
    stored = Cohort.open(tmp_path / "cohort")
    for cohort in (stored, luteal.read(stored, stored), luteal.read(stored, out=tmp_path / "copy")):
        assert [tuple(each.values()) for each in cohort.details["import"]["sources"]] == expected


def test_a_later_import_ends_a_pregnancy_or_a_method(files):
    positive = cohort_of({"me": [*periods(0), (35, "pregnancy_test:positive")]})
    first = luteal.read(positive.events)
    assert spans_in(first) == [(35, 294, "pregnancy")]
    assert spans_in(luteal.read(first, cohort_of({"me": periods(90)}))) == [(35, 89, "pregnancy")]
    ongoing, ended = files(
        apple(more=[record("Contraceptive", 3, "ContraceptiveOral", 9000)]),
        apple(more=[record("Contraceptive", 3, "ContraceptiveOral", 75)], exported=80),
    )
    assert spans_in(luteal.read(ongoing), without="unobserved") == [(3, None, "hormonal")]
    for earlier in (ongoing, luteal.read(ongoing)):
        assert spans_in(luteal.read(earlier, ended), without="unobserved") == [(3, 75, "hormonal")]


@pytest.mark.parametrize(
    "contents",
    [
        (clue(), clue((12, 41, 70))),
        (apple(), drip((12, 41, 70))),
        (oura_api({1: 0.1, 2: 0.3}), oura_csv({1: -0.2, 2: 0})),
        tuple(
            ibutton([f"1/2/24 22:{m}:00,C,35", f"1/2/24 23:{m}:00,C,35"], serial=m)
            for m in (10, 20)
        ),
        tuple(oura_api({day: 0.1}) for day in range(25)),
    ],
    ids=["one app", "two apps", "rings", "loggers", "many"],
)
def test_exports_that_contradict_each_other_need_owners(files, contents):
    with pytest.raises(LutealError, match="--user-from"):
        luteal.read(files(*contents))
    assert len(luteal.read(files(*contents), user_from="filename")) == len(contents)


def test_people_are_not_blended_by_a_shared_name_or_archive(tmp_path):
    theirs = {"ann/export.xml": apple(), "bea/export.xml": apple((12, 41, 70))}
    for name, content in theirs.items():
        write(tmp_path / "study" / name, content)
    assert len(luteal.read(tmp_path / "study", user_from="folder")) == 2
    archive = write(tmp_path / "study.zip", zipped(theirs))
    for source, user_from in ((tmp_path / "study", "filename"), (archive, "folder")):
        with pytest.raises(LutealError, match="different periods"):
            luteal.read(source, user_from=user_from)


def test_an_export_of_many_files_is_one_persons(tmp_path):
    nights = dict.fromkeys(range(40), 33.0)
    for name, content in takeout(temperatures=nights).items():
        write(tmp_path / "ann" / name, content)
        write(tmp_path / "bea" / name.removeprefix("Takeout/Fitbit/"), content)
    assert readings_in(luteal.read(tmp_path / "ann/Takeout/Fitbit/Temperature")) == [
        *nights.items()
    ]
    assert luteal.read(tmp_path, user_from="folder").users["user_id"].tolist() == ["ann", "bea"]


def test_stacked_exports_keep_their_ids():
    frames = [
        pd.read_csv(io.StringIO(drip(starts))).assign(participant=who)
        for who, starts in (("07", STARTS), ("7", (12, 41)))
    ]
    assert luteal.cycles(pd.concat(frames))["user_id"].tolist() == ["07"] * 3 + ["7"] * 2
