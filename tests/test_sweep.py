from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings, strategies
from test_several_processes import torchrun

import luteal
from luteal.api.fertility_sweep import sweep
from luteal.cohort import Cohort
from luteal.cohort.split import TEST, TRAIN, split_of
from luteal.errors import LutealError
from luteal.ovulation.sweep import run
from luteal.ovulation.sweep.grid import read_grid
from luteal.ovulation.sweep.selection import winner
from luteal.ovulation.thesis import store

GRID = """
epochs = 1
[presets]
lstm = { width = 8, resolution = 1, batch_size = 256 }
default = { width = 8 }
[[stages]]
name = "window"
presets = ["lstm"]
vary = { window = [10, 12], features = [["known", "temperature"]] }
[[stages]]
name = "size"
vary = { width = [4, 8] }
"""
STAGE = '[presets]\nlstm = {}\n[[stages]]\nname = "a"\n'


@pytest.fixture(scope="module")
def shard():
    [whole] = luteal.simulate(40, sensor="basal", seed=1).shards()
    return whole.as_of(whole.first_day + 120)


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    path = tmp_path_factory.mktemp("grid") / "grid.toml"
    path.write_text(GRID)
    return path


@pytest.fixture(scope="module")
def finished(shard, grid):
    out = grid.parent / "sweep"
    return out, sweep(real(shard), out, grid=grid)


def real(shard):
    return Cohort.collect([shard], "real")


def warmed(shard, people):
    readings = shard.readings
    celsius = readings.celsius + people[readings.person] * (readings.day % 3)
    return replace(shard, readings=replace(readings, celsius=celsius))


def same_results(one, other):
    pd.testing.assert_frame_equal(one.drop(columns="seconds"), other.drop(columns="seconds"))


@pytest.mark.parametrize(
    ("errors", "chosen"),
    [
        ([1.3, 1.2, 1.0, 1.04], 3),  # longer is better, and the last is close
        ([1.3, 1.2, 1.0, 1.06], 2),
        ([1.04, 1.0, 1.2, 1.3], 0),
        ([1.04, 1.0, 1.01, 1.03], 1),  # no tendency
        ([1.0, 1.0, 1.0, 1.0], 0),
    ],
)
def test_a_close_call_goes_to_the_general_tendency(errors, chosen):
    assert winner([{"window": days} for days in (10, 20, 40, 80)], errors) == chosen


def test_names_have_no_tendency_and_several_numbers_each_have_one():
    assert winner([{"aggregation": name} for name in "abcd"], [1.3, 1.2, 1.0, 1.04]) == 2
    sizes = [{"width": width, "layers": layers} for width in (16, 32) for layers in (1, 2)]
    assert winner(sizes, [1.1, 1.5, 1.02, 1.0]) == 2


def test_each_stage_starts_from_the_winner_before(finished):
    out, table = finished
    assert table.groupby(["stage", "preset"])["selected"].sum().tolist() == [1, 1, 1]
    lstm = table[table["preset"] == "lstm"]
    first, last = lstm[lstm["selected"]].itertuples()
    assert set(lstm[lstm["stage"] == "size"]["window"]) == {first.window}
    assert len(table) == 6 and len(list((out / "runs").iterdir())) == 5
    best = luteal.fertility.load(out / "best" / "lstm")
    assert best.training["validation_mse"] == last.validation_mse
    assert best.network.settings.features == ("known", "temperature")
    assert pd.read_csv(out / "results.csv")["model"].tolist() == table["model"].tolist()
    assert not any(path.stat().st_mode & 0o077 for path in [out, *out.rglob("*")])


def test_a_killed_sweep_keeps_its_runs_and_test_people_change_nothing(
    shard, grid, finished, tmp_path, monkeypatch
):
    cohort = real(warmed(shard, split_of(shard.users["user_id"]) == TEST))
    started, featurised, train, make_store = [], [], run.train, store._store

    def dies_once(cohort, settings, **options):
        started.append(settings)
        if len(started) == 4:
            raise KeyboardInterrupt
        return train(cohort, settings, **options)

    monkeypatch.setattr(run, "train", dies_once)
    monkeypatch.setattr(store, "_store", lambda *a: featurised.append(a[-1]) or make_store(*a))
    with pytest.raises(KeyboardInterrupt):
        sweep(cohort, tmp_path / "sweep", grid=grid)
    assert featurised == ["training", "validation"]
    same_results(sweep(cohort, tmp_path / "sweep", grid=grid), finished[1])
    assert len(started) == 5 + 1


