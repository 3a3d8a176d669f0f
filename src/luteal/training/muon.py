"""Muon (Jordan et al., 2024): momentum, orthogonalised before each step.

PyTorch's own always orthogonalises in bfloat16, which most CPUs only emulate, and takes one
matrix at a time, which leaves a GPU idle.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from luteal.training.device import fast_dtype
from luteal.training.graphs import Graphs

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        [group] = self.param_groups
        self.alike = defaultdict(list)
        for matrix in group["params"]:
            self.alike[matrix.shape].append(matrix)
        self.graphs = Graphs(matrix.device) if matrix.is_cuda else None

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        matrices = [matrix for alike in self.alike.values() for matrix in alike]
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["velocity"] = torch.zeros_like(matrix)
        velocities = [self.state[matrix]["velocity"] for matrix in matrices]
        gradients = [matrix.grad for matrix in matrices]
        torch._foreach_lerp_(velocities, gradients, 1 - MOMENTUM)
        ahead = iter(torch._foreach_lerp(gradients, velocities, MOMENTUM))
        stacks = [torch.stack([next(ahead) for _ in alike]) for alike in self.alike.values()]
        updates = self.graphs.run(_updates, stacks) if self.graphs else _updates(*stacks)
        torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
        torch._foreach_add_(matrices, updates, alpha=-group["lr"])


def _updates(*stacks: Tensor) -> list[Tensor]:
    updates: list[Tensor] = []
    for stack in stacks:
        tallness = max(1, stack.shape[1] / stack.shape[2]) ** 0.5
        updates += (tallness * orthogonalise(stack).float()).contiguous().unbind()
    return updates


def orthogonalise(stack: Tensor) -> Tensor:
    """The matrices with their singular values pushed to about 1."""
    if stack.shape[1] > stack.shape[2]:
        return orthogonalise(stack.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = (stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-7)).to(fast_dtype(stack))
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
