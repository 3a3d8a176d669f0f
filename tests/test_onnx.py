import io
import json
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import luteal
from luteal.api.onnx import export_onnx
from luteal.events.model import EventModel
from luteal.events.network import Network
from luteal.events.presets import PRESETS
from luteal.ovulation.features import FEATURES
from luteal.ovulation.presets import settings_for
from luteal.portable import export
from luteal.portable.graphs import in_pytorch, to_onnx
from luteal.portable.runtime import FERTILITY, GRAPHS, in_onnx_runtime

EXAMPLES = Path(__file__).parents[1] / "examples"
WITHOUT_PYTORCH = """
import runpy, sys
sys.modules["torch"] = None  # any import of it now fails
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx") / "next-period"
    export_onnx("starter", folder, force=False)
    return folder


def assert_same_table(ours, theirs):
    ours, theirs = (pd.read_csv(io.StringIO(t.to_csv(index=False))) for t in (ours, theirs))
    pd.testing.assert_frame_equal(ours, theirs, atol=1.01e-4, rtol=0, check_dtype=False)


def run_example(name, folder):
    command = [sys.executable, "-c", WITHOUT_PYTORCH, EXAMPLES / name, folder]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return pd.read_csv(io.BytesIO(printed)), runpy.run_path(EXAMPLES / name)


def test_the_next_period_example_needs_no_pytorch(exported):
    answer, example = run_example("next_period_onnx.py", exported)
    assert answer["status"].tolist() == ["ok"]
    assert_same_table(answer, luteal.forecast(example["entries"], today="2026-04-10"))


def test_the_fertility_example_needs_no_pytorch(tmp_path):
    export_onnx("fertility-starter", tmp_path / "fertility", force=False)
    answer, example = run_example("fertility_onnx.py", tmp_path / "fertility")
    assert answer["ovulation_over"].iloc[-1] > 0.5
    assert_same_table(
        answer, luteal.fertility.predict([example["periods"], example["temperatures"]])
    )
    with pytest.raises(luteal.LutealError, match="has no next_period"):
        luteal.forecast(example["periods"], tmp_path / "fertility")


def test_an_export_answers_as_its_model_does(exported):
    cohort, model = luteal.simulate(15, seed=2, sensor="basal"), luteal.load(exported)
    assert cohort.events.groupby("user_id").size().max() > 2 * luteal.load().network.shape.context
    for today in ("last", str(cohort.events["date"].median().date()), "1990-01-01"):
        assert_same_table(*(luteal.forecast(cohort, m, today=today) for m in (model, None)))
    assert_same_table(*(luteal.fertility.predict(cohort, m) for m in (exported, None)))


def test_the_vectors_hold_at_both_ends(exported):
    command = [sys.executable, "-c", WITHOUT_PYTORCH, EXAMPLES / "replay_vectors.py", exported]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    assert {line.split()[0] for line in printed.splitlines()} == {graph.file for graph in GRAPHS}
    vectors = json.loads((exported / "test_vectors.json").read_text())
    statuses = {vector["answer"][0]["status"] for vector in vectors}
    assert statuses == {"ok", "overdue", "stale", "pregnant", "hormonal"}
    for vector in vectors:
        names = ("users", "events", "spans", "temperatures")
        tables = [pd.DataFrame(vector[name]) for name in names if vector[name]]
        answer = luteal.forecast(tables, today=vector["today"])
        assert_same_table(pd.DataFrame(vector["answer"]), answer)
    assert b"site-packages" not in (exported / "next_period.onnx").read_bytes()


def test_a_deeper_lstm_takes_any_number_of_days():
    network, rng = settings_for(layers=2, width=8).build().eval(), np.random.default_rng(0)
    logs = [rng.normal(0, 3, (*n, FEATURES)).astype(np.float32) for n in ((1, 1), (2, 5000))]
    run = in_onnx_runtime(FERTILITY, to_onnx(network, FERTILITY, logs[:1]))
    for days in logs:
        for found, expected in zip(run(days), in_pytorch(network)(days), strict=True):
            np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0)


def test_a_graph_that_disagrees_is_not_written(exported, tmp_path, monkeypatch):
    starter = luteal.fertility.load()
    replace(starter, network=starter.network.settings.build()).save(tmp_path / "other")
    monkeypatch.setattr(export, "to_onnx", lambda *_: (exported / FERTILITY.file).read_bytes())
    with pytest.raises(luteal.LutealError, match="differs from PyTorch"):
        export_onnx(tmp_path / "other", tmp_path / "out", force=False)
    assert [path.name for path in tmp_path.iterdir()] == ["other"]


def test_what_cannot_be_done_is_refused(exported, tmp_path):
    starter, entries = luteal.load(), runpy.run_path(EXAMPLES / "next_period_onnx.py")["entries"]
    shape = replace(PRESETS["paper"].architecture, layers=1, width=24, head_size=2, mlp_width=8)
    EventModel(Network(shape, starter.vocabulary), starter.training).save(tmp_path / "paper")
    shutil.copytree(exported, tmp_path / "mixed")
    shutil.copy(exported / "fertility.onnx", tmp_path / "mixed/next_period.onnx")
    attempts = {
        "no time-to-event head": lambda: export_onnx(
            tmp_path / "paper", tmp_path / "x", force=False
        ),
        "already exists": lambda: export_onnx("starter", exported, force=False),
        "never replaced": lambda: export_onnx("starter", tmp_path / "paper", force=True),
        "--format onnx": lambda: luteal.export("starter", tmp_path / "x"),
        "no --daily": lambda: luteal.forecast(entries, exported, daily=True),
        "that it came from": lambda: luteal.embed(entries, exported),
        "another model's": lambda: luteal.forecast(entries, tmp_path / "mixed"),
    }
    for message, attempt in attempts.items():
        with pytest.raises(luteal.LutealError, match=message):
            attempt()
    assert not (tmp_path / "x").exists()


def test_the_manuals_recipe_gives_the_vectors_dates(exported):
    """docs/onnx.md, step by step, with none of Luteal's code."""
    vectors = json.loads((exported / "test_vectors.json").read_text())
    for vector in (vector for vector in vectors if not vector["temperatures"]):
        [call], [answer] = vector["calls"], vector["answer"]
        if answer["next_period"] is None:
            continue
        unseen = [s["start"] for s in vector["spans"] if s["kind"] in ("hidden", "unobserved")]
        weight, centre, scale, unlogged = (np.array(t["data"]) for t in call["outputs"].values())
        today = np.datetime64(vector["today"])
        bled = np.array([e["date"] for e in vector["events"] if e["category"] == "period"], "M8[D]")
        start = bled[np.append(True, np.diff(bled).astype(int) > 10)][-1]
        day, last_bleed = ((date - start).astype(int) for date in (today, bled[-1]))

        excess = (np.log(np.arange(11, 1000) - 0.5)[:, None] - centre[:3]) / scale[:3]
        at_least = expit(-excess) @ np.exp(weight[:3])
        length = np.pad(-np.diff(at_least) / at_least[0], (11, 0))
        starts = length * (np.arange(len(length)) >= last_bleed + 11)
        for past in range(day):
            missed = 1 if unseen and str(start + past) >= unseen[0] else expit(unlogged)
            starts[past:] += starts[past] * missed * length[: len(length) - past]
        reached = np.cumsum(starts[day:]) / starts[day:].sum()
        dates = (today + np.searchsorted(reached, [0.1, 0.5, 0.9])).astype(str).tolist()
        assert dates == [answer[name] for name in ("low_80", "next_period", "high_80")]


def test_the_page_needs_no_pytorch(exported, tmp_path):
    cohort = luteal.simulate(1, seed=2, sensor="basal", out=tmp_path / "her")
    script = tmp_path / "draw.py"
    script.write_text(
        "import sys, luteal\n"
        "luteal.forecast(sys.argv[1], sys.argv[2], today='last', out=sys.argv[3])"
    )
    arguments = [script, tmp_path / "her", exported, tmp_path / "her.html"]
    subprocess.run([sys.executable, "-c", WITHOUT_PYTORCH, *arguments], check=True)
    assert cohort.temperature_count and "fertile" in (tmp_path / "her.html").read_text()
