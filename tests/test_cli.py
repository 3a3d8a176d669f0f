import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from logs import cohort_of, periods
from typer.testing import CliRunner

from luteal.cli import app


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


@pytest.fixture
def log(tmp_path):
    cohort_of({"007": periods(0, 28, 57)}).events.to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def test_from_tables_to_a_model_a_cohort_and_a_forecast(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("simulate", "--users", 80, "--out", "simulated")
    run("export", "simulated", "--format", "csv", "--out", "tables")
    assert "80 simulated people" in run("import", "tables", "--out", "cohort")
    assert run("cycles", "cohort") == run("cycles", "simulated")
    run("train", "cohort", "--epochs", 1, "--out", "model")
    run("generate", "model", "--users", 12, "--out", "new")
    run("generate", "model", "--continue", "new", "--prompt-cycles", 1, "--out", "futures")
    run("forecast", "new", "--model", "model", "--today", "last", "--out", "next.json")

    new, futures = (
        json.loads((tmp_path / n / "cohort.json").read_text()) for n in ("new", "futures")
    )
    assert (new["origin"], futures["origin"]) == ("synthetic", "real-derived")
    assert new["generation"]["tokens"] > new["counts"]["events"] > 0
    assert len(json.loads((tmp_path / "next.json").read_text())) == 12


def test_cycles_and_forecast_print_their_tables(log):
    assert run("cycles", log).splitlines()[:2] == [
        "user_id,start,length,period_length,excluded",
        "007,2024-01-01,28,3,False",
    ]
    table = pd.read_csv(io.StringIO(run("forecast", log, "--today", "2024-03-05")))
    assert ",".join(table) == "user_id,today,status,p_unlogged,next_period,low_80,high_80"
    assert table["next_period"][0] in ("2024-03-26", "2024-03-27")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cycles absent.csv", "absent.csv"),
        ("cycles log.csv --out log.csv --force", "never replaced"),
        ("cycles log.csv --columns date", "ours=theirs"),
        ("simulate --users 1 --out log.csv/x", "log.csv"),
        ("generate log.csv --out x", "--users"),
        ("train log.csv --out model --minutes -1", "minutes"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(log, arguments, cause):
    before = log.read_bytes()
    result = python("-m", "luteal", *arguments.split(), cwd=log.parent)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert cause in line
    assert list(log.parent.iterdir()) == [log]
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"torch", "pandas"}),
        ("cycles log.csv", {"torch", "numba"}),
        ("generate starter --users 1 --out new", {"sklearn"}),
    ],
)
def test_commands_load_only_what_they_need(log, arguments, unwanted):
    result = python("-X", "importtime", "-m", "luteal", *arguments.split(), cwd=log.parent)
    assert result.returncode == 0
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted
