"""What a long run on a GPU does differently from a short one."""

import math

import torch

from luteal.events.network import Network
from luteal.events.presets import Preset
from luteal.training import distributed
from luteal.training.recipe import Budget

FEWEST_STEPS_PER_EPOCH = 1_000
BYTES_PER_NUMBER = 128
"""Of GPU memory, for each token, layer and unit of width; twice what a step holds at once."""
NARROWEST_COMPILED = 512
"""A narrower network's steps wait for Python, which compiling does not shorten."""
SHORTEST_COMPILED = 600
"""In seconds. Compiling takes about a minute, and saves a quarter of each step."""
WORK_A_SECOND = 3e13
"""Tokens times weights, uncompiled, on the fastest card."""


def batch_tokens(preset: Preset, tokens: int, device: torch.device) -> int:
    """A GPU is quicker with larger batches, where the cohort and the card have room for them."""
    batch, shape = preset.batch_tokens, preset.architecture
    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory * distributed.world_size()
        fitting = memory / (BYTES_PER_NUMBER * shape.layers * shape.width)
        while 2 * batch <= min(preset.most_batch_tokens, tokens / FEWEST_STEPS_PER_EPOCH, fitting):
            batch *= 2
    return int(distributed.as_first_has(batch)[0])


def worth_compiling(network: Network, batch_tokens: int, budget: Budget) -> bool:
    work = batch_tokens * sum(weight.numel() for weight in network.parameters())
    by_steps = (budget.steps or math.inf) * work / WORK_A_SECOND / distributed.world_size()
    seconds = min(by_steps, budget.seconds or math.inf)
    return network.shape.width >= NARROWEST_COMPILED and seconds >= SHORTEST_COMPILED
