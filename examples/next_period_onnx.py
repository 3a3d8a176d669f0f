"""From dated entries to the answer of `luteal forecast`, without PyTorch.

luteal export starter --format onnx --out next-period
python examples/next_period_onnx.py next-period
"""

import sys

import pandas as pd

import luteal

entries = pd.DataFrame(
    [
        ("2026-01-03", "period", "heavy"),
        ("2026-01-04", "period", "medium"),
        ("2026-01-31", "period", "medium"),
        ("2026-02-01", "pain", "cramps"),
        ("2026-03-02", "period", "heavy"),
        ("2026-03-30", "period", "medium"),
    ],
    columns=["date", "category", "value"],
).assign(user_id="me")

if __name__ == "__main__":
    answer = luteal.forecast(entries, model=sys.argv[1], today="2026-04-10")
    answer.to_csv(sys.stdout, index=False)
