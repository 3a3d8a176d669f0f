"""Real signals and a real limit on file size, on the real command."""

import os
import signal
import subprocess
import sys
import time

import pytest

import luteal
from luteal.output import staged

ENDLESS = ("simulate", "--users=5000000")


def start(*arguments, largest_file=None, **options):
    limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({largest_file},) * 2)"
    program = (
        f"import resource, signal; {limit if largest_file else 'pass'}; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); import luteal.__main__"
    )
    command = [sys.executable, "-B", "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def stop_while_writing(folder, number):
    with start(*ENDLESS, "--out", folder / "cohort", "--force") as process:
        while not any(folder.glob(".*/new/events/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        return process.stderr.read().splitlines(), process.wait()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_ctrl_c_keeps_the_earlier_cohort_and_says_one_line(tmp_path):
    digest = luteal.simulate(5, out=tmp_path / "cohort").digest
    lines, status = stop_while_writing(tmp_path, signal.SIGINT)
    assert (lines[-1], status) == ("stopped; nothing is left half-written", 130)
    assert "Traceback" not in str(lines)
    assert names(tmp_path) == ["cohort"]
    assert luteal.read(tmp_path / "cohort").digest == digest


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    stop_while_writing(tmp_path, signal.SIGKILL)
    [left] = tmp_path.iterdir()
    assert left.stat().st_mode & 0o077 == 0
    (tmp_path / ".cohort.luteal-notes").mkdir()
    luteal.simulate(5, out=tmp_path / "cohort")
    assert names(tmp_path) == [".cohort.luteal-notes", "cohort"]


def test_a_running_job_keeps_its_scratch_folder(tmp_path):
    with staged(tmp_path / "table", private=False) as slow:
        slow.write_text("slow")
        with staged(tmp_path / "table", private=False) as quick:
            quick.write_text("quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


def test_a_cohort_that_was_being_replaced_at_the_kill_comes_back(tmp_path):
    digest = luteal.simulate(5, out=tmp_path / "cohort").digest
    program = (
        "import os, pathlib, sys, luteal; pathlib.Path.replace = lambda *_: os._exit(9); "
        "luteal.simulate(6, out=sys.argv[1], force=True)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "cohort"]).returncode == 9
    assert "cohort" not in names(tmp_path)
    with pytest.raises(luteal.LutealError, match="already exists"):
        luteal.simulate(7, out=tmp_path / "cohort")
    assert names(tmp_path) == ["cohort"]
    assert luteal.read(tmp_path / "cohort").digest == digest


def test_a_full_disk_leaves_nothing_and_says_one_line(tmp_path):
    with start(
        "simulate", "--users=300", "--out", tmp_path / "out", largest_file=20_000
    ) as process:
        [line] = process.stderr.read().splitlines()
    assert process.returncode == 1
    assert line.startswith(f"error: {tmp_path / 'out'}: File too large")
    assert names(tmp_path) == []


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_table_printed_to_a_full_disk_fails_in_one_line(unbuffered, tmp_path):
    luteal.simulate(5, out=tmp_path / "cohort")
    options = {"largest_file": 100, "env": os.environ | {"PYTHONUNBUFFERED": unbuffered}}
    with (
        (tmp_path / "cycles.csv").open("w") as file,
        start("cycles", tmp_path / "cohort", stdout=file, **options) as process,
    ):
        [line] = process.stderr.read().splitlines()
    assert process.returncode == 1
    assert line.startswith("error: File too large")


def test_a_reader_that_leaves_early_gets_no_complaint(tmp_path):
    luteal.simulate(5, out=tmp_path / "cohort")
    with start("cycles", tmp_path / "cohort", stdout=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
