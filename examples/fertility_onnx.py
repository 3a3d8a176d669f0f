"""From dated entries to the answer of `luteal fertility predict`, calling ONNX Runtime directly.

luteal export fertility-starter --format onnx --out fertility
python examples/fertility_onnx.py fertility
"""

import json
import os
import sys
from pathlib import Path

import pandas as pd

import luteal
from luteal.ovulation.estimates import run_by_person
from luteal.ovulation.features import features
from luteal.ovulation.predictions import prediction_table

starts = ["2026-01-03", "2026-01-31", "2026-03-02"]
periods = pd.DataFrame({"user_id": "me", "date": starts, "category": "period", "value": "medium"})
temperatures = pd.DataFrame(
    {
        "user_id": "me",
        "time": pd.date_range("2026-03-02 07:00", periods=21),
        "celsius": [36.35, 36.45, 36.4] * 5 + [36.7, 36.8, 36.75] * 2,
        "sensor": "basal",
    }
)


def predict(folder: Path) -> pd.DataFrame:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, and read at import
    import onnxruntime

    session = onnxruntime.InferenceSession(folder / "fertility.onnx")
    curve = json.loads((folder / "onnx.json").read_text())["fertility"]["curve"]

    def network(batch):  # [people, days, features]
        return session.run(["ovulation", "period", "unlogged"], {"features": batch})

    def estimate(shard, cycles, days, last):
        table = features(shard, cycles, days, last)
        return run_by_person(network, table, days.person).estimates(curve)

    [shard] = luteal.read(periods, temperatures).shards()
    return prediction_table(estimate, shard)


if __name__ == "__main__":
    predict(Path(sys.argv[1])).to_csv(sys.stdout, index=False)
