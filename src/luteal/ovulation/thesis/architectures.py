"""From a window's steps to one vector: an LSTM or a Transformer, and convolutions before either."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from luteal.ovulation.thesis.settings import POOLING, WindowSettings

KERNEL = 3


class Recurrent(nn.Module):
    """The last step's hidden state. It knows padding by the mask among its inputs."""

    def __init__(self, inputs: int, settings: WindowSettings) -> None:
        super().__init__()
        dropout = settings.dropout if settings.layers > 1 else 0
        self.lstm = nn.LSTM(
            inputs, settings.width, settings.layers, batch_first=True, dropout=dropout
        )

    def forward(self, steps: Tensor, real: Tensor) -> Tensor:
        _, (hidden, _) = self.lstm(steps)
        return hidden[-1]


class Attentive(nn.Module):
    """An encoder with sinusoidal positions, averaged over the steps that are not padding."""

    positions: Tensor

    def __init__(self, inputs: int, settings: WindowSettings) -> None:
        super().__init__()
        width = settings.width
        self.project = nn.Linear(inputs, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.encoders = nn.ModuleList(_Encoder(settings) for _ in range(settings.layers))
        column = torch.arange(width)
        angle = torch.arange(settings.steps).flip(0)[:, None] / 10_000 ** (column // 2 * 2 / width)
        positions = torch.where(column % 2 == 0, angle.sin(), angle.cos())
        self.register_buffer("positions", positions, persistent=False)

    def forward(self, steps: Tensor, real: Tensor) -> Tensor:
        real = functional.pad(real[:, :-1], (0, 1), value=True)  # a window may be all padding
        tokens = self.dropout(self.project(steps) + self.positions)
        for encoder in self.encoders:
            tokens = encoder(tokens, real)
        return (tokens * real[..., None]).sum(1) / real.sum(1, keepdim=True)


class _Encoder(nn.Module):
    """The original layer. PyTorch's also drops attention weights, which rules out fused kernels."""

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.query_key_value, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(inplace=True), nn.Linear(4 * width, width)
        )
        self.after_attention, self.after_feed = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, tokens: Tensor, real: Tensor) -> Tensor:
        parts = self.query_key_value(tokens).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)  # each [window, head, step, -1]
        attended = functional.scaled_dot_product_attention(query, key, value, real[:, None, None])
        mixed = self.mix(attended.transpose(1, 2).flatten(2))
        tokens = self.after_attention(tokens + self.dropout(mixed))
        return self.after_feed(tokens + self.dropout(self.feed(tokens)))


class Downsampler(nn.Module):
    """Two stages of convolution and average pooling, which leave the number of features alone."""

    def __init__(self, features: int) -> None:
        super().__init__()
        unchanged = torch.zeros(features, features, KERNEL)
        unchanged[..., -1] = torch.eye(features)
        # It starts as plain resampling, and learns what to keep from there.
        self.kernels = nn.ParameterList(unchanged.clone() for _ in POOLING)
        self.biases = nn.ParameterList(torch.zeros(features) for _ in POOLING)

    def forward(self, steps: Tensor) -> Tensor:
        for kernel, bias, size in zip(self.kernels, self.biases, POOLING, strict=True):
            # Pooling the kernel instead of its output gives the same answer for less work.
            pooled = functional.avg_pool1d(functional.pad(kernel, (size - 1, size - 1)), size, 1)
            padded = functional.pad(steps, (0, 0, KERNEL - 1, 0))
            spans = padded.unfold(1, pooled.shape[-1], size).transpose(2, 3).flatten(2)
            steps = functional.linear(spans, pooled.transpose(1, 2).flatten(1), bias)
        return steps
