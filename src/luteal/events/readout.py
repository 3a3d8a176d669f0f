"""What the network makes of each timeline as a whole, in one pass."""

import numpy as np
import torch
from torch import Tensor

from luteal.events.machine import Inputs
from luteal.events.network import Network, PackedAttention
from luteal.events.tokens import Timelines
from luteal.events.windows import in_batches, last_windows, pack
from luteal.training.device import precision, to_device

BATCH_TOKENS = 4096


@torch.no_grad()
def read_out(network: Network, timelines: Timelines) -> tuple[Tensor, Inputs]:
    """The hidden state at each timeline's last step, and the inputs there."""
    hidden = [torch.zeros(0, network.shape.width, device=network.device)]
    seen = [to_device(Inputs.empty(0, network.rules), network.device)]
    for windows in in_batches(last_windows(timelines.lengths, network.shape.context), BATCH_TOKENS):
        batch = pack(timelines, windows, network.rules)
        inputs = to_device(batch.inputs, network.device)
        last = torch.from_numpy(np.cumsum(batch.sizes) - 1).to(network.device)
        with precision(network.device):
            hidden.append(network(inputs, PackedAttention(batch.sizes))[last].float())
        seen.append(Inputs(*(column[last] for column in inputs)))
    return torch.cat(hidden), Inputs(*map(torch.cat, zip(*seen, strict=True)))
