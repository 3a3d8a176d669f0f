"""A decoder-only transformer over packed tokens.

Positions of many people lie in one flat [tokens, width] matrix. The caller brings the attention,
which alone knows whose they are: packed for training, cached for sampling.

With every choice off this is GPT-2. The choices:
- `kv_heads=1`: one key and value head, so a sampler reads a fraction of the memory;
- `modern`: rotary positions, ReLU, no biases in the blocks, and an untied output layer;
- `cues`: each position is told her cycle day and running statistics, not left to add up gaps;
- `habits`: how often she has logged each item goes in, and moves that item's logit directly;
- `aim`: a gap is also scored by where it lands, relative to the day her period is due;
- `cycle_head`: a distribution over this cycle's length, which also shapes the gap after CE;
- `grammar`: impossible tokens are masked in training as they are in sampling.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from luteal.events.attention import Attention, PackedAttention
from luteal.events.cycle_head import CycleHead
from luteal.events.habits import Habits
from luteal.events.machine import CUE_SIZES, CYCLE_DAY, NEVER, STATISTICS, TYPICAL, Inputs, Rules
from luteal.events.presets import Architecture
from luteal.events.tokens import CE, FIRST_GAP, FIRST_PROMPT, GAP_DAYS
from luteal.events.vocabulary import Vocabulary

GAP_RANGES = np.stack([GAP_DAYS, np.append(GAP_DAYS[1:] - 1, NEVER)]).astype(np.float32)
INITIAL_SCALE = 0.02
TOKEN_SCALE = 0.3
AIM_EARLY, AIM_LATE = 20, 35  # days either side of when her period is due


class Block(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        width, bias = shape.width, not shape.modern
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, (shape.heads + 2 * shape.kv_heads) * shape.head_size, bias)
        self.attention_out = nn.Linear(shape.heads * shape.head_size, width, bias)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp_in = nn.Linear(width, shape.mlp_width, bias)
        self.activation = nn.ReLU(inplace=True) if shape.modern else nn.GELU("tanh")
        self.mlp_out = nn.Linear(shape.mlp_width, width, bias)
        self.dropout = nn.Dropout(shape.dropout)

    def project(self, x: Tensor, turns: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        heads, kv_heads = self.shape.heads, self.shape.kv_heads
        qkv = self.qkv(self.attention_norm(x)).view(len(x), -1, self.shape.head_size)
        if turns is None:  # in one split, whose backward pass compiles to nothing
            return qkv.split([heads, kv_heads, kv_heads], 1)
        qk, values = qkv.split([heads + kv_heads, kv_heads], 1)
        qk = _rotated(qk.float().unflatten(-1, (-1, 2)), turns).flatten(2).type_as(values)
        queries, keys = qk.split([heads, kv_heads], 1)
        return queries, keys, values

    def forward(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.dropout(self.attention_out(attended))
        return x + self.dropout(self.mlp_out(self.activation(self.mlp_in(self.mlp_norm(x)))))


class Network(nn.Module):
    turns: Tensor | None
    gap_ranges: Tensor

    def __init__(self, shape: Architecture, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.shape, self.vocabulary, self.rules = shape, vocabulary, Rules.of(vocabulary)
        width = shape.width
        self.tokens = nn.Embedding(len(vocabulary), width)
        self.positions = None if shape.modern else nn.Embedding(shape.context, width)
        self.register_buffer("turns", _rotations(shape) if shape.modern else None, persistent=False)
        self.register_buffer("gap_ranges", torch.tensor(GAP_RANGES), persistent=False)
        self.cues = nn.EmbeddingBag(sum(CUE_SIZES), width, mode="sum") if shape.cues else None
        self.statistics = nn.Linear(STATISTICS, width, bias=False) if shape.cues else None
        self.habits = Habits(width, self.rules) if shape.habits else None
        self.dropout = nn.Dropout(shape.dropout)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, len(vocabulary)) if shape.modern else None
        self.aim = nn.Linear(width, AIM_EARLY + 1 + AIM_LATE) if shape.aim else None
        self.cycle_head = CycleHead(width) if shape.cycle_head else None
        self._initialise()

    @property
    def device(self) -> torch.device:
        return self.tokens.weight.device

    def forward(self, inputs: Inputs, attention: Attention) -> Tensor:
        """The last hidden state of every position."""
        x, _ = self._run(inputs, attention, self.shape.layers)
        return self.norm(x)

    def keys_and_values(self, inputs: Inputs, sizes: list[int]) -> list[tuple[Tensor, Tensor]]:
        """What a cache must hold of these windows. Most of the last layer is not needed for it."""
        kept, packed = [], PackedAttention(sizes)

        def keeping(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            kept.append((keys, values))
            return packed(layer, queries, keys, values)

        x, turns = self._run(inputs, keeping, self.shape.layers - 1)
        return [*kept, self._block(-1).project(x, turns)[1:]]

    def logits(self, hidden: Tensor, inputs: Inputs, most_closing: int | None = None) -> Tensor:
        """Scores for the next token, before any mask.

        With `most_closing`, a bound on how many of the tokens are CE, no shape depends on them.
        """
        logits = (self.head(hidden) if self.head else F.linear(hidden, self.tokens.weight)).float()
        if not (self.habits or self.aim or self.cycle_head):
            return logits
        markers, gaps, words, items = logits.tensor_split(
            [FIRST_GAP, FIRST_PROMPT, self.vocabulary.first_item], 1
        )
        if self.habits:
            items = items + self.habits(hidden, inputs)
        if self.aim:
            due = (inputs.clock[:, TYPICAL] - inputs.clock[:, CYCLE_DAY]).round()
            late = (self.gap_ranges[0] - due[:, None]).long()
            gaps = gaps + self.aim(hidden).gather(1, late.clamp(-AIM_EARLY, AIM_LATE) + AIM_EARLY)
        closes = inputs.tokens == CE
        if self.cycle_head and len(rows := rows_where(closes, most_closing)):
            clock = inputs.clock[rows]
            shortest, longest = clock[:, CYCLE_DAY, None] + self.gap_ranges[:, None]
            length = self.cycle_head(hidden.index_select(0, rows), clock).as_logged()
            gaps = gaps.index_add(
                0, rows, length.log_chance(shortest, longest) * closes[rows, None]
            )
        return torch.cat([markers, gaps, words, items], 1)

    def _run(
        self, inputs: Inputs, attention: Attention, layers: int
    ) -> tuple[Tensor, Tensor | None]:
        x = self.tokens(inputs.tokens)
        if self.positions:
            x = x + self.positions(inputs.positions)
        if self.cues and self.statistics:
            x = x + self.cues(inputs.cues) + self.statistics(inputs.statistics)
        if self.habits:
            x = x + self.habits.embed(inputs)
        x = self.dropout(x)
        if x.is_cuda and torch.compiler.is_compiling():
            x = x.bfloat16()  # fused norms read it as it is, in half the bytes
        turns = None if self.turns is None else self.turns[inputs.positions]
        for layer in range(layers):
            block = self._block(layer)
            x = block(x, attention(layer, *block.project(x, turns)))
        return x, turns

    def _block(self, layer: int) -> Block:
        block = self.blocks[layer]
        assert isinstance(block, Block)
        return block

    def _initialise(self) -> None:
        """GPT-2's rule; but what corrects a sound starting point starts at zero."""
        for name, parameter in self.named_parameters():
            if "norm" in name or name.startswith("habits"):
                continue
            if name.endswith("bias") or name.startswith(("cycle_head", "aim", "head")):
                nn.init.zeros_(parameter)
            else:
                depth = 2 * self.shape.layers if "_out" in name else 1
                nn.init.normal_(parameter, std=INITIAL_SCALE / depth**0.5)
        if self.shape.modern:
            nn.init.normal_(self.tokens.weight, std=TOKEN_SCALE)


def rows_where(mask: Tensor, most: int | None) -> Tensor:
    """The rows that are true; or exactly `most` rows, among which are all those."""
    if most is None:
        return torch.nonzero(mask)[:, 0]
    if most >= len(mask):
        return torch.arange(len(mask), device=mask.device)
    return mask.float().topk(most, sorted=False).indices


def _rotations(shape: Architecture) -> Tensor:
    speeds = 1000.0 ** -torch.linspace(0, 1, shape.head_size // 2)
    angles = torch.outer(torch.arange(float(shape.context)), speeds)[:, None]
    return torch.stack([angles.cos(), angles.sin()], -1)


def _rotated(pairs: Tensor, turns: Tensor) -> Tensor:
    if torch.compiler.is_compiling():  # compilers and ONNX have no complex numbers
        (x, y), (cos, sin) = pairs.unbind(-1), turns.unbind(-1)
        return torch.stack([x * cos - y * sin, x * sin + y * cos], -1)
    return torch.view_as_real(torch.view_as_complex(pairs) * torch.view_as_complex(turns))
