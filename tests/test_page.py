"""What the personal page says, and how its file is written."""

import os
import pty
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, date, periods
from lxml import html
from pages import HOSTILE, OVULATION_LEAD, STARTS, events, hostile, readings, regular, span
from typer.testing import CliRunner

import luteal
from luteal.cli import app
from luteal.cohort.schema import to_date, to_days
from luteal.errors import LutealError
from luteal.forecasting.phases import any_start
from luteal.personal.history import probably_unlogged
from luteal.personal.page import page
from luteal.report.personal import personal_page


def content(source, today):
    return page(luteal.read(source), luteal.load("starter"), date(today))


def drawn(source, today):
    return html.fromstring(personal_page(content(source, today)))


def text(tree, section):
    return " ".join(tree.get_element_by_id(section).text_content().split())


def rows(tree, table):
    found = tree.get_element_by_id(table).xpath(".//tbody/tr")
    return {row[0].text_content(): [cell.text_content() for cell in row[1:]] for row in found}


def day(number):
    return int(to_days(date(number)))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_headline_gives_the_dates_of_the_table():
    row = luteal.forecast(regular(), today=date(210)).iloc[0]
    said = text(drawn(regular(), 210), "next")
    assert f"around {row.next_period:%A} {row.next_period.day} {row.next_period:%B}" in said
    assert f"between {row.low_80.day} and {row.high_80.day} {row.high_80:%B}" in said
    assert "began 11 days ago, on 18 July" in said and "Cycle day12" in said


@pytest.mark.parametrize(
    ("source", "today", "status", "phrase", "has_calendar"),
    [
        ([regular()], 235, "overdue", "later than usual", True),
        ([regular()], 245, "overdue", "has probably come since without being logged", True),
        ([regular(), span(211, None, "unobserved")], 245, "overdue", "stops on 29 July", True),
        ([regular()], 500, "stale", "too long ago", False),
        ([regular(), span(230, 260, "pregnancy")], 270, "stale", "since a pregnancy", False),
        ([regular(), span(230, None, "pregnancy")], 250, "pregnant", "from 18 August", False),
        ([regular(), span(0, None, "hormonal")], 210, "hormonal", "next bleed", True),
        ([readings(40)], 40, "no_periods", "no period is logged", False),
        ([regular()], -5, "no_periods", "no period is logged", False),
        ([events(periods(0))], 0, "ok", "no full cycle yet", True),
        ([events(periods(0, 35, 98, 127, 201, 243, 338))], 345, "ok", "No single day", True),
        ([regular(), readings(221)], 221, "ok", "temperature has risen", True),
    ],
)
def test_every_status_has_its_words(source, today, status, phrase, has_calendar):
    said = content(source, today)
    tree = html.fromstring(personal_page(said))
    assert said.person.status == status and phrase in text(tree, "next")
    assert ("later than usual" in text(tree, "next")) == (status == "overdue" and len(source) == 1)
    assert bool(tree.xpath("//*[@id='calendar']")) == has_calendar
    assert not re.search(r"\b(safe|nan|None)\b", tree.body.text_content())


def test_the_calendar_follows_the_daily_table_and_then_later_periods():
    daily = luteal.forecast(events(periods(*STARTS)), today=date(215), daily=True)
    months = content(events(periods(*STARTS)), 215).months
    assert [month.name for month in months] == ["August 2024", "September 2024", "October 2024"]
    chances = {d.day: d.chance for month in months for week in month.weeks for d in week if d}
    assert len(chances) == 92 and chances[day(214)] is None
    next_one = [chances[day(215 + ahead)] for ahead in range(20)]
    np.testing.assert_allclose(next_one, daily["p_period_start"][:20], atol=1e-3)
    for third in (range(242, 270), range(270, 298)):
        assert sum(chances[day(number)] for number in third) == pytest.approx(1, abs=0.1)


