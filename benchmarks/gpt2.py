"""What the model's benchmarks share: simulated tokens, a timed run, and Hugging Face's GPT-2."""

import time

import numpy as np
import torch
from torch.nn import functional as F

import luteal
from luteal.events.codec import encode
from luteal.events.machine import UNSCORED
from luteal.events.store import store
from luteal.events.tokens import END, PROMPT_LENGTH, RESUME
from luteal.events.vocabulary import Vocabulary
from luteal.events.windows import all_windows, window_sizes
from luteal.training.loop import fit

GROUPED_BATCHES = 50
"""Windows are sorted by length within this many batches, as in Hugging Face's Trainer."""


def simulated_tokens(people, held_out=2_000):
    """A vocabulary, people to train on, and others to be judged on."""
    shards = list(luteal.simulate(people, seed=1).shards())
    vocabulary = Vocabulary.fit(shards[:4])
    training, others = (
        store(encode(shard, vocabulary) for shard in part)
        for part in (shards, luteal.simulate(held_out, seed=2).shards())
    )
    return vocabulary, training, others


def clock():
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def timed_fit(network, task, recipe, budget):
    """The seconds and steps of a run that never stops to validate."""
    task.validation_loss = lambda network: None
    began = clock()
    history = fit(network, task, recipe, budget)
    return clock() - began, history.steps


def gpt2(shape, vocabulary, device, **changes):
    """Of the same depth, width and vocabulary."""
    from transformers import GPT2Config, GPT2LMHeadModel

    # cuDNN's attention plans afresh for each new length, which would slow the peer alone.
    torch.backends.cuda.enable_cudnn_sdp(False)
    settings = {
        "vocab_size": len(vocabulary),
        "n_positions": shape.context,
        "n_embd": shape.width,
        "n_layer": shape.layers,
        "n_head": shape.heads,
        "embd_pdrop": shape.dropout,
        "resid_pdrop": shape.dropout,
        "attn_pdrop": 0.0,
        "activation_function": "gelu_pytorch_tanh",  # GPT-2's, in one kernel
        "bos_token_id": None,
        "eos_token_id": None,
    }
    torch.manual_seed(0)
    with device:
        return GPT2LMHeadModel(GPT2Config(**settings | changes))


class PeerTask:
    """The same windows and targets as ours, grouped by length, and on the device beforehand.

    Padding is on the right, so it needs no mask and the peer keeps its fastest attention.
    """

    def __init__(self, timelines, context, batch_tokens, device, dtype):
        rng = np.random.default_rng(0)
        windows = rng.permutation(all_windows(timelines.lengths - 1, context))
        groups = max(window_sizes(windows).sum() // (GROUPED_BATCHES * batch_tokens), 1)
        self.windows = []
        for group in np.array_split(windows, groups):
            group = group[np.argsort(-window_sizes(group))]
            while len(group):
                batch, group = np.split(group, [max(batch_tokens // window_sizes(group[0]), 1)])
                self.windows.append(batch)
        rng.shuffle(self.windows)
        self.batches = [
            torch.from_numpy(rows_of(timelines, batch)).to(device) for batch in self.windows
        ]
        self.steps_per_epoch, self.batch_tokens = len(self.batches), batch_tokens
        self.precision = torch.autocast(device.type, dtype, enabled=dtype != torch.float32)

    def windows_of(self, step):
        return self.windows[step % self.steps_per_epoch]

    def backward(self, peer, step):
        tokens, targets = self.batches[step % self.steps_per_epoch].long()
        with self.precision:
            logits = peer(tokens).logits.flatten(0, 1)
            loss = F.cross_entropy(
                logits, targets.flatten(), ignore_index=UNSCORED, reduction="sum"
            )
        (loss / self.batch_tokens).backward()


def rows_of(timelines, windows):
    """Tokens and targets, padded: [2, windows, longest]."""
    person, start, scored, stop = (windows[name][:, None] for name in windows.dtype.names)
    place = np.arange(window_sizes(windows).max())
    index = np.where(place < PROMPT_LENGTH, place, start + place - PROMPT_LENGTH)
    at = timelines.offsets[person] + np.minimum(index, stop - 1)
    tokens = np.where(index < stop, timelines.steps["token"][at], END).astype(np.int16)
    tokens[windows["start"] > PROMPT_LENGTH, 0] = RESUME
    counts = (scored <= index) & (index < stop) & ~timelines.steps["excluded"][at + 1]
    targets = timelines.steps["token"][at + 1].astype(np.int16)
    return np.stack([tokens, np.where(counts, targets, UNSCORED)])
