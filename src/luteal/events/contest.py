"""Whether an adapted model forecasts periods better than the one it came from."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy import stats

from luteal.cohort import Shard
from luteal.cohort.schema import Array
from luteal.events.attention import PackedAttention
from luteal.events.codec import encode
from luteal.events.machine import CYCLE_DAY, NEVER
from luteal.events.network import Network
from luteal.events.readout import BATCH_TOKENS
from luteal.events.windows import all_windows, in_batches, pack
from luteal.training.device import to_device

LONGEST_SCORED = 120
MOST_JUDGES = 5_000
SIGNIFICANCE = 0.025
LEAST_GAIN = 0.05
"""The same people chose the challenger's checkpoint, which flatters it a little."""


def forecasts_better(challenger: Network, holder: Network, people: Iterable[Shard]) -> bool:
    """Whether its errors on these people are lower by more than chance would explain."""
    errors = np.zeros((2, 0))
    for shard in people:
        shard = shard.keep_people(np.arange(len(shard)) < MOST_JUDGES - errors.shape[1])
        errors = np.hstack([errors, [_errors(network, shard) for network in (challenger, holder)]])
        if errors.shape[1] == MOST_JUDGES:
            break
    ours, theirs = errors
    if (ours != theirs).sum() < 2 or ours.sum() > (1 - LEAST_GAIN) * theirs.sum():
        return False
    return bool(stats.ttest_rel(ours, theirs, alternative="less").pvalue < SIGNIFICANCE)


@torch.no_grad()
def _errors(network: Network, shard: Shard) -> Array:
    """Each person's CRPS for her cycles' lengths as seen from their first days, added up."""
    assert network.cycle_head is not None
    timelines, errors = encode(shard, network.vocabulary), np.zeros(len(shard))
    days = torch.arange(1.0, LONGEST_SCORED, device=network.device)[None]
    for windows in in_batches(all_windows(timelines.lengths, network.shape.context), BATCH_TOKENS):
        batch = pack(timelines, windows, network.rules)
        longest = batch.targets.length_bounds[:, 1]
        asked = (batch.inputs.clock[:, CYCLE_DAY] == 0) & (longest > 0) & (longest < NEVER)
        inputs = to_device(batch.inputs, network.device)
        hidden = network(inputs, PackedAttention(batch.sizes))
        length = network.cycle_head(hidden[asked], inputs.clock[asked]).without_pause()
        over_by = length.log_chance(torch.ones_like(days), days).exp().cpu().numpy()
        crps = ((over_by - (days.cpu().numpy() >= longest[asked, None])) ** 2).sum(1)
        np.add.at(errors, windows["person"].repeat(batch.sizes)[asked], crps)
    return errors
