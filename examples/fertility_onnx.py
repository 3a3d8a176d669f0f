"""From dated entries to the answer of `luteal fertility predict`, without PyTorch.

luteal export fertility-starter --format onnx --out fertility
python examples/fertility_onnx.py fertility
"""

import sys

import pandas as pd

import luteal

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

if __name__ == "__main__":
    answer = luteal.fertility.predict([periods, temperatures], model=sys.argv[1])
    answer.to_csv(sys.stdout, index=False)
