import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, date, periods
from typer.testing import CliRunner

import luteal
from luteal.cli import app
from luteal.cohort.split import TEST, split_of
from luteal.evaluation.unseen import unseen_people


def held_out(cohort, fold=0):
    ids = cohort.users["user_id"]
    return set(ids[split_of(ids.tolist(), fold) == TEST])


def trained_on(model, **record):
    return replace(model, training={**model.training, **record})


def test_only_people_the_model_never_saw_are_scored(model, simulated):
    def unseen(model, cohort, **options):
        return set(unseen_people(model, cohort, **options).user_ids)

    fewer = simulated.select(simulated.users["user_id"][:300])
    other = luteal.simulate(30, seed=70)
    real = cohort_of({f"p{index}": periods(0) for index in range(30)})
    assert unseen(model, simulated) == held_out(simulated)
    assert unseen(model, fewer) == held_out(fewer)
    assert len(unseen(model, other)) == len(unseen(model, real)) == 30

    on_real_people = trained_on(model, cohort={"origin": "real", "digest": None}, fold=1)
    assert unseen(on_real_people, real) == held_out(real, 1)
    assert len(unseen(on_real_people, real, other_people=True)) == 30
    adapted = trained_on(on_real_people, parent=model.training)
    assert unseen(adapted, simulated) == held_out(simulated)
    with pytest.raises(luteal.LutealError, match="this very cohort"):
        unseen(model, simulated, other_people=True)


@pytest.fixture(scope="module")
def lengths_only(tmp_path_factory):
    """A table of cycles, as small real cohorts come."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(24, 34, (30, 1)) + rng.integers(-2, 3, (30, 5))
    rows = [
        (f"secret-{index}", date(start).date(), length)
        for index, hers in enumerate(lengths)
        for start, length in zip(hers.cumsum() - hers, hers, strict=True)
    ]
    path = tmp_path_factory.mktemp("source") / "cycles.csv"
    pd.DataFrame(rows, columns=["user_id", "start", "length"]).to_csv(path, index=False)
    return path


def test_the_command_writes_a_private_folder_without_ids(model, lengths_only, tmp_path):
    model.save(tmp_path / "model")
    out = tmp_path / "out"
    command = ["evaluate", str(tmp_path / "model"), str(lengths_only), "--out", str(out)]
    CliRunner().invoke(app, command, catch_exceptions=False)

    result, page = (
        json.loads((out / "evaluation.json").read_text()),
        (out / "report.html").read_text(),
    )
    assert result["plan"]["cross_validated"] and result["backtest"]["cross_fitted"]
    assert len(result["skipped"]) == 5 and "emotions" in result["skipped"]["days to first emotion"]
    tasks, first_day = (pd.read_csv(out / f"{name}.csv") for name in ("tasks", "next_period"))
    assert set(tasks["task"]) == {"cycle length"} and set(tasks["horizon"]) == {1, 2, 3}
    assert set(tasks["people_tested"]) == {30} and set(first_day["forecasts"]) == {60}
    assert first_day["forecaster"].nunique() == 7
    assert "cross-validated by person" in page and "different data" in page and "17.18" in page
    for file in out.iterdir():
        assert "secret" not in file.read_text() and not file.stat().st_mode & 0o077
    with pytest.raises(luteal.LutealError, match="--force"):
        CliRunner().invoke(app, command, catch_exceptions=False)


def test_a_task_of_her_own_and_a_backtest_that_cannot_run(model, lengths_only, tmp_path):
    long = luteal.Task("<long>", lambda cycles: cycles.length > 28, classes=("no", "yes"))
    result = luteal.evaluate(model, lengths_only, tasks=[long], min_cycles=9, out=tmp_path / "out")
    auc = result.tasks.query("metric == 'auc' and horizon == 1").set_index("strategy")["value"]
    assert auc["constant"] == 0.5 and auc["her mean"] > 0.8 and auc["zero-shot"] > 0.7
    assert list(result.skipped) == ["next period"] and result.next_period.empty
    assert "&lt;long&gt;" in (tmp_path / "out" / "report.html").read_text()


def test_too_little_to_evaluate_is_one_error_and_no_folder(model, tmp_path):
    with pytest.raises(luteal.LutealError, match="nothing can be evaluated"):
        luteal.evaluate(model, cohort_of({"me": periods(0, 28)}), out=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_embedding_is_hers_alone_and_ignores_later_entries(model):
    log = [*periods(0, 28), (40, "pain:headache")]
    cohort = cohort_of({"a": [*log, *periods(57)], "b": periods(3, 35), "late": periods(90)})
    table = luteal.embed(cohort, model, today=date(50)).set_index("user_id")
    alone = luteal.embed(cohort_of({"a": log}), model, today="last").set_index("user_id")
    assert table.shape == (3, model.network.shape.width) and table.notna().all(axis=None)
    assert np.allclose(table.loc["a"], alone.loc["a"], atol=0.05)
    assert not np.allclose(table.loc["a"], table.loc["b"], atol=0.05)