def test_later_periods_match_drawing_cycle_after_cycle():
    rng, first, length = np.random.default_rng(0), np.zeros(100), np.zeros(100)
    first[3:6], length[[20, 25, 40]] = (0.2, 0.5, 0.3), (0.3, 0.6, 0.1)
    steps = [rng.choice(100, 100_000, p=chances) for chances in (first, *[length] * 5)]
    counted = np.bincount(np.cumsum(steps, 0).ravel())[:90] / 100_000
    np.testing.assert_allclose(any_start(first[None], length[None], 90)[0], counted, atol=0.006)


def test_history_marks_a_doubled_cycle_and_keeps_it_out_of_the_figures():
    tree = drawn(events(periods(0, 28, 57, 113, 141, 170, 210, 238, days=9)), 245)
    cycles, measures = rows(tree, "every-cycle"), rows(tree, "measures")
    assert [start for start, cells in cycles.items() if "unlogged" in cells[2]] == ["27 Feb 2024"]
    assert measures["Cycle length"][0] == "29 days (28\N{EN DASH}40) 1 of 6 longer than usual"
    assert measures["Period length"] == ["9 days 6 of 6 longer than usual", "up to 8 days"]


@pytest.mark.parametrize(
    ("age", "standing"), [(30, "wider"), (20, "within"), (np.nan, "some ages")]
)
def test_the_usual_spread_goes_by_age(age, standing):
    cohort = cohort_of({"me": periods(0, 26, 60, 90)}, age=age)
    assert standing in rows(drawn(cohort, 95), "measures")["Shortest to longest"][0]


def test_irregular_cycles_are_not_explained_away():
    assert not probably_unlogged(np.array([35, 63, 29, 74, 42, 95, 33, 54])).any()
    assert not probably_unlogged(np.array([28, 29, 43, 28, 27])).any()
    assert not probably_unlogged(np.array([28, 56])).any()


def test_most_marked_cycles_truly_hide_a_period(simulated):
    truth, marked, hiding = simulated.truth.groupby("user_id")["start"], [], []
    cycles = luteal.cycles(simulated).query("length.notna() and not excluded")
    hormonal = simulated.spans.query("kind == 'hormonal'")["user_id"]
    for user, hers in cycles[~cycles["user_id"].isin(hormonal)].groupby("user_id"):
        starts, true = to_days(hers["start"]), to_days(truth.get_group(user))
        lengths = hers["length"].to_numpy(int)
        marked += list(probably_unlogged(lengths))
        hiding += list(true.searchsorted(starts + lengths - 8) > true.searchsorted(starts + 8))
    marked, hiding = np.array(marked), np.array(hiding)
    assert marked.sum() > 50 and hiding[marked].mean() > 0.7 and marked[hiding].mean() > 0.5


def test_symptoms_fall_in_their_phase_and_in_this_week():
    tree = drawn(regular(), 224)
    by_part = rows(tree, "by-part")
    assert by_part["Pain: cramps"] == ["21%", "0%", "0%", "0%"]  # 8 of 39 days
    assert by_part["Pain: headache"] == ["0%", "0%", "0%", "14%"]  # 7 of 49
    assert "Pain: cramps" in rows(tree, "this-week")
    assert "nothing stands out" in text(drawn(regular(), 208), "symptoms")


def test_a_rating_of_none_is_no_symptom():
    log = [(d, f"cramps:{4 if d in STARTS else 1}") for d in range(204)]
    log += [(d, f"mood:{'very high' if d in STARTS else 'moderate'}") for d in range(204)]
    by_part = rows(drawn(events(periods(*STARTS) + log), 204), "by-part")
    assert by_part == dict.fromkeys(["Cramps", "Mood: above your usual"], ["20%"] + ["0%"] * 3)


