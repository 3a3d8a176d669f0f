"""What features.py times."""

import re
from typing import NamedTuple

SHAPES = {
    "starter": "starter model",
    "users": "new people",
    "tracker": "simulated people",
    "basal": "people with basal readings",
    "core": "people with 5-minute readings",
    "foreign": "people with other words",
    "dense": "people with 12 entries a day",
    "words": "words among 200 people",
    "years": "years of one person",
    "months": "months of 40 people",
    "apple": "years of Apple Health",
    "clue": "years of Clue",
}


class Feature(NamedTuple):
    command: str
    """SOURCE stands for the input, and OUT for a free name."""
    twin: str
    smallest: dict[str, int]
    """The smallest size of each shape of input."""
    from_tables: bool = False

    @property
    def name(self):
        unsaid = r" (SOURCE|starter|--users|--today last|--grid \S+|--out OUT(\.csv)?$)"
        return re.sub(unsaid, "", self.command).replace("OUT", "me")


FEATURES = [
    Feature("simulate --users SOURCE --out OUT", "simulate(SOURCE)", {"users": 200}),
    Feature(
        "simulate --users SOURCE --sensor core --out OUT",
        "simulate(SOURCE, sensor='core', out=OUT)",
        {"users": 2},
    ),
    Feature(
        "import SOURCE --out OUT",
        "read(SOURCE, out=OUT)",
        {"foreign": 200, "words": 200, "core": 1, "apple": 1, "clue": 1},
        from_tables=True,
    ),
    Feature("export SOURCE --out OUT", "export(SOURCE, OUT)", {"foreign": 200, "core": 1}),
    Feature(
        "export SOURCE --format meds --out OUT",
        "export(SOURCE, OUT, format='meds')",
        {"foreign": 200},
    ),
    Feature(
        "export SOURCE --format onnx --out OUT",
        "export(SOURCE, OUT, format='onnx')",
        {"starter": 1},
    ),
    Feature("cycles SOURCE --out OUT.csv", "cycles(SOURCE)", {"foreign": 200, "years": 1}),
    Feature("cycles SOURCE --daily --out OUT.csv", "cycles(SOURCE, daily=True)", {"foreign": 100}),
    Feature(
        "train SOURCE --preset tiny --epochs 1 --out OUT",
        "train(SOURCE, preset='tiny', epochs=1)",
        {"foreign": 20, "words": 20, "months": 3},
    ),
    Feature("generate starter --users SOURCE --out OUT", "load().generate(SOURCE)", {"users": 10}),
    Feature(
        "generate starter --continue SOURCE --out OUT",
        "load().continue_from(SOURCE)",
        {"tracker": 5},
    ),
    Feature(
        "forecast SOURCE --today last --out OUT.csv",
        "forecast(SOURCE, today='last')",
        {"tracker": 40, "dense": 10, "years": 1},
    ),
    Feature(
        "forecast SOURCE --today last --daily --out OUT.csv",
        "forecast(SOURCE, today='last', daily=True)",
        {"tracker": 2, "dense": 1, "years": 1},
    ),
    Feature(
        "forecast SOURCE --today last --out OUT.html",
        "forecast(SOURCE, today='last', out=OUT + '.html')",
        {"years": 1},
    ),
    Feature(
        "embed SOURCE --today last --out OUT.csv",
        "embed(SOURCE, today='last')",
        {"tracker": 40, "years": 1},
    ),
    Feature("audit starter SOURCE --out OUT", "audit('starter', SOURCE, out=OUT)", {"tracker": 20}),
    Feature(
        "evaluate starter SOURCE --out OUT", "evaluate('starter', SOURCE, out=OUT)", {"foreign": 20}
    ),
    Feature(
        "fertility label SOURCE --out OUT.csv",
        "fertility.label(SOURCE)",
        {"basal": 20, "core": 1, "years": 1},
    ),
    Feature(
        "fertility predict SOURCE --out OUT.csv",
        "fertility.predict(SOURCE)",
        {"basal": 10, "core": 1, "years": 1},
    ),
    Feature(
        "fertility train SOURCE --epochs 1 --out OUT",
        "fertility.train(SOURCE, epochs=1)",
        {"basal": 20},
    ),
    Feature(
        "fertility sweep SOURCE --grid grid.toml --out OUT",
        "fertility.sweep(SOURCE, OUT, grid='grid.toml')",
        {"months": 3},
    ),
    Feature(
        "fertility evaluate SOURCE --out OUT", "fertility.evaluate(SOURCE, out=OUT)", {"basal": 10}
    ),
]
