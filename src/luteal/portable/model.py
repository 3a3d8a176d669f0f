"""An exported folder: ONNX graphs, between the very steps that the PyTorch models use."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.cycle import Cycles
from luteal.errors import LutealError, require
from luteal.events import uncompiled
from luteal.events.lengths import Lengths
from luteal.events.machine import Rules
from luteal.events.tokens import Timelines
from luteal.events.vocabulary import Vocabulary
from luteal.events.windows import last_windows, pack, window_sizes
from luteal.ovulation.curves import Estimates
from luteal.ovulation.days import Days
from luteal.ovulation.estimates import Chances, run_by_person
from luteal.ovulation.features import features
from luteal.portable.runtime import (
    FERTILITY,
    GRAPHS,
    NEXT_PERIOD,
    ONNX_FORMAT,
    Graph,
    Run,
    in_onnx_runtime,
)

NOBODY = Lengths(*(np.zeros((0, columns), np.float32) for columns in (4, 4, 4, 1, 4)))


class NeedsOriginal(LutealError, AttributeError):
    """Something was asked of an export that only the model it came from can do."""


@dataclass(frozen=True, repr=False)
class ExportedModel:
    settings: Mapping[str, dict[str, Any]]
    """By the name of each graph, as in `onnx.json`."""
    runs: Mapping[Graph, Run]

    @classmethod
    def load(cls, folder: Path) -> "ExportedModel":
        settings, runs = ONNX_FORMAT.read_manifest(folder), {}
        with ONNX_FORMAT.reading(folder):
            for graph in (graph for graph in GRAPHS if graph.name in settings):
                content = (folder / graph.file).read_bytes()
                if hashlib.sha256(content).hexdigest() != settings[graph.name]["sha256"]:
                    raise ValueError(f"{graph.file} is damaged or is another model's")
                runs[graph] = in_onnx_runtime(graph, content)
            model = cls(settings, runs)
            if NEXT_PERIOD in runs:
                model.cycle_lengths(Timelines.join([]))  # so that bad settings are found here
        return model

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.from_json(self._settings_of(NEXT_PERIOD)["vocabulary"])

    @property
    def period_forecaster(self) -> "ExportedModel":
        return self

    def cycle_lengths(self, timelines: Timelines) -> Lengths:
        """Of the cycle that each timeline leaves open."""
        rules, answers = Rules.of(self.vocabulary), [NOBODY]
        windows = last_windows(timelines.lengths, self._settings_of(NEXT_PERIOD)["context"])
        compiled = not uncompiled.is_quicker(len(timelines.steps), window_sizes(windows).sum())
        for window in windows[:, None]:
            inputs = pack(timelines, window, rules, compiled=compiled).inputs
            outputs = self.runs[NEXT_PERIOD](*(getattr(inputs, n) for n in NEXT_PERIOD.inputs))
            answers.append(Lengths._make([*outputs, inputs.clock[-1:]]))
        return Lengths(*map(np.concatenate, zip(*answers, strict=True)))

    def chances(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Chances:
        self._settings_of(FERTILITY)
        table = features(shard, cycles, days, known_until)
        return run_by_person(lambda batch: tuple(self.runs[FERTILITY](batch)), table, days.person)

    def estimate(
        self, shard: Shard, cycles: Cycles, days: Days, known_until: Array | None = None
    ) -> Estimates:
        curve = self._settings_of(FERTILITY)["curve"]
        return self.chances(shard, cycles, days, known_until).estimates(curve)

    @property
    def cautious_threshold(self) -> float:
        return self._settings_of(FERTILITY)["cautious_threshold"]

    def _settings_of(self, graph: Graph) -> dict[str, Any]:
        require(graph in self.runs, f"this export has no {graph.file}; export a model that has")
        return self.settings[graph.name]

    def __getattr__(self, name: str) -> NoReturn:
        raise NeedsOriginal(
            "an ONNX export gives next periods and daily fertility alone; for anything else, "
            "give the model that it came from"
        )

    def __repr__(self) -> str:
        return f"<ExportedModel: {', '.join(graph.file for graph in self.runs)}>"