def test_free_text_and_sex_stay_off_the_page():
    private = ("notes:sad", "sex:painful", "partner:ziggurat", "mood:sad about ziggurat")
    shown = ("mood:tearful", "symptoms:cramps, sore breasts; ziggurat", "hiccups:ja")
    absent = ("hiccups:nein", "bloating:\N{BALLOT X}", "headache:-99")
    log = [(start, item) for start in STARTS for item in private + shown]
    log += [(start + 9, item) for start in STARTS for item in absent]
    source = personal_page(content(events(periods(*STARTS) + log), 224))
    names = ["Mood: tearful", "Cramps", "Sore breasts", "Hiccups"]
    assert rows(html.fromstring(source), "by-part") == {n: ["20%"] + ["0%"] * 3 for n in names}
    assert "ziggurat" not in source


def test_her_words_stay_text():
    tree = drawn(hostile(), 220)
    assert not tree.xpath("//img | //script | //*[@onerror]")
    assert HOSTILE in text(tree, "temperature") and HOSTILE[:28] in rows(tree, "by-part")


def test_the_window_is_the_cautious_one_and_ovulation_is_the_labellers():
    source = [regular(), readings(210)]
    stretches = content(source, 210).temperatures.stretches
    daily = luteal.fertility.predict(source, today=date(210), ahead=10)
    daily = daily[daily["date"] >= date(STARTS[-3])]
    flagged = daily["p_fertile"] >= luteal.fertility.load().cautious_threshold
    for name, wanted in (("fertile", flagged), ("less_likely", ~flagged)):
        days = np.concatenate([getattr(stretch, name) for stretch in stretches[::-1]])
        assert days.tolist() == to_days(daily["date"][wanted]).tolist() != []
    label = luteal.fertility.label(source).iloc[-2]
    assert stretches[1].ovulation == tuple(to_days(label.iloc[-3:].tolist()))
    assert abs(stretches[1].ovulation[0] - day(STARTS[-1] - OVULATION_LEAD)) <= 2
    assert stretches[0].ovulation is None


def test_each_device_has_its_own_chart():
    ring = readings(210, level=0, sensor="deviation", device="ring").tail(8)
    tree = drawn([regular(), readings(210), ring], 210)
    latest = tree.xpath("//*[@id='temperature']//figure")[0]
    assert [len(chart.find_class("dot")) for chart in latest.iter("svg")] == [12, 8]


@pytest.mark.parametrize(("kind", "why"), [("hormonal", "hormonal"), ("pregnancy", "a pregnancy")])
def test_an_explanation_replaces_the_window(kind, why):
    tree = drawn([regular(), readings(210), span(205, None, kind)], 210)
    assert re.search(f"No fertile window is shown, because .*{why}", text(tree, "temperature"))
    assert tree.find_class("nights")
    assert not tree.find_class("fertile") and not tree.find_class("ovulation")


def test_days_without_an_estimate_do_not_read_as_less_likely():
    tree = drawn([regular(), readings(210), span(0, 180, "hormonal")], 210)
    figures = tree.xpath("//*[@id='temperature']//figure")
    assert [bool(figure.find_class("unestimated")) for figure in figures] == [False, True, True]


def test_past_forecasts_are_those_of_the_time():
    source = [events(periods(0, 28, 57, 85, 125, 153)), readings(160, (0, 28, 57, 85, 125, 153))]
    record = content(source, 160).record
    assert [forecast.came for forecast in record.forecasts] == list(
        map(day, (153, 125, 85, 57, 28))
    )
    for forecast in record.forecasts:
        row = luteal.forecast(source, today=to_date(forecast.made)).iloc[0]
        assert forecast[1:4] == tuple(to_days(row[["next_period", "low_80", "high_80"]].tolist()))
    assert [forecast.within for forecast in record.forecasts[:3]] == [True, False, True]


def test_later_entries_change_nothing_but_the_sources():
    whole = cohort_of({"me": periods(*STARTS) + [(d, "pain:cramps") for d in STARTS]})
    known = luteal.Cohort.collect([next(whole.shards()).as_of(np.array([day(120)]))], "real", {})
    assert personal_page(content(whole, 120)) == personal_page(content(known, 120))


