"""The `paper` preset on a GPU, beside Hugging Face's GPT-2 on the same card.

Training is the real loop on simulated people, with dropout, clipping and AdamW. A window of n
tokens counts as 6 n W + 12 L d n (n + 1) / 2 floating-point operations, for W weights in the
matrices of the blocks and the output, L layers and width d. Padding and the masked half of
attention do not count. Generation is `sampler.py`'s comparison.
"""

import argparse

import numpy as np
import sampler
import torch
from gpt2 import PeerTask, clock, gpt2, simulated_tokens

from luteal.events.objective import NextEventTask
from luteal.events.presets import PRESETS
from luteal.events.train import new_network
from luteal.events.windows import window_sizes
from luteal.training.device import choose_device
from luteal.training.loop import MOST_STEPS_BETWEEN_VALIDATIONS, fit
from luteal.training.recipe import Budget

PAPER = PRESETS["paper"]
H100_TFLOPS = 989


def operations(sizes, words):
    shape = PAPER.architecture
    block = shape.width * (4 * shape.width + 2 * shape.mlp_width)
    weights, pairs = shape.layers * block + words * shape.width, (sizes * (sizes + 1) // 2).sum()
    return 6.0 * weights * sizes.sum() + 12.0 * shape.layers * shape.width * pairs


def time_training(name, network, task, words, peak):
    """Between two validations, after a first such round that compiles and captures."""
    validate, marks = getattr(task, "validation_loss", lambda network: None), []

    def timed_validation(network):
        began, loss = clock(), validate(network)
        marks.append((began, clock()))
        return loss

    task.validation_loss = timed_validation
    steps = min(MOST_STEPS_BETWEEN_VALIDATIONS, task.steps_per_epoch)
    history = fit(network, task, PAPER.recipe, Budget(steps=2 * steps))
    (_, start), (warm, resumed), (paused, end) = marks
    sizes = window_sizes(np.concatenate([*map(task.windows_of, range(steps, 2 * steps))]))
    rate = operations(sizes, words) / (paused - resumed) / 1e12
    print(
        f"{name}: {sizes.sum() / (paused - resumed):,.0f} tokens a second, {rate:.0f} TFLOP/s, "
        f"{rate / peak:.1%} of peak\n  {steps} steps took {warm - start:.1f} s at first, then "
        f"{paused - resumed:.2f} s",
        f"and {end - paused:.2f} s to validate; loss {history.validation_loss:.3f}"
        * bool(history.curve),
        flush=True,
    )


def training(vocabulary, timelines, held_out, peak):
    device, shape, words = choose_device("cuda"), PAPER.architecture, len(vocabulary)
    small, large = PAPER.batch_tokens, PAPER.most_batch_tokens
    for batch, compiles in ((large, True), (small, True), (small, False)):
        task = NextEventTask(timelines, held_out, context=shape.context, batch_tokens=batch, seed=0)
        task.compiles = compiles
        name = f"Luteal, batches of {batch:,}, {'compiled' if compiles else 'uncompiled'}"
        time_training(name, new_network(PAPER, None, vocabulary, 0).to(device), task, words, peak)
    task = PeerTask(timelines.take(np.arange(5_000)), shape.context, large, device, torch.bfloat16)
    name = f"Hugging Face, batches of {large:,}"
    time_training(name, gpt2(shape, vocabulary, device), task, words, peak)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peak", type=float, default=H100_TFLOPS, help="dense bfloat16 TFLOP/s")
    parser.add_argument("--people", type=int, default=8192, help="whose histories are continued")
    parser.add_argument("--caches", nargs="+", default=sampler.CACHES, help="the peer's")
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("there is no GPU here")
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    vocabulary, timelines, held_out = simulated_tokens(25_000)
    training(vocabulary, timelines, held_out, options.peak)
    sampler.compare(PAPER.architecture, vocabulary, timelines, options.people, options.caches)


if __name__ == "__main__":
    main()
