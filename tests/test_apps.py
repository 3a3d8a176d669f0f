"""What each app's export gives."""

import json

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
    flo,
    ibutton,
    iso,
    natural_cycles,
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
from logs import date

import luteal
from luteal import LutealError
from luteal.cohort.schema import Item
from luteal.forecasting.symptoms import symptoms_in
from luteal.io.apps import apple_health, vocabulary
from luteal.simulator.vocabulary import CATEGORIES


@pytest.fixture
def read(tmp_path):
    """The name says nothing, so only the content can."""
    return lambda content, **options: luteal.read(write(tmp_path / "file", content), **options)


@pytest.mark.parametrize("name", TRACKERS)
def test_every_tracker_gives_the_same_history(read, name):
    cohort = read(TRACKERS[name]())
    assert luteal.cycles(cohort)["period_length"].tolist() == [3, 3, 3]
    assert starts_in(cohort) == list(STARTS)
    assert readings_in(cohort) == list(TEMPERATURES.items())
    assert cohort.users["user_id"].tolist() == ["me"]


def test_the_vocabulary_holds_the_starters_items_and_all_that_it_maps_to():
    shared = set(vocabulary.shared_items().values())
    assert {Item(each.name, value) for each in CATEGORIES for value in each.values} <= shared
    table = vocabulary.table()
    targets = {target for app in table.values() for target in app.get("values", ())}
    targets = targets - {"absent", "unread"} | set(table["hormonal_days"])
    assert targets <= set(map(str, shared))


@pytest.mark.parametrize(
    "content",
    [
        clue_backup(more=[(9, {"pain": "cramps", "test": ["ovulation_test_neg"], "hair": []})]),
        clue(
            more=[
                (9, "pain", [{"option": "period_cramps", "extent": {"severity": "mild"}}]),
                (9, "tests", {"option": "ovulation_negative"}),
                (10, "pain", [{"option": "pain_free"}]),
            ]
        ),
        apple(
            more=[
                record("AbdominalCramps", 9, "SeverityMild"),
                record("OvulationTestResult", 9, "OvulationTestResultNegative"),
                record("Headache", 10, "SeverityNotPresent"),
                record("MenstrualFlow", 15, "VaginalBleedingNone"),
                record("ProlongedMenstrualPeriods", 15, "NotApplicable"),
            ]
        ),
        natural_cycles(more=[(9, {"Data Flag": "PAIN_CRAMPS", "LH test": "NO", "Had sex": "NO"})]),
        flo(
            more=[
                (9, {"category": "Symptom", "subcategory": "DrawingPain"}),
                (8, {"category": "OvulationTest", "subcategory": "Negative", "local_date": iso(9)}),
                (10, {"category": "Symptom", "subcategory": "FeelGood"}),
                (10, {"category": "Symptom", "subcategory": "Acne", "deleted": True}),
            ]
        ),
    ],
    ids=["backup", "clue", "apple", "natural cycles", "flo"],
)
def test_a_cramp_and_a_negative_test_are_kept_and_an_absence_is_no_symptom(read, content):
    cohort = read(content)
    assert entries_in(cohort) == [(9, "lh_test:negative"), (9, "pain:cramps")]
    columns = [symptom.column for symptom in symptoms_in(cohort.shards())]
    assert set(columns) - {"p_lh_test:negative"} == {"p_pain:cramps"}
    assert starts_in(cohort) == list(STARTS)


@pytest.mark.parametrize(
    "content",
    [
        clue(more=[(15, "bbt", {"celsius": 38, "excluded": True})]),
        drip(
            more=[
                (15, {"temperature.value": 38, "temperature.exclude": "TRUE"}),
                (16, {"bleeding.value": 3, "bleeding.exclude": "true"}),
                (17, {"bleeding.value": 0}),
            ]
        ),
        natural_cycles(
            more=[
                (15, {"Temperature": 38, "Data Flag": '"PAIN_CRAMPS,DEVIATION_REASON_SICK"'}),
                (16, {"Menstruation": "SPOTTING", "Menstruation Quantity": "LIGHT"}),
                (17, {"Menstruation": "MISCARRIAGE_BLEEDING", "Menstruation Quantity": "HEAVY"}),
            ]
        ),
        flo(cycles=[(60_000, {}), (85, {"updated_at": f"{iso(60)} 10:00:00.0"})]),
        apple(more=[record("BleedingDuringPregnancy", 15, "VaginalBleedingHeavy")]),
    ],
    ids=["clue", "drip", "natural cycles", "flo", "apple"],
)
def test_what_is_excluded_predicted_or_no_period_does_not_count(read, content):
    cohort = read(content)
    assert starts_in(cohort) == list(STARTS)
    assert readings_in(cohort) == list(TEMPERATURES.items())


