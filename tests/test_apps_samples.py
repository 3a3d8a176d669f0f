"""Every public sample and bug-report case gives its `expected.json` through the command line."""

import io
import json

import pandas as pd
import pytest
from conftest import SHARED
from typer.testing import CliRunner

from luteal import Cohort, LutealError
from luteal.cli import app

FOLDERS = sorted(path.parent for path in SHARED.glob("formats/*/*/expected.json"))


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_folder_gives_what_it_expects(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LUTEAL_PASSWORD", "sample")
    expected = json.loads((folder / "expected.json").read_text())
    (source,) = {*folder.iterdir()} - {folder / "expected.json", folder / "README.md"}
    out = tmp_path / "cohort"
    if "error_mentions" in expected:
        with pytest.raises(LutealError) as refusal:
            run("import", source, "--out", out)
        message = str(refusal.value).removeprefix(str(source)).casefold()
        assert all(word.casefold() in message for word in expected["error_mentions"])
        return

    run("import", source, "--out", out)
    cycles = pd.read_csv(io.StringIO(run("cycles", out)))
    cohort = Cohort.open(out)
    readings = cohort.temperatures
    found = {
        "period_starts": cycles["start"].tolist(),
        "cycle_lengths": cycles["length"][:-1].tolist(),
        "logged_days": len({*cohort.events["date"], *readings["time"].dt.normalize()}),
    }
    for key, deviations in (("temperatures_c", False), ("temperature_deviations_c", True)):
        if key in expected:
            theirs = readings[(readings["sensor"] == "deviation") == deviations]
            width = len(next(iter(expected[key])))
            times = [time.isoformat()[:width] for time in theirs["time"]]
            assert len(times) == len(set(times))
            measured = dict(zip(times, theirs["celsius"], strict=True))
            assert measured == pytest.approx(expected.pop(key), abs=0.01)
    if "today" in expected:
        forecast = pd.read_csv(io.StringIO(run("forecast", out, "--today", expected.pop("today"))))
        earliest, latest = expected.pop("next_period_between")
        assert earliest <= forecast["next_period"].item() <= latest
    assert {key: found[key] for key in expected} == expected
