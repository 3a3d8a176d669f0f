"""The two papers' sizes on this machine: each step's wall time, CPU time and peak memory.

The events are simulated, and written as plain CSV files with text ids, every row in a random file
and a random place. At full size they take 18 GB, and the import 5 GB more in TMPDIR. Steps build
on what earlier ones left in FOLDER.
"""

import argparse
import sys
from pathlib import Path

from measuring import LUTEAL, measure, print_header, print_row

PAPER_PEOPLE, THESIS_PEOPLE = 1_200_000, 2_050
HERE = Path(__file__).resolve().parent
STEP = (sys.executable, HERE / "scale_steps.py")


def paper(share):
    training = ("--preset", "tiny", "--minutes", max(4 * share, 0.5))
    return {
        "make": (*STEP, "scatter", "tables", round(share * PAPER_PEOPLE)),
        "import": (*LUTEAL, "import", "tables", "--out", "cohort"),
        "cycles": (*LUTEAL, "cycles", "cohort", "--out", "cycles.parquet", "--force"),
        "tokenise": (*STEP, "tokenise_all", "cohort"),
        "train": (*LUTEAL, "train", "cohort", *training, "--out", "model", "--force"),
    }


def flat(share):
    """Whether memory stays flat: each command on some of the people, and on many more."""
    few, many = round(share * 12_000), round(share * 120_000)
    steps = {"parts": (*STEP, "first_people", "cohort", few, many)}
    for size, people in {"few": few, "many": many}.items():
        for command in ("forecast", "embed"):
            table = ("--today", "last", "--out", f"{command}.parquet", "--force")
            steps[f"{command}-{size}"] = (*LUTEAL, command, f"first-{people}", *table)
    for size, people in {"few": 20_000, "many": 60_000}.items():
        new = ("--users", round(share * people), "--out", f"generated-{size}", "--force")
        steps[f"generate-{size}"] = (*LUTEAL, "generate", "starter", *new)
    for size, cohort in {"many": f"first-{many}", "all": "cohort"}.items():
        audit = ("--synthetic", "generated-few", "--out", f"audit-{size}", "--force")
        steps[f"audit-{size}"] = (*LUTEAL, "audit", "model", cohort, *audit)
    return steps


def thesis(share):
    people = ("--users", round(share * THESIS_PEOPLE), "--sensor", "core")
    return {
        "simulate-core": (*LUTEAL, "simulate", *people, "--out", "core"),
        "label": (*LUTEAL, "fertility", "label", "core", "--out", "labels.parquet", "--force"),
        "featurise-default": (*STEP, "featurise", "core", "default"),
        "featurise-thesis": (*STEP, "featurise", "core", "thesis"),
        "make-table": (*STEP, "temperature_table", "core", round(share * 1e8), "core.csv"),
        "import-table": (*LUTEAL, "import", "core.csv", "--out", "core-imported", "--force"),
    }


GROUPS = {group.__name__: group for group in (paper, flat, thesis)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1, help="of the full sizes")
    names = [name for group in GROUPS for name in (group, *GROUPS[group](1))]
    parser.add_argument("--only", nargs="+", choices=names, metavar="NAME", help=" ".join(names))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print_header("Step", "Wall s", "CPU s", "Peak MiB", "Result")
    for group, steps in GROUPS.items():
        for name, command in steps(arguments.share).items():
            if {group, name} & set(arguments.only or names):
                cost = measure(*command, cwd=arguments.folder)
                (arguments.folder / f"{name}.log").write_text(cost.output)
                figures = (f"{figure:.0f}" for figure in (cost.wall, cost.cpu, cost.mebibytes))
                print_row(name, *figures, cost.output.rpartition("\n")[2])


if __name__ == "__main__":
    main()
