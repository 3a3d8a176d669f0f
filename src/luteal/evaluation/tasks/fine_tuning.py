"""Training the whole network on one task, with the answer read at an appended PRED token."""

import copy
import math

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression, RidgeCV
from torch import Tensor, nn
from torch.nn import functional as F

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.evaluation.tasks.histories import Problem
from luteal.evaluation.tasks.probes import RIDGE_PENALTIES, LogTarget
from luteal.events.attention import PackedAttention
from luteal.events.network import Network
from luteal.events.readout import read_out
from luteal.events.tokens import CS, END, STEP, Timelines
from luteal.events.windows import last_windows, pack
from luteal.training.device import precision, to_device
from luteal.training.loop import fit
from luteal.training.recipe import Budget, Recipe

PRED = END
"""A network is never shown END, so in a copy of it that embedding is free to become PRED's."""
VALIDATION_SHARE = 0.15
BATCH_PEOPLE = 32
EPOCHS, MOST_STEPS = 4, 2_000
RATE_TIMES_WIDTH = 0.25


class Predictor(nn.Module):
    def __init__(self, pretrained: Network, outputs: int) -> None:
        super().__init__()
        self.network = copy.deepcopy(pretrained)
        self.head = nn.Linear(pretrained.shape.width, outputs, device=pretrained.device)
        with torch.no_grad():
            self.network.tokens.weight[PRED] = self.network.tokens.weight[CS]

    def forward(self, timelines: Timelines) -> Tensor:
        network = self.network
        batch = pack(
            timelines, last_windows(timelines.lengths, network.shape.context), network.rules
        )
        with precision(network):
            hidden = network(to_device(batch.inputs, network.device), PackedAttention(batch.sizes))
        return self.head(hidden[np.cumsum(batch.sizes) - 1].float())

    @torch.no_grad()
    def answers(self, timelines: Timelines) -> Tensor:
        return self.head(read_out(self.network, timelines)[0]).float()

    def start_as_probe(self, timelines: Timelines, targets: Array) -> None:
        """A random head's first gradients would undo much of what was pretrained."""
        hidden = read_out(self.network, timelines)[0].cpu().numpy().astype(float)
        weight, bias = np.zeros(self.head.weight.shape), np.zeros(self.head.out_features)
        if self.head.out_features == 1:
            ridge = RidgeCV(RIDGE_PENALTIES).fit(hidden, targets)
            weight[0], bias[0] = ridge.coef_, ridge.intercept_
        elif len(np.unique(targets)) > 1:
            probe = LogisticRegression(C=0.02, max_iter=500).fit(hidden, targets)
            rows = probe.classes_[-len(probe.coef_) :]  # two classes share one row
            bias[np.setdiff1d(range(len(bias)), probe.classes_)] = -10
            weight[rows], bias[rows] = probe.coef_, probe.intercept_
        self.head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})


class _Labelled:
    """The training loop's task. The last few people only say when to stop."""

    def __init__(self, timelines: Timelines, targets: Array, seed: int) -> None:
        self.timelines, self.targets, self.seed = timelines, targets, seed
        validating = math.ceil(VALIDATION_SHARE * len(targets))
        self.training, self.validation = np.split(np.arange(len(targets)), [-validating])
        self.steps_per_epoch = math.ceil(len(self.training) / BATCH_PEOPLE)

    def backward(self, network: Predictor, step: int) -> None:
        epoch, index = divmod(step, self.steps_per_epoch)
        order = np.random.default_rng([self.seed, epoch]).permutation(self.training)
        rows = order[index :: self.steps_per_epoch]
        self._loss(network(self.timelines.take(rows)), rows).backward()

    def validation_loss(self, network: Predictor) -> float:
        answers = network.answers(self.timelines.take(self.validation))
        return self._loss(answers, self.validation).item()

    def _loss(self, answers: Tensor, rows: Array) -> Tensor:
        targets = torch.from_numpy(self.targets[rows]).to(answers.device)
        if answers.shape[1] > 1:
            return F.cross_entropy(answers, targets)
        return F.smooth_l1_loss(answers[:, 0], targets.float(), beta=0.1)


def fine_tuned(problem: Problem) -> Array:
    pretrained, classes = problem.histories.model.network, len(problem.task.classes)
    target = LogTarget.of(problem.labels)
    logs = target.encode(problem.labels)
    centre, scale = logs.mean(), logs.std() or 1.0
    targets = problem.labels.astype(np.int64) if classes else (logs - centre) / scale
    timelines = with_pred(problem.histories.prompts.take(problem.train))
    task = _Labelled(timelines, targets, problem.seed)

    predictor = Predictor(pretrained, classes or 1)
    predictor.start_as_probe(timelines.take(task.training), targets[task.training])
    recipe = Recipe(
        learning_rate=RATE_TIMES_WIDTH / pretrained.shape.width,
        warmup_steps=5,
        average=False,
        patience=2,
    )
    steps = min(EPOCHS * task.steps_per_epoch, MOST_STEPS)
    fit(predictor, task, recipe, Budget(steps=steps), seed=problem.seed)

    answers = predictor.answers(with_pred(problem.histories.prompts.take(problem.test))).cpu()
    if classes:
        return answers.softmax(1).numpy()
    return target.decode(centre + scale * answers[:, 0].numpy())


def with_pred(prompts: Timelines) -> Timelines:
    steps = np.insert(prompts.steps, prompts.offsets[1:], np.array((PRED, 0, False), STEP))
    return Timelines(steps, ragged.offsets_of(prompts.lengths + 1))
