import numpy as np
import pytest

import luteal
from luteal.api.checks import checked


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
    ],
)
def test_a_wrong_type_is_refused_before_anything_is_read(verb, wrong, message):
    with pytest.raises(luteal.LutealError, match=message):
        verb(**{"model": "starter", "source": "absent.csv"} | wrong)


def test_numpy_numbers_and_allowed_blanks_pass():
    @checked
    def verb(seed: int, minutes: float | None = 1, out: "str | None" = "x"):
        return seed, minutes, out

    assert verb(np.int64(3), None, out=None) == (3, None, None)
    assert verb(3, np.float32(2)) == (3, 2, "x")