def test_unknown_values_are_kept_and_reported(read, caplog):
    more = [(9, "pain", [{"option": "leftElbow"}]), (80, "period", {"option": "torrential"})]
    cohort = read(clue(more=[*more, (9, "urine", {"option": "frequent"})]))
    assert entries_in(cohort) == [(9, "pain:left_elbow"), (9, "urine:frequent")]
    assert starts_in(cohort) == [*STARTS, 80]
    assert "pain:left_elbow, period:torrential, urine:frequent" in caplog.text
    assert cohort.details["import"]["kept"] == {"values that are not in the vocabulary": 3}


@pytest.mark.parametrize(
    "content",
    [
        clue(more=[(9, "tags", [{"option": "secret"}]), (9, "notes", {"text": "secret"})]),
        clue_backup(more=[(9, {"cycle_exclusion_notes": "secret", "thoughts": "my secret plan"})]),
        drip(more=[(900, {"note.value": '""secret"" said', "mood.note": '"a,\nsecret"'})]),
        natural_cycles(more=[(9, {"Notes": "secret"})]),
        apple(temperatures={}, more=[record("BasalBodyTemperature", 9, 36.5, source="secret")]),
    ],
    ids=["clue", "backup", "drip", "natural cycles", "apple"],
)
def test_free_text_goes_nowhere(read, content, caplog):
    cohort = read(content)
    stored = cohort.events.to_csv() + cohort.temperatures.to_csv() + json.dumps(cohort.details)
    assert "secret" not in stored + caplog.text
    assert cohort.events["date"].max() == date(59)


@pytest.mark.parametrize(
    ("content", "span", "status"),
    [
        (
            apple(more=[record("Pregnancy", 57, "NotApplicable", "4001-01-01 00:00:00 +0000")]),
            (57, None, "pregnancy"),
            "pregnant",
        ),
        (flo(STARTS[:2], cycles=[(57, {"pregnant": True})]), (57, 351, "pregnancy"), "pregnant"),
        (
            natural_cycles(more=[(66, {"Pregnancy test": "YES"})]),
            (66, 351, "pregnancy"),
            "pregnant",
        ),
        (
            natural_cycles(
                more=[
                    (66, {"Pregnancy test": "YES"}),
                    (68, {"Menstruation": "MISCARRIAGE_BLEEDING"}),
                ]
            ),
            (66, 68, "pregnancy"),
            "stale",
        ),
        (
            apple(more=[record("Contraceptive", 3, "ContraceptiveOral", 20)]),
            (3, 20, "hormonal"),
            "ok",
        ),
        (
            clue(more=[(day, "birth_control_pill", {"option": "taken"}) for day in (40, 48, 56)]),
            (40, None, "hormonal"),
            "hormonal",
        ),
        (
            clue_backup(more=[(3, {"pill": "taken"}), (4, {"pill": "late"})]),
            (3, 13, "hormonal"),
            "ok",
        ),
        (
            clue_backup(more=[(27, {"period": "spotting", "marks_excluded_cycle": True})]),
            (28, 28, "hidden"),
            "ok",
        ),
    ],
    ids=["apple", "flo", "test", "loss", "method", "pill", "stopped", "hidden"],
)
def test_pregnancy_contraception_and_hidden_cycles_are_spans(read, content, span, status):
    cohort = read(content)
    assert spans_in(cohort, without="unobserved") == [span]
    assert luteal.forecast(cohort, today=iso(70))["status"].item() == status


