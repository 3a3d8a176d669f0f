"""Writing an exported folder, which appears only if ONNX Runtime agrees with PyTorch."""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch import nn

from luteal.cohort.schema import Array
from luteal.errors import LutealError, require
from luteal.events.model import EventModel
from luteal.forecasting.outlook import outlooks
from luteal.forecasting.tables import summary_table
from luteal.ovulation.curves import CURVES
from luteal.ovulation.model import FertilityModel
from luteal.ovulation.network import DayNetwork
from luteal.ovulation.predictions import prediction_table
from luteal.portable.graphs import OneWindow, in_pytorch, to_onnx
from luteal.portable.model import ExportedModel
from luteal.portable.runtime import (
    FERTILITY,
    NEXT_PERIOD,
    ONNX_FORMAT,
    VECTORS,
    Graph,
    in_onnx_runtime,
)
from luteal.portable.vectors import Case, cases, tensors, vector
from luteal.progress import log

TOLERANCE = 1e-4
FEWEST_TOKENS_PER_CYCLE = 4


class Part(NamedTuple):
    graph: Graph
    network: nn.Module
    settings: dict[str, Any]


class Call(NamedTuple):
    graph: Graph
    inputs: tuple[Array, ...]
    outputs: list[Array]


def export_events(model: EventModel, out: Path, *, force: bool) -> None:
    if model.period_forecaster is not model:
        log.warning("This model takes its next periods from the starter, so that is exported.")
    model = model.period_forecaster
    context, vocabulary = model.network.shape.context, model.vocabulary
    settings = {"context": context, "tokens": vocabulary.names, "vocabulary": vocabulary.to_json()}
    parts = [
        Part(NEXT_PERIOD, OneWindow(model.network, model.cycle_head), settings),
        _fertility_part(FertilityModel.starter("cpu")),  # a rise in temperature sharpens a forecast
    ]

    def answer(exported: Any, case: Case) -> pd.DataFrame:
        [outlook] = outlooks(exported, case.shard, np.array([case.today], np.int32))
        return summary_table(outlook)

    logs = cases(vocabulary.items, long_cycles=context // FEWEST_TOKENS_PER_CYCLE)
    _write(parts, logs, answer, out, private=model.saw_real_data, force=force)


def export_fertility(model: FertilityModel, out: Path, *, force: bool) -> None:
    def answer(exported: ExportedModel, case: Case) -> pd.DataFrame:
        return prediction_table(exported.estimate, case.shard, today=case.today)

    private = model.training["saw_real_data"]
    _write([_fertility_part(model)], cases(), answer, out, private=private, force=force)


def _fertility_part(model: FertilityModel) -> Part:
    network, curve = model.network, model.network.settings.curve
    require(
        isinstance(network, DayNetwork),
        f"the {network.settings.preset} preset has no ONNX export; train the default one",
    )
    settings = {"curve": curve, "conception": CURVES[curve]}
    return Part(FERTILITY, network, settings | {"cautious_threshold": model.cautious_threshold})


def _write(
    parts: list[Part],
    logs: Iterable[Case],
    answer: Callable[[ExportedModel, Case], pd.DataFrame],
    out: Path,
    *,
    private: bool,
    force: bool,
) -> None:
    calls: list[Call] = []

    def recorded(part: Part, *inputs: Array) -> list[Array]:
        calls.append(Call(part.graph, inputs, list(in_pytorch(part.network)(*inputs))))
        return calls[-1].outputs

    settings = {part.graph.name: part.settings for part in parts}
    reference = ExportedModel(settings, {part.graph: partial(recorded, part) for part in parts})
    with ONNX_FORMAT.write(out, private=private, force=force) as folder:
        vectors = []
        for case in logs:
            earlier, table = len(calls), answer(reference, case)
            vectors.append(vector(case, list(map(_as_json, calls[earlier:])), table))
        (folder / VECTORS).write_text(json.dumps(vectors, separators=(",", ":")), encoding="utf-8")
        for graph, network, own in parts:
            theirs = [call for call in calls if call.graph == graph]
            content = to_onnx(network, graph, theirs[0].inputs)
            own["largest_difference"] = _checked_difference(graph, content, theirs)
            own["sha256"] = hashlib.sha256(content).hexdigest()
            (folder / graph.file).write_bytes(content)
        ONNX_FORMAT.write_manifest(folder, settings)


def _checked_difference(graph: Graph, content: bytes, calls: list[Call]) -> float:
    run = in_onnx_runtime(graph, content)
    pairs = (pair for call in calls for pair in zip(run(*call.inputs), call.outputs, strict=True))
    largest = float(np.max([np.abs(theirs - ours).max() for theirs, ours in pairs]))
    if not largest <= TOLERANCE:
        raise LutealError(
            f"ONNX Runtime differs from PyTorch by {largest:.2g} on {graph.file}, so nothing was "
            "written; try the tested versions of torch, onnxscript and onnxruntime"
        )
    return largest


def _as_json(call: Call) -> dict[str, Any]:
    return {
        "graph": call.graph.file,
        "inputs": tensors(call.graph.inputs, call.inputs),
        "outputs": tensors(call.graph.outputs, call.outputs),
    }
