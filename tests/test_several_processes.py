import os
import socket
import subprocess
import sys

import pytest
import shared_jobs
import torch
from safetensors.torch import load_file

import luteal

LOOPBACK = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
SECOND_OF_TWO = {"RANK": "1", "LOCAL_RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1"}


def torchrun(*arguments):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *LOOPBACK]
    settings = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        [*launcher, *map(str, arguments)],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=600,
    )


def test_two_processes_give_what_one_gives(tmp_path):
    shared_jobs.run(tmp_path / "one")
    done = torchrun(shared_jobs.__file__, tmp_path / "two")
    assert done.returncode == 0, done.stderr
    one, first, second = (
        load_file(tmp_path / f"{n}.safetensors") for n in ("one/0", "two/0", "two/1")
    )

    assert not torch.allclose(first["own gradient"], second["own gradient"], atol=1e-3)
    for name in ("gradient", "validation", "steps", "resumed", "stalled"):
        torch.testing.assert_close(first[name], one[name], atol=1e-5, rtol=1e-4)
    for name in ("gradient", "steps", "resumed", "stalled", "timed"):
        assert torch.equal(first[name], second[name]), name
    assert torch.equal(first["resumed"], first["steps"])
    assert first["stalled"][-2] < 5000
    assert torch.equal(first["alone"], one["alone"])
    assert second["alone"][-2] == 25

    for name, people in {"new": 9, "futures": 18}.items():
        by_one, by_two = (luteal.read(tmp_path / run / name) for run in ("one", "two"))
        assert by_two.users["user_id"].nunique() == len(by_two) == people
        assert by_two.digest == by_one.digest
        assert by_two.details["generation"]["tokens"] == by_one.details["generation"]["tokens"]


def test_the_command_trains_one_model_and_speaks_once(tmp_path):
    options = ["--preset=tiny", "--epochs=1", "--out", tmp_path / "model"]
    done = torchrun("-m", "luteal", "train", shared_jobs.COHORT, *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote") == done.stderr.count("Training on") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert luteal.load(tmp_path / "model").training["epochs"] == 1


def test_training_lets_go_of_the_process_group(tmp_path):
    """One that is still held keeps threads, which now and then abort a finished run."""
    (tmp_path / "job.py").write_text(
        "import atexit, gc, sys, weakref, torch, luteal\n"
        "from luteal.training import distributed\n"
        "atexit.register(lambda: (gc.collect(), print('freed' if group() is None else 'held')))\n"
        "distributed.join()\n"
        "group = weakref.ref(torch.distributed.group.WORLD)\n"
        "luteal.train(sys.argv[1], preset='tiny', epochs=1)\n"
    )
    done = torchrun(tmp_path / "job.py", shared_jobs.COHORT)
    assert done.stdout.count("freed") == 2, done.stdout + done.stderr


def test_a_failure_in_one_process_ends_all_in_one_line(tmp_path):
    (tmp_path / "taken").write_text("mine")  # only the first process looks
    done = torchrun("-m", "luteal", "generate", "starter", "--users=2", "--out", tmp_path / "taken")
    [line] = (line for line in done.stderr.splitlines() if line.startswith(("error:", "stopped")))
    assert done.returncode != 0
    assert "already exists" in line
    assert "src/luteal" not in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_other_commands_are_left_to_the_first_process(tmp_path):
    command = [
        sys.executable,
        "-m",
        "luteal",
        "simulate",
        "--users=5",
        "--out",
        tmp_path / "cohort",
    ]
    subprocess.run(command, env=os.environ | SECOND_OF_TWO, check=True)
    assert not any(tmp_path.iterdir())


def test_private_training_refuses_several_processes(monkeypatch):
    for name, value in SECOND_OF_TWO.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(luteal.LutealError, match="one process"):
        luteal.train(shared_jobs.COHORT, preset="tiny", epsilon=1)