def test_clues_download_hides_cycles_and_dates_itself_zipped_or_not(tmp_path):
    folder = f"ClueDataDownload-{iso(75)}"
    files = {
        f"{folder}/measurements.json": clue(),
        f"{folder}/cycle_attributes.json": json.dumps([{"startDate": iso(28), "excluded": True}]),
        f"{folder}/profile.json": "{}",
        f"__MACOSX/{folder}/._measurements.json": "\0\5",
    }
    for name, content in files.items():
        write(tmp_path / "unpacked" / name, content)
    for source in (write(tmp_path / "a.zip", zipped(files)), tmp_path / "unpacked"):
        assert luteal.cycles(source)["excluded"].tolist() == [False, True, False]
        assert luteal.read(source).details["import"]["sources"][0]["last"] == iso(75)


@pytest.mark.parametrize("zone", ["-0800", "+1300", "+0000"])
@pytest.mark.parametrize("clock", ["00:00:00", "00:30:00", "23:30:00"])
def test_apple_keeps_the_date_as_written(read, zone, clock):
    flows = [
        record("MenstrualFlow", f"{iso(d)} {clock} {zone}", "MenstrualFlowLight") for d in STARTS
    ]
    assert starts_in(read(apple((), more=flows))) == list(STARTS)


def test_apples_records_may_last_and_be_old(read):
    midnight = [f"{iso(day)} 00:00:00 +0100" for day in (28, 29)]
    flows = [
        record("MenstrualFlow", 0, "MenstrualFlowUnspecified", 4),
        record("MenstrualFlow", midnight[0], "MenstrualFlowHeavy", midnight[1]),
        record("MenstrualFlow", "20240227120000+0100", "3").replace(" value", ' a b="c" value'),
    ]
    cycles = luteal.cycles(read(apple((), more=flows)))
    assert (starts_in(read(apple((), more=flows))), [*cycles.period_length]) == (
        [0, 28, 57],
        [5, 1, 1],
    )


def test_apples_sources_count_once_a_day_and_stay_their_own_series(read):
    copies = [record("BasalBodyTemperature", day, 36.1, source="App") for day in (42, 43)]
    copies += [
        record("MenstrualFlow", day, "MenstrualFlowUnspecified", source="App") for day in STARTS
    ]
    cohort = read(apple(more=copies))
    assert readings_in(cohort) == [*TEMPERATURES.items(), (43, 36.1)]
    assert sorted(cohort.temperatures["device"].value_counts()) == [1, 3]
    assert cohort.events["value"].tolist() == ["medium"] * 9


def test_a_night_is_dated_by_its_morning_in_either_unit(read):
    wrist = "AppleSleepingWristTemperature"
    nights = [
        record(wrist, f"{iso(4)} 23:10:00 +0100", 95.36, 5, unit="degF"),
        record(wrist, f"{iso(6)} 00:20:00 +0100", 34.1, 6),
        record(wrist, f"{iso(6)} 22:00:00 +0100", 0.9, 7, unit="degF"),
    ]
    cohort = read(apple(temperatures={}, more=nights))
    assert readings_in(cohort) == [(5, 35.2), (6, 34.1), (7, 0.5)]
    assert sorted(cohort.temperatures["sensor"]) == ["deviation", "skin", "skin"]
    assert readings_in(read(natural_cycles(temperatures={5: 97.7}))) == [(5, 36.5)]


@pytest.mark.parametrize("chunk", [61, 997, 1 << 20])
def test_apple_is_read_past_a_broken_dtd_in_pieces_of_any_size(read, monkeypatch, chunk):
    monkeypatch.setattr(apple_health, "CHUNK_BYTES", chunk)
    protection = '<MetadataEntry value="1" key="HKSexualActivityProtectionUsed"/>'
    more = [
        record("SexualActivity", 8, "NotApplicable", source="a\vb > c"),
        record("SexualActivity", 9, "NotApplicable", inside=protection),
        f"<!-- {record('MenstrualFlow', 15, 'MenstrualFlowHeavy')} -->",
        '<Workout><Statistics type="HKCategoryTypeIdentifierHeadache"/></Workout>',
    ]
    dtd = "<!ATTLIST VisionPrescription brand CDATA #IMPLIED\n<!ELEMENT RightEye EMPTY>"
    cohort = read(apple(more=more, dtd=dtd, born="1993-06-01"))
    assert starts_in(cohort) == list(STARTS)
    assert entries_in(cohort) == [(8, "sex:intercourse"), (9, "sex:protected")]
    assert cohort.users["age"].item() == 30


