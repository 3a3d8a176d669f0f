"""What headlines, summaries and messages say."""

import numpy as np
import pandas as pd
import pytest
from logs import cohort_of, periods

from luteal.auditing.fidelity.comparison import compare
from luteal.auditing.fidelity.splits import cohort_table
from luteal.auditing.fidelity.targets import judge
from luteal.auditing.privacy.grounds import too_few_held_out
from luteal.cohort.schema import is_free_text
from luteal.errors import LutealError
from luteal.evaluation.evaluation import Evaluation
from luteal.evaluation.tasks.benchmark import _unsupported
from luteal.evaluation.tasks.standard import TASKS
from luteal.io import describe_import, read
from luteal.report.audit import fidelity_in_words
from luteal.report.evaluation import summary_in_words
from luteal.training.model_folder import WEIGHTS


def period_lengths(bins=9, gap=0.0, floor=0.2, js_ratio=1.0):
    mean = {"real": 5.5, "synthetic": 5.5 + gap, "distance": {"value": gap}, "floor": floor}
    js = {"ratio_to_floor": js_ratio, "beyond_floor": js_ratio > 3}
    figures = {"mean": mean, "edges": list(range(bins - 1)), "js_distance": js}
    return {"cycles": {"period_length": figures}}


def events(value="heavy", **more):
    row = {"user_id": "a", "date": "2024-01-05", "category": "period", "value": value}
    return pd.DataFrame([row | more])


@pytest.mark.parametrize(
    ("bins", "ratio", "status"), [(4, 1, "unclear"), (5, 1, "met"), (2, 9, "missed")]
)
def test_a_coarse_histogram_meets_no_target(bins, ratio, status):
    (target,) = judge(period_lengths(bins, js_ratio=ratio)).values()
    assert (target["status"], target["value"]) == (status, ratio)


@pytest.mark.parametrize(
    ("gap", "floor", "named"), [(-2.1, 0.2, True), (-2.1, 1, False), (0.2, 0.01, False)]
)
def test_a_mean_is_named_when_beyond_chance_and_material(gap, floor, named):
    sections = period_lengths(gap=gap, floor=floor)
    everyone = sections | {"targets": judge(sections)}
    headline, lines = fidelity_in_words({"new_people": {"everyone": everyone}})
    assert ("wrong mean period length" in headline) == named
    assert any("3.40 days against a real 5.50" in line for line in lines) == named


def test_free_text_is_known_by_any_whole_word():
    assert all(map(is_free_text, ["journal entry", "My Notes", "custom_tags", "note2"]))
    assert not any(map(is_free_text, ["context", "stage", "memory", "period"]))


def test_a_model_given_as_a_source_is_named(tmp_path):
    (tmp_path / WEIGHTS).touch()
    with pytest.raises(LutealError, match="this is a model"):
        read(tmp_path)


def test_a_copied_cohort_describes_the_copy(tmp_path):
    first = read(events(), out=tmp_path / "first")
    copy = read(tmp_path / "first", out=tmp_path / "copy")
    assert describe_import(copy)[0] == "Read cohorts: 1 row from 1 source"
    assert copy.details["first_import"] == first.details["import"]
    assert copy.digest == first.digest


def test_only_a_short_flow_is_quoted():
    with pytest.raises(LutealError, match="has 'hevy', which is not a flow"):
        read(events("hevy"))
    with pytest.raises(LutealError, match="'value' is not a flow"):
        read(events("bad day"))


def test_birth_control_is_counted_only_where_recorded():
    assert "with birth control" not in cohort_table(read(events()), 0)["all"]
    assert "with birth control" in cohort_table(read(events(birth_control="none")), 0)["all"]


def test_a_small_audit_says_who_is_lacking():
    few = cohort_of({"a": periods(0, 28)})
    assert "real test people" in compare(few, few)["everyone"]["skipped"]
    assert too_few_held_out(0).startswith("No comparable person was held out")


def test_a_task_with_one_answer_says_so():
    reason = _unsupported(TASKS[1], np.zeros(50), np.arange(50) % 5, range(5))
    assert reason.startswith("The answer is the same")


def test_the_summary_follows_the_paired_intervals():
    scores = pd.DataFrame(
        [("model", 0, 0), ("a", 0.1, 0.3), ("b", -0.3, -0.1), ("c", -0.1, 0.1)],
        columns=["forecaster", "difference_low", "difference_high"],
    ).assign(metric="mae", value=2.0)
    tasks = pd.DataFrame({"task": ["flow", "length"], "metric": ["auc", "mae"]}).assign(
        strategy="frozen", horizon=1, vs_boosting_low=0.1, vs_boosting_high=0.2
    )
    about, empty = {"plan": {"main": {"horizon": 1}}}, pd.DataFrame()
    forecast, on_tasks = summary_in_words(Evaluation(about, {}, tasks, scores, empty, empty))
    assert forecast.endswith("better than a; worse than b; not clearly different from c.")
    assert on_tasks.endswith("better than it on flow; worse than it on length.")
    assert summary_in_words(Evaluation(about, {}, empty, empty, empty, empty)) == []


def test_a_mean_target_does_not_depend_on_bins():
    figures = period_lengths(bins=2)["cycles"]["period_length"]
    (target,) = judge({"cycles": {"mean_cld": figures}}).values()
    assert target["status"] == "met" and "few_bins" not in target