def test_another_cohort_grid_or_seed_is_noticed(shard, grid, finished):
    out, everyone = finished[0], shard.first_day > 0
    for cohort, options, name in [
        (warmed(shard, everyone), {}, "cohort"),
        (shard, {"epochs": 2}, "grid"),
        (shard, {"seed": 1}, "seed"),
    ]:
        with pytest.raises(LutealError, match=f"whose {name} differs"):
            sweep(real(cohort), out, grid=grid, **options)


def test_force_replaces_a_sweep_but_no_file_of_the_user_s(shard, tmp_path):
    out, grid = tmp_path / "sweep", tmp_path / "grid.toml"
    grid.write_text("minutes = 1e-6\n" + STAGE + "vary = { width = [4] }")
    with pytest.raises(LutealError, match="no validation person"):
        sweep(real(shard.keep_people(split_of(shard.users["user_id"]) == TRAIN)), out, grid=grid)
    sweep(real(shard), out, grid=grid)
    (out / "runs" / "notes.txt").write_text("mine")
    with pytest.raises(LutealError, match="never replaced"):
        sweep(real(shard), out, grid=grid, seed=1, force=True)
    (out / "runs" / "notes.txt").rename(out / "runs" / ".lstm-0.checkpoint")
    sweep(real(shard), out, grid=grid, seed=1, force=True)
    assert luteal.fertility.load(out / "best" / "lstm").training["seed"] == 1


def test_two_processes_share_the_runs(shard, grid, finished, tmp_path):
    real(shard).save(tmp_path / "cohort")
    command = ["-m", "luteal", "fertility", "sweep", tmp_path / "cohort", "--grid", grid]
    done = torchrun(*command, "--out", tmp_path / "sweep")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Wrote 5 runs") == 1
    assert done.stderr.count("With ") == 3  # the first process speaks, of its own runs
    one, two = (pd.read_csv(out / "results.csv") for out in (finished[0], tmp_path / "sweep"))
    pd.testing.assert_series_equal(one["validation_mse"], two["validation_mse"], rtol=1e-3)


def test_the_built_in_grids_are_sound():
    assert read_grid("thesis").runs == 4 * 5 + 2 * 8 + 2 * 6 * 3 + 2 * 6 * 4 * 4
    assert len(read_grid("quick").presets) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stages = [", "is not TOML"),
        ("", "names no presets"),
        ("epoch = 3", "no key 'epoch'"),
        ("minutes = nan", "minutes is nan"),
        ("minutes = true", "minutes has the type bool"),
        ("epochs = true", "epochs has the type bool"),
        ("[presets]\nlstm = {}", "no stages"),
        (STAGE, "varies nothing"),
        (STAGE + "vary = { width = [] }", "varies nothing"),
        (STAGE + "vary = { window = [10, 9] }", "window is 9"),
        (STAGE + "vary = { preset = ['lstm'] }", "under \\[presets"),
        (STAGE + "presets = ['gru']\nvary = { width = [8] }", "not a list of those"),
        (STAGE + f"vary = {{ width = {[8] * 101}, layers = {[1] * 101} }}", "at most 10,000"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(text, message, shard, tmp_path):
    (tmp_path / "grid.toml").write_text(text)
    with pytest.raises(LutealError, match=f"grid.toml.*{message}"):
        sweep(real(shard), tmp_path / "sweep", grid=tmp_path / "grid.toml")
    assert not (tmp_path / "sweep").exists()


@settings(max_examples=100)
@given(
    old=strategies.sampled_from(["1", "8", '"lstm"', '"size"', "[4, 8]", "{ width = 8 }"]),
    new=strategies.sampled_from(["-1", "inf", "true", "[]", "[[]]", "{}", "[{}]", "2020-01-01"]),
)
def test_any_value_in_a_grid_is_read_or_refused_in_one_line(old, new, grid):
    path = grid.with_name("changed.toml")
    path.write_text(GRID.replace(old, new))
    try:
        assert read_grid(path).runs == 6
    except LutealError as error:
        assert "\n" not in str(error)
