"""What the network makes of each timeline as a whole, in one pass."""

import numpy as np
import torch
from torch import Tensor

from luteal.cohort import ragged
from luteal.cohort.schema import Array
from luteal.events import uncompiled
from luteal.events.attention import PackedAttention
from luteal.events.machine import Inputs
from luteal.events.network import Network
from luteal.events.tokens import Timelines
from luteal.events.windows import in_batches, last_windows, pack, window_sizes
from luteal.training.device import precision, to_device

BATCH_TOKENS = 4096


@torch.no_grad()
def read_out(network: Network, timelines: Timelines) -> tuple[Tensor, Inputs]:
    """The hidden state at each timeline's last step, and the inputs there.

    A timeline that the next one merely extends is read in that one's pass, so a history asked
    about day after day is read once.
    """
    windows = last_windows(timelines.lengths, network.shape.context)
    is_read = ~_extended_by_next(timelines, windows)
    host = np.flatnonzero(is_read)[np.cumsum(is_read) - is_read]
    compiled = not uncompiled.is_quicker(len(timelines.steps), window_sizes(windows[is_read]).sum())
    hidden = [torch.zeros(0, network.shape.width, device=network.device)]
    seen = [to_device(Inputs.empty(0, network.rules), network.device)]
    for some in in_batches(windows[is_read], BATCH_TOKENS):
        batch = pack(timelines, some, network.rules, compiled=compiled)
        inputs = to_device(batch.inputs, network.device)
        guests = slice(*np.searchsorted(host, some["person"][[0, -1]] + [0, 1]))
        begin = ragged.offsets_of(window_sizes(some))[np.searchsorted(some["person"], host[guests])]
        last = torch.from_numpy(begin + window_sizes(windows[guests]) - 1).to(network.device)
        with precision(network, portable=True):
            hidden.append(network(inputs, PackedAttention(batch.sizes))[last].float())
        seen.append(Inputs(*(column[last] for column in inputs)))
    return torch.cat(hidden), Inputs(*map(torch.cat, zip(*seen, strict=True)))


def _extended_by_next(timelines: Timelines, windows: Array) -> Array:
    """Which timelines are a beginning of the next one, and end in the same window."""
    extended = np.zeros(len(timelines), bool)
    might = (np.diff(timelines.lengths) >= 0) & (np.diff(windows["start"]) == 0)
    for person in np.flatnonzero(might).tolist():
        extended[person] = timelines[person + 1].tobytes().startswith(timelines[person].tobytes())
    return extended
