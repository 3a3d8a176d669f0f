"""Train any network on any task, within a budget, keeping its best weights."""

import copy
import math
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from luteal.errors import LutealError
from luteal.progress import log, progress
from luteal.training.checkpoint import Checkpoint
from luteal.training.device import precision
from luteal.training.muon import Muon
from luteal.training.recipe import Budget, Recipe

MOST_STEPS_BETWEEN_VALIDATIONS = 200
SECONDS_BETWEEN_CHECKPOINTS = 5.0
CHECKPOINT_TIME_SHARE = 0.02
AVERAGED_SHARE = 0.05
"""The running average reaches back over about this much of the steps so far."""


class Task(Protocol):
    @property
    def steps_per_epoch(self) -> int: ...

    def backward(self, network: Any, step: int) -> None:
        """Leave this step's gradients on the network. The step alone decides the batch,
        unless privacy needs it to be secret.
        """

    def validation_loss(self, network: Any) -> float | None:
        """None if the task may not look: the last weights are then kept."""


@dataclass
class History:
    steps: int = 0
    seconds: float = 0.0
    kept_step: int = 0
    validation_loss: float = math.inf
    """Of the weights kept."""
    curve: list[tuple[int, float, float]] = field(default_factory=list)
    """Step, seconds and validation loss."""


def fit(
    network: nn.Module,
    task: Task,
    recipe: Recipe,
    budget: Budget,
    *,
    seed: int = 0,
    checkpoint: Checkpoint | None = None,
) -> History:
    """Train `network` in place. Parameters named `blocks.*` count as hidden."""
    run = _Run(network, task, recipe, budget)
    if checkpoint and (saved := checkpoint.read()):
        run.restore(*saved)
        log.info("Resuming from step %d.", run.history.steps)
    history = run.history
    began = time.monotonic() - history.seconds
    next_save = history.seconds + SECONDS_BETWEEN_CHECKPOINTS
    validate_every = min(task.steps_per_epoch, MOST_STEPS_BETWEEN_VALIDATIONS)
    if not history.curve:
        run.validate()  # an adapted model must beat the one it started from

    with progress("Training") as report, torch.random.fork_rng():
        finished = False
        while not finished:
            torch.manual_seed(hash((seed, history.steps)))  # so that dropout survives a resume
            run.step()
            history.seconds = time.monotonic() - began
            spent = budget.spent(history.steps, history.seconds)
            finished = spent >= 1
            if finished or history.steps % validate_every == 0:
                run.validate()
                finished |= run.has_stalled()
            if checkpoint and not finished and history.seconds >= next_save:
                checkpoint.write(run.tensors(), asdict(history))
                cost = time.monotonic() - began - history.seconds
                wait = max(SECONDS_BETWEEN_CHECKPOINTS, cost / CHECKPOINT_TIME_SHARE)
                next_save = history.seconds + wait
            report(spent, f"(validation loss {history.curve[-1][2]:.3f})" if history.curve else "")
    network.load_state_dict(run.kept)
    network.eval()
    return history


class _Run:
    def __init__(self, network: nn.Module, task: Task, recipe: Recipe, budget: Budget) -> None:
        self.network, self.task, self.recipe, self.budget = network, task, recipe, budget
        self.candidate = copy.deepcopy(network) if recipe.average else network
        self.kept: dict[str, Tensor] = {}
        self.optimizers = _optimizers(network, recipe)
        self.history = History()

    def step(self) -> None:
        history, recipe = self.history, self.recipe
        left = 1 - self.budget.spent(history.steps, history.seconds)
        rate = min((history.steps + 1) / recipe.warmup_steps, 1) * min(left / recipe.decay_share, 1)
        self.network.train()
        self.network.zero_grad()
        self.task.backward(self.network, history.steps)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = optimizer.defaults["lr"] * rate
            optimizer.step()
        history.steps += 1
        if self.candidate is not self.network:
            weight = 1 / max(AVERAGED_SHARE * history.steps, min(history.steps, 8))
            with torch.no_grad():
                for average, latest in zip(
                    self.candidate.parameters(), self.network.parameters(), strict=True
                ):
                    average.lerp_(latest, weight)

    def validate(self) -> None:
        history = self.history
        with torch.no_grad(), precision(self.network):
            loss = self.task.validation_loss(self.candidate.eval())
        sound = all(weight.isfinite().all() for weight in self.candidate.parameters())
        if not sound or not math.isfinite(loss or 0):
            raise LutealError(f"training diverged by step {history.steps}; try another --seed")
        if loss is not None:
            history.curve.append((history.steps, round(history.seconds, 1), loss))
            if loss >= history.validation_loss and self.budget.keep == "best":
                return
            history.validation_loss = loss
        history.kept_step, self.kept = history.steps, copy.deepcopy(self.candidate.state_dict())

    def has_stalled(self) -> bool:
        epochs = (self.history.steps - self.history.kept_step) / self.task.steps_per_epoch
        return self.recipe.patience is not None and epochs >= self.recipe.patience

    def tensors(self) -> dict[str, dict[str, Tensor]]:
        groups = {"network": self.network.state_dict(), "kept": self.kept}
        if self.candidate is not self.network:
            groups["average"] = self.candidate.state_dict()
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                groups[f"optimizer {number} {index}"] = state
        return groups

    def restore(self, groups: dict[str, dict[str, Tensor]], history: dict[str, Any]) -> None:
        self.history, self.kept = History(**history), groups["kept"]
        self.network.load_state_dict(groups["network"])
        self.candidate.load_state_dict(groups.get("average", groups["network"]))
        for number, optimizer in enumerate(self.optimizers):
            prefix = f"optimizer {number} "
            state = {int(k.removeprefix(prefix)): v for k, v in groups.items() if prefix in k}
            optimizer.load_state_dict({**optimizer.state_dict(), "state": state})


def _optimizers(network: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    hidden: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in network.named_parameters():
        is_hidden = name.startswith("blocks.") and parameter.ndim == 2
        (hidden if is_hidden and recipe.matrix_rate else others).append(parameter)
    groups = [
        {"params": [p for p in others if p.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [p for p in others if p.ndim <= 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, lr=recipe.learning_rate, betas=(0.9, 0.98), fused=True)
    if recipe.matrix_rate is None:
        return [adam]
    return [adam, Muon(hidden, recipe.matrix_rate, recipe.weight_decay)]