def test_sources_are_as_imported_or_as_the_data_shows():
    shard = next(luteal.read([regular(), readings(210)]).shards())
    told = {"name": "Ring", "gives": ["temperatures"], "first": "2024-01-01", "last": "2024-07-29"}
    tree = drawn(luteal.Cohort.collect([shard], "real", {"import": {"sources": [told]}}), 212)
    assert rows(tree, "sources") == {"Ring temperatures": ["1 Jan 2024", "29 Jul 2024 2 days ago"]}
    derived = content(luteal.Cohort.collect([shard], "real"), 212).sources
    assert [source.last for source in derived] == [day(202), day(210)]


def test_every_sample_export_gets_a_page(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("LUTEAL_PASSWORD", "sample")
    for sample in (shared / "formats" / "samples").iterdir():
        files = [file for file in sample.iterdir() if file.name != "expected.json"]
        luteal.forecast(files, today="2025-04-10", out=tmp_path / "me.html", force=True)
        assert "Last date" in text(html.parse(tmp_path / "me.html").getroot(), "sources")


def test_a_page_is_private_and_replaces_only_a_page(tmp_path):
    out, other = tmp_path / "me.html", tmp_path / "other.html"
    other.write_text("<!doctype html><title>Your cycle</title>")
    table = luteal.forecast(regular(), today=date(210), out=out)
    pd.testing.assert_frame_equal(table, luteal.forecast(regular(), today=date(210)))
    assert out.stat().st_mode & 0o777 == 0o600
    with pytest.raises(LutealError, match="--force"):
        luteal.forecast(regular(), today=date(211), out=out)
    with pytest.raises(LutealError, match="never replaced"):
        luteal.forecast(regular(), today=date(211), out=other, force=True)
    luteal.forecast(regular(), today=date(211), out=out, force=True)
    assert "30 July 2024" in out.read_text() and sorted(tmp_path.iterdir()) == [out, other]


@pytest.mark.parametrize(
    ("dated", "options", "message"),
    [
        (True, {}, "has 2; pick one with --user ID"),
        (True, {"user": "7"}, "nobody here has the id '7'"),
        (True, {"user": "007", "daily": True}, "--daily gives a table"),
        (True, {"user": "007", "today": "9999-12-01"}, "check its year"),
        (False, {"user": "007"}, "needs real dates"),
    ],
)
def test_a_refusal_leaves_no_file(tmp_path, dated, options, message):
    cohort = cohort_of({"007": periods(0, 28), "b": periods(3)}, dates_known=dated)
    with pytest.raises(LutealError, match=message):
        luteal.forecast(cohort, out=tmp_path / "me.html", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_picks_one_person_and_repeats_the_headline(tmp_path):
    log, out = tmp_path / "log.csv", tmp_path / "me.html"
    pd.concat([regular("007"), events(periods(190), "other")]).to_csv(log, index=False)
    ask = ("forecast", log, "--today", "2024-07-29", "--user", "007")
    *headline, last = run(*ask, "--out", out).splitlines()
    said = text(html.parse(out).getroot(), "next")
    assert len(headline) == 3 and all(line.rstrip(".") in said for line in headline)
    assert str(out) in last
    assert [line.split(",")[0] for line in run(*ask).splitlines()] == ["user_id", "007"]
    luteal.forecast(log, today="2024-07-29", user="007", out=tmp_path / "next.csv")
    assert (tmp_path / "next.csv").read_text() == run(*ask)


def test_a_terminal_gets_words_and_no_matplotlib(tmp_path):
    regular().to_csv(tmp_path / "log.csv", index=False)
    code = (
        "import sys, luteal.report.personal; assert 'matplotlib' not in sys.modules;"
        "from luteal.cli import main; main()"
    )
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown:
        command = [sys.executable, "-c", code, "forecast", "log.csv", "--today", "2024-07-29"]
        subprocess.run(command, stdout=terminal, cwd=tmp_path, check=True)
        assert shown.read(4096).startswith(b"Your next period is likely around")
    os.close(terminal)
