"""Every command and its Python twin, on a small input and at 10 and 100 times its size.

Each process gets one thread, and two run at once. Times are CPU seconds. A command's include
starting up. The twin runs all three sizes in one process, so only its first does, and its peak
memory is that so far. Growth is flagged where ten times the input costs over 15 times as much.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

from feature_list import FEATURES, SHAPES
from measuring import LUTEAL, measure, print_header, print_row

HERE = Path(__file__).resolve().parent
FACTORS = (1, 10, 100)
MOST_GROWTH = 15
NOISE_SECONDS, NOISE_MEBIBYTES = 0.1, 25
UNMADE = ("users", "starter")
HELP_SECONDS = 0.3
TWIN = """
import json, resource, sys, time
import luteal
costs = []
for SOURCE, OUT in json.loads(sys.argv[1]):
    began = time.process_time()
    luteal.{}
    costs.append([time.process_time() - began, resource.getrusage(0).ru_maxrss / 1024])
print(json.dumps(costs))
"""


def inputs_of(feature, shape):
    if shape == "starter":
        return [shape]
    sizes = [factor * feature.smallest[shape] for factor in FACTORS]
    suffix = "-csv" if feature.from_tables else ""
    return sizes if shape == "users" else [f"{shape}-{size}{suffix}" for size in sizes]


def time_command(feature, sources, folder):
    costs = []
    for source in sources:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            words = [
                word.replace("SOURCE", str(source)).replace("OUT", f"{scratch}/out")
                for word in feature.command.split()
            ]
            cost = measure(*LUTEAL, *words, cwd=folder)
        costs.append([cost.cpu, cost.mebibytes])
    return costs


def time_twin(feature, sources, folder):
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        runs = json.dumps([[source, f"{scratch}/{source}"] for source in sources])
        cost = measure(sys.executable, "-c", TWIN.format(feature.twin), runs, cwd=folder)
    return json.loads(cost.output.rpartition("\n")[2])


def outgrown(costs):
    """Which of time and memory grow faster than the input."""
    (_, least), (seconds, mebibytes), (most_seconds, most) = costs
    if most_seconds > MOST_GROWTH * max(seconds, NOISE_SECONDS):
        yield "time"
    if most - least > MOST_GROWTH * max(mebibytes - least, NOISE_MEBIBYTES):
        yield "memory"


def cells(command, twin):
    """The timed part of a row, and whether all is well."""
    try:
        both = command.result(), twin.result()
    except ChildProcessError as error:
        print(error, file=sys.stderr)
        return ["", "", "", "", "FAILED"], False
    seconds = [" / ".join(f"{cpu:.{1 + (cpu < 1)}f}" for cpu, _ in costs) for costs in both]
    memory = [" / ".join(f"{peak:.0f}" for _, peak in costs) for costs in both]
    flags = sorted({flag for costs in both if len(costs) > 1 for flag in outgrown(costs)})
    return [*seconds, *memory, ", ".join(flags)], not flags


def time_help():
    """Whether every command's help answers in time, at its best of three."""
    commands = {(), ("demo",), ("fertility",)} | {
        tuple(takewhile(lambda word: word.isalpha() and word.islower(), words))
        for words in (feature.command.replace("starter", "MODEL").split() for feature in FEATURES)
    }
    slowest, words = max(
        (min(measure(*LUTEAL, *words, "--help").wall for _ in range(3)), words)
        for words in commands
    )
    print(f"\nSlowest of {len(commands)}: `{' '.join([*words, '--help'])}`, {slowest:.2f} s.")
    return slowest <= HELP_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", metavar="WORD", help="rows whose feature or shape has every word"
    )
    parser.add_argument("--jobs", type=int, default=2, help="processes at once")
    arguments = parser.parse_args()
    for library in ("OMP", "NUMBA", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    cases = [
        (feature, shape, inputs_of(feature, shape))
        for feature in FEATURES
        for shape in feature.smallest
        if set(arguments.only or ()) <= {*re.findall(r"\w+", feature.name), shape}
    ]
    began, well = time.perf_counter(), True
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        names = {name for _, shape, sources in cases if shape not in UNMADE for name in sources}
        measure(sys.executable, HERE / "feature_inputs.py", *names, cwd=folder)
        runs = [
            [pool.submit(timed, feature, sources, folder) for timed in (time_command, time_twin)]
            for feature, _, sources in cases
        ]
        figures = ("Command, s", "Python, s", "Command, MiB", "Python, MiB")
        print_header("Feature", "Smallest input", *figures, "Outgrows")
        for (feature, shape, _), run in zip(cases, runs, strict=True):
            timed, fine = cells(*run)
            print_row(f"`{feature.name}`", f"{SHAPES[shape]}: {feature.smallest[shape]}", *timed)
            well &= fine
    if arguments.only in (None, ["help"]):
        well &= time_help()
    print(f"The whole run took {time.perf_counter() - began:.0f} s.")
    sys.exit(not well)


if __name__ == "__main__":
    main()
