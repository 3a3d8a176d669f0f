"""What an exported folder holds, and ONNX Runtime to run it."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from luteal.cohort.schema import Array
from luteal.errors import require
from luteal.output import FolderFormat

Run = Callable[..., Sequence[Array]]
"""A graph's inputs to its outputs, each in order."""


class Graph(NamedTuple):
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    axes: tuple[str, ...]
    """The first axes of every input, which may have any length."""

    @property
    def file(self) -> str:
        return f"{self.name}.onnx"


NEXT_PERIOD = Graph(
    "next_period",
    inputs=("tokens", "cues", "statistics", "habits", "clock"),
    outputs=("log_weight", "centre", "scale", "unlogged_logit"),
    axes=("steps",),
)
FERTILITY = Graph(
    "fertility",
    inputs=("features",),
    outputs=("ovulation", "period", "unlogged"),
    axes=("people", "days"),
)
GRAPHS = (NEXT_PERIOD, FERTILITY)
VECTORS = "test_vectors.json"
ONNX_FORMAT = FolderFormat(
    kind="ONNX export",
    manifest="onnx.json",
    version=1,
    contents=(VECTORS, *(graph.file for graph in GRAPHS)),
)


def prepare(*packages: str) -> None:
    """Call this before any of them is imported."""
    require(
        all(map(find_spec, packages)),
        f"ONNX needs more packages; install them with: pip install {' '.join(packages)}",
    )
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds report their use by default


def in_onnx_runtime(graph: Graph, content: bytes) -> Run:
    prepare("onnxruntime")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    try:
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    except Exception as error:  # its many errors share no other base
        raise ValueError(f"ONNX Runtime cannot open {graph.file}") from error
    return lambda *inputs: session.run(graph.outputs, dict(zip(graph.inputs, inputs, strict=True)))
