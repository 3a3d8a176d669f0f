"""The state of a run in one safetensors file, so that a killed run can go on."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from luteal.errors import LutealError
from luteal.output import clear_abandoned, staged
from luteal.progress import log

Groups = dict[str, dict[str, Tensor]]


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """Everything that defines the run. Another run's checkpoint is never resumed."""

    def write(self, groups: Groups, facts: dict[str, Any]) -> None:
        tensors = {
            f"{group}/{name}": tensor.cpu().contiguous()
            for group, members in groups.items()
            for name, tensor in members.items()
        }
        with staged(self.path, private=True) as draft:
            draft.write_bytes(save(tensors, {"run": self.run, "facts": json.dumps(facts)}))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        clear_abandoned(self.path)

    def read(self) -> tuple[Groups, dict[str, Any]] | None:
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, "pt") as file:
                if file.metadata()["run"] != self.run:
                    log.info("Starting afresh: the unfinished run had other data or options.")
                    return None
                groups: Groups = {}
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/", 1)
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
                return groups, json.loads(file.metadata()["facts"])
        except SafetensorError as error:
            raise LutealError(f"{self.path} is damaged; delete it to start afresh") from error


@contextmanager
def mentioned_if_stopped(checkpoint: Checkpoint | None) -> Iterator[None]:
    """It is hidden, and as sensitive as the model."""
    try:
        yield
    except BaseException:
        if checkpoint and checkpoint.path.exists():
            log.warning("The same run resumes from %s; or else delete that.", checkpoint.path)
        raise
