"""DP-SGD's gradient, with a person as the unit: clip each, add them up, add noise."""

import itertools
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from luteal.training import entropy
from luteal.training.opacus_parts import DPOptimizer

HELD_NUMBERS = 1 << 21
"""Gradients are clipped in groups of about this size, so a batch can be any size."""


def private_backward(
    network: nn.Module, losses: Iterable[Tensor], *, clip: float, noise: float, expected: float
) -> None:
    """Leave on the network the noised mean gradient of `losses`, of which each person has one."""
    weights = list(network.parameters())
    # Only its clipping and noise are used; the shared loop's optimizers take the step.
    optimizer = _SystemNoise(
        torch.optim.SGD(weights),
        noise_multiplier=noise,
        max_grad_norm=clip,
        expected_batch_size=expected,
    )
    gradients = (torch.autograd.grad(loss, weights, materialize_grads=True) for loss in losses)
    at_once = max(HELD_NUMBERS // sum(weight.numel() for weight in weights), 1)
    group = [tuple(map(torch.zeros_like, weights))]  # a batch with nobody in it is noised too
    while group:
        for weight, samples in zip(weights, zip(*group, strict=True), strict=True):
            # One overflow would slip past the clipping, and show that she was in the batch.
            weight.grad_sample = torch.stack(samples).nan_to_num_(0, 0, 0)  # type: ignore[attr-defined]
        optimizer.clip_and_accumulate()
        group = list(itertools.islice(gradients, at_once))
    optimizer.add_noise()
    optimizer.scale_grad()
    for weight in weights:
        del weight.grad_sample, weight.summed_grad  # type: ignore[attr-defined]


class _SystemNoise(DPOptimizer):
    def add_noise(self) -> None:
        for weight in self.params:
            noise = torch.from_numpy(entropy.normal(weight.numel())).view(weight.shape)
            scaled = self.noise_multiplier * self.max_grad_norm * noise.to(weight.device)
            weight.grad = (weight.summed_grad + scaled).to(weight.dtype)
