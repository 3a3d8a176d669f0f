"""A model's synthetic people against freshly simulated ones, and beside mostlyai-engine's.

luteal simulate --users 20000 --seed 1 --out cohort
luteal train cohort --preset tiny --minutes 10 --out model
python benchmarks/fidelity.py model --peer peer-venv/bin/python --source cohort
"""

import argparse
import json
import subprocess
import tempfile
import time
from functools import reduce
from pathlib import Path

import pandas as pd

import luteal
from luteal.auditing.fidelity import compare
from luteal.cohort.split import TEST, split_of

MEASURES = (
    "cycles.cycles.js_distance",
    "cycles.pooled.cycle_length.js_distance",
    "cycles.cycle_length.js_distance",
    "cycles.period_length.js_distance",
    "cycles.mean_cld.js_distance",
    "cycles.mean_cld.mean",
    "variability.highly_variable_share",
    "phases.js_distance",
    "phases.mean_rate_error",
)


def above_floor(figures):
    found = {path: reduce(dict.get, path.split("."), figures) for path in MEASURES}
    return {path: max(abs(f["distance"]["value"]) - f["floor"], 0) for path, f in found.items()}


def run_peer(python, source, minutes, people):
    """The peer's cohort and its events a second, from the people that our model saw."""
    ids = source.users["user_id"]
    seen = source.select(ids[split_of(ids) != TEST])
    with tempfile.TemporaryDirectory() as name:
        folder, script = Path(name), Path(__file__).with_name("mostlyai_peer.py")
        seen.users.to_parquet(folder / "users.parquet")
        seen.events.to_parquet(folder / "events.parquet")
        subprocess.run([python, script, folder, str(minutes), str(people)], check=True)
        made = luteal.read(folder / "made_users.parquet", folder / "made_events.parquet")
        return made, json.loads((folder / "speed.json").read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--people", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=3, help="of the fresh people")
    parser.add_argument("--peer", help="a Python that has mostlyai-engine")
    parser.add_argument("--source", help="the cohort that the model was trained on, for the peer")
    options = parser.parse_args()

    model, began = luteal.load(options.model), time.perf_counter()
    ours = model.generate(options.people)
    made = {"Luteal": (ours, ours.event_count / (time.perf_counter() - began))}
    if options.peer:
        minutes, source = model.training["seconds"] / 60, luteal.read(options.source)
        made["mostlyai-engine"] = run_peer(options.peer, source, minutes, options.people)

    fresh, columns = luteal.simulate(options.people, seed=options.seed), {}
    for name, (cohort, speed) in made.items():
        figures = compare(fresh, cohort)
        columns[name] = {"events a second": speed}
        for population, its in figures.items():
            targets = its.get("targets", {}).items()
            columns[name] |= {f"{population}: {key}": target["value"] for key, target in targets}
        columns[name] |= {
            f"above floor: {k}": v for k, v in above_floor(figures["everyone"]).items()
        }
    print(pd.DataFrame(columns).round(4).to_string())


if __name__ == "__main__":
    main()