def test_oura_gives_deviations_in_each_layout(read):
    trends = f"date,Sleep Score,Temperature Deviation (°F)\n{iso(1)},80,-0.36\n{iso(2)},70,\n"
    for content in (oura_api({1: -0.2, 2: None}), oura_csv({1: -0.2, 2: ""}), trends):
        cohort = read(content)
        assert readings_in(cohort) == [(1, -0.2)]
        assert cohort.temperatures["sensor"].item() == "deviation"


def test_an_unpacked_takeout_gives_symptoms_methods_and_minutes(tmp_path):
    health, minutes = (
        "Takeout/Fitbit/Menstrual Health/menstrual_health",
        "recorded_time,temperature\n",
    )
    files = takeout(temperatures={}) | {
        f"{health}_symptoms.csv": "timestamp,flow,conditions,cycle_altering_event\n"
        f'{iso(1)}T00:00,HEAVY,"CRAMPS,ACNE",\n',
        f"{health}_birth_control.csv": "birth_control_type,event_date,has_started\n"
        f"PILL,{iso(9)},false\nPILL,{iso(3)},true\nRING,{iso(20)},true\nCONDOM,{iso(30)},true\n",
        f"Takeout/Fitbit/Wrist Temperature - {iso(4)}.csv": f"{minutes}{iso(4)}T02:00,-0.1\n",
        f"Takeout/Fitbit/Device Temperature - {iso(5)}.csv": f"{minutes}{iso(5)}T02:00,31\n",
    }
    for name, content in files.items():
        write(tmp_path / name, content)
    cohort = luteal.read(tmp_path)
    assert entries_in(cohort) == [
        (1, "pain:cramps"),
        (1, "skin:acne"),
        (30, "contraception:condom"),
    ]
    assert cohort.events.query("category == 'period'")["value"][:2].tolist() == [
        "unspecified",
        "heavy",
    ]
    assert spans_in(cohort) == [(3, 9, "hormonal"), (20, 29, "hormonal")]
    assert readings_in(cohort) == [(4, -0.1)]


@pytest.mark.parametrize(
    "rows",
    [
        ["1/2/24 10:00:00 PM,C,36.625", "1/3/24 12:30:00 AM,C,37"],
        ["1/2/24, 10:00:00 PM,F,97.925", "1/3/24, 12:30:00 AM,F,98.6"],
        ["02/01/24 22:00:00,C,36,625", "03/01/24 0:30:00,C,37"],
    ],
)
def test_an_ibuttons_mission_settles_the_order_of_its_dates(read, rows):
    readings = read(ibutton(rows)).temperatures
    assert readings["time"].astype(str).tolist() == ["2024-01-02 22:00:00", "2024-01-03 00:30:00"]
    assert readings["celsius"].tolist() == [36.625, 37]
    assert set(readings["sensor"]) == {"core"}
    with pytest.raises(LutealError, match="--date-order"):
        read(ibutton(rows, start="unknown"))


@pytest.mark.parametrize("writer", [drip, natural_cycles])
def test_an_apps_table_reads_the_same_when_saved_again(read, tmp_path, writer):
    clean = read(writer())
    frame = pd.read_csv(tmp_path / "file")
    frame.to_excel(tmp_path / "book.xlsx", index=False)
    day = frame.columns[0]
    resaved = frame.assign(**{day: pd.to_datetime(frame[day]).dt.strftime("%d.%m.%Y")})
    text = "\ufeffMy cycle\r\n\r\n" + resaved.to_csv(sep=";", decimal=",", index=False).upper()
    for cohort in (read(text), luteal.read(frame), luteal.read(tmp_path / "book.xlsx")):
        assert cohort.events.equals(clean.events)
        assert cohort.temperatures.equals(clean.temperatures)


@pytest.mark.parametrize("writer", [drip, natural_cycles])
def test_dates_that_a_spreadsheet_made_ambiguous_are_not_guessed(read, writer):
    text = writer((1, 32), {})
    for day in (1, 2, 3, 32, 33, 34):
        text = text.replace(iso(day), f"{date(day).month}/{date(day).day}/2024")
    with pytest.raises(LutealError, match=r"row 2: .*--date-order"):
        read(text)
    assert starts_in(read(text, date_order="mdy")) == [1, 32]
