"""Train any network on any task, within a budget, keeping its best weights."""

import copy
import math
import time
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from luteal.errors import LutealError, require
from luteal.progress import log, progress
from luteal.training import distributed
from luteal.training.checkpoint import Checkpoint, mentioned_if_stopped
from luteal.training.device import precision
from luteal.training.muon import Muon
from luteal.training.recipe import Budget, Recipe

MOST_STEPS_BETWEEN_VALIDATIONS = 200
SECONDS_BETWEEN_CHECKPOINTS = 5.0
CHECKPOINT_TIME_SHARE = 0.02
AVERAGED_SHARE = 0.05
"""The running average reaches back over about this much of the steps so far."""


class Task(Protocol):
    """What to learn. Under `torchrun`, `fit` averages the processes' gradients.

    A task that ignores this is right, but no faster. To be faster, `backward` picks the same
    batch in every process, keeps `share_of(batch)`, which may be empty, and backpropagates

        its share's summed loss * world_size() / the whole batch's size

    `validation_loss` needs no change: the first process's answer counts.
    """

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
    run.agree_on_start()
    history = run.history
    began = time.monotonic() - history.seconds
    next_save = history.seconds + SECONDS_BETWEEN_CHECKPOINTS
    saves = checkpoint if distributed.is_first() else None
    validate_every = min(task.steps_per_epoch, MOST_STEPS_BETWEEN_VALIDATIONS)
    if not history.curve:
        run.validate()  # an adapted model must beat the one it started from

    with mentioned_if_stopped(saves), progress("Training") as report, torch.random.fork_rng():
        finished = False
        while not finished:
            # Seeded by the step, so that dropout survives a resume.
            run.seed(hash((seed, history.steps)) + distributed.rank())
            run.step()
            run.agree_on_time(time.monotonic() - began)
            finished = run.spent >= 1
            if finished or history.steps % validate_every == 0:
                run.validate()
                finished |= run.has_stalled()
            if saves and not finished and history.seconds >= next_save:
                saves.write(run.tensors(), asdict(history))
                cost = time.monotonic() - began - history.seconds
                wait = max(SECONDS_BETWEEN_CHECKPOINTS, cost / CHECKPOINT_TIME_SHARE)
                next_save = history.seconds + wait
            note = f"(validation loss {history.curve[-1][2]:.3f})" if history.curve else ""
            report(run.spent, note)
    network.load_state_dict(run.kept)
    network.eval()
    return history


class _Run:
    def __init__(self, network: nn.Module, task: Task, recipe: Recipe, budget: Budget) -> None:
        self.network, self.task, self.recipe, self.budget = network, task, recipe, budget
        self.candidate = copy.deepcopy(network) if recipe.average else network
        # Listed once: walking the modules at every step would keep a GPU waiting.
        self.weights: list[Tensor] = list(network.parameters())
        self.averages: list[Tensor] = list(self.candidate.parameters())
        self.kept: dict[str, Tensor] = {}
        self.optimizers = _optimizers(network, recipe)
        self.history = History()
        self.spent = 0.0

    def agree_on_start(self) -> None:
        steps = self.history.steps
        require(
            distributed.total(steps) == [steps * distributed.world_size()],
            "the processes found different checkpoints; put --out on a disk that all of them share",
        )
        distributed.copy_from_first(self.weights + self.averages)
        self.agree_on_time(self.history.seconds)

    def agree_on_time(self, seconds: float) -> None:
        spent = self.budget.spent(self.history.steps, seconds)
        self.history.seconds, self.spent = distributed.as_first_has(seconds, spent)

    def seed(self, seed: int) -> None:
        """`torch.manual_seed` takes a millisecond, and keeps a traceback for each absent device."""
        torch.default_generator.manual_seed(seed)
        if self.weights[0].is_cuda:
            torch.cuda.manual_seed(seed)

    def step(self) -> None:
        history = self.history
        rate = self.recipe.rate(history.steps, self.spent)
        if not self.network.training or not history.steps:
            self.network.train()
        for parameter in self.weights:
            parameter.grad = None
        self.task.backward(self.network, history.steps)
        average_gradients(self.network)
        nn.utils.clip_grad_norm_(self.weights, 1.0, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = optimizer.defaults["lr"] * rate
            optimizer.step()
        history.steps += 1
        if self.candidate is not self.network:
            weight = 1 / max(AVERAGED_SHARE * history.steps, min(history.steps, 8))
            with torch.no_grad():
                torch._foreach_lerp_(self.averages, self.weights, weight)

    def validate(self) -> None:
        history = self.history
        distributed.copy_from_first(self.network.buffers())  # such as a batch norm's statistics
        with torch.no_grad(), precision(self.network):
            for kept, latest in zip(self.candidate.buffers(), self.network.buffers(), strict=True):
                kept.copy_(latest)
            loss = self.task.validation_loss(self.candidate.eval())
        if loss is not None:
            [loss] = distributed.as_first_has(loss)
        sound = nn.utils.get_total_norm(self.averages, foreach=True).isfinite()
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


def average_gradients(network: nn.Module) -> None:
    """Over the processes, in one message. A weight that none of them used keeps no gradient."""
    if (processes := distributed.world_size()) == 1:
        return
    weights = list(network.parameters())
    users = distributed.total(*(weight.grad is not None for weight in weights))
    weights = [weight for weight, count in zip(weights, users, strict=True) if count]
    flat = nn.utils.parameters_to_vector(
        torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights
    )
    distributed.add_up(flat.div_(processes))
    for weight, gradient in zip(weights, flat.split([w.numel() for w in weights]), strict=True):
        weight.grad = gradient.view_as(weight)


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
