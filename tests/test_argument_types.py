import numpy as np
import pandas as pd
import pytest

import luteal
from luteal.arguments import checked


@pytest.mark.parametrize(
    ("verb", "wrong", "message"),
    [
        (luteal.audit, {"seed": "1"}, "seed has the type str; give a whole number"),
        (luteal.audit, {"seed": None}, "seed has the type NoneType"),
        (luteal.audit, {"heat_map": "no"}, "give True or False"),
        (luteal.audit, {"out": 3}, "out has the type int; give a path"),
        (luteal.evaluate, {"min_cycles": 2.5}, "give a whole number"),
        (luteal.evaluate, {"tasks": None}, "give a list of luteal.Task"),
        (luteal.evaluate, {"model": 7}, "give a model"),
        (luteal.evaluate, {"seed": -1}, "seed is -1; give a whole number, 0 or more"),
        (luteal.forecast, {"today": pd.NaT}, "give a date"),
        (luteal.fertility.evaluate, {"fold": 4}, "fold is 4; give 0 to 3"),
        (luteal.fertility.evaluate, {"out": 3}, "give a path"),
    ],
)
def test_a_wrong_type_is_refused_before_anything_is_read(verb, wrong, message):
    with pytest.raises(luteal.LutealError, match=message):
        verb(**{"model": "starter", "source": "absent.csv"} | wrong)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: luteal.simulate("10"), "users has the type str"),
        (lambda: luteal.simulate(10, prior=["wide"]), "use one of tracker, wide, shifted"),
        (lambda: luteal.read("absent.csv", columns="date=day"), "give a dict"),
        (lambda: luteal.read("absent.csv", columns={"date": 2}), "give a dict"),
        (lambda: luteal.read("absent.csv", date_order="DMY"), "use one of dmy, mdy, ymd"),
        (lambda: luteal.read("absent.csv", drop_users=7), "give a list of ids"),
        (lambda: luteal.load().generate(2.5), "users has the type float"),
        (lambda: luteal.load().generate(5, seed=-1), "seed is -1"),
        (lambda: luteal.load().continue_from("absent.csv", rollouts=0), "rollouts is 0"),
    ],
)
def test_verbs_that_make_cohorts_check_their_arguments(attempt, message):
    with pytest.raises(luteal.LutealError, match=message):
        attempt()


def test_numpy_numbers_and_allowed_blanks_pass():
    @checked
    def verb(seed: int, minutes: float | None = 1, out: "str | None" = "x"):
        return seed, minutes, out

    assert verb(np.int64(3), None, out=None) == (3, None, None)
    assert verb(3, np.float32(2)) == (3, 2, "x")
