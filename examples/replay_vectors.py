"""Run an export's graphs on its test vectors, with NumPy and ONNX Runtime alone.

python examples/replay_vectors.py next-period
"""

import json
import os
import sys
from pathlib import Path

import numpy as np


def array(tensor):
    return np.array(tensor["data"], tensor["type"]).reshape(tensor["shape"])


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is on by default, and read at import
    import onnxruntime

    folder = Path(sys.argv[1])
    sessions = {path.name: onnxruntime.InferenceSession(path) for path in folder.glob("*.onnx")}
    for case in json.loads((folder / "test_vectors.json").read_text()):
        for call in case["calls"]:
            inputs = {name: array(tensor) for name, tensor in call["inputs"].items()}
            outputs = sessions[call["graph"]].run(list(call["outputs"]), inputs)
            for output, expected in zip(outputs, call["outputs"].values(), strict=True):
                np.testing.assert_allclose(output, array(expected), rtol=0, atol=1e-4)
            print(f"{call['graph']} matches: {case['name']}")
