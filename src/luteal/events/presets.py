"""The named sizes of the event model, and how each is trained."""

from dataclasses import dataclass

from luteal.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """`network.py` explains the choices."""

    layers: int
    width: int
    heads: int
    head_size: int
    mlp_width: int
    context: int
    kv_heads: int = 1
    modern: bool = True
    cues: bool = True
    habits: bool = True
    aim: bool = True
    cycle_head: bool = True
    grammar: bool = True
    dropout: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Preset:
    name: str
    architecture: Architecture
    recipe: Recipe
    batch_tokens: int
    most_batch_tokens: int = 0
    """What a GPU may raise the batch to, for a large cohort."""
    epochs: int
    """When neither epochs nor minutes are given."""
    min_steps: int = 0
    """A small cohort gets further epochs, up to this many steps, unless it stops improving."""
    min_cycles: int = 0
    """People with fewer complete cycles are left out."""
    lifetime_flag: bool = False


_PRESETS = [
    Preset(
        name="tiny",
        architecture=Architecture(
            layers=2, width=64, heads=4, head_size=16, mlp_width=192, context=128
        ),
        recipe=Recipe(learning_rate=6e-3, matrix_rate=0.02),
        batch_tokens=4096,
        epochs=2,
        min_steps=1000,
    ),
    Preset(
        name="small",
        architecture=Architecture(
            layers=4, width=256, heads=4, head_size=32, mlp_width=768, context=1024
        ),
        recipe=Recipe(learning_rate=3e-3, matrix_rate=0.01),
        batch_tokens=4096,
        epochs=2,
        min_steps=1000,
    ),
    Preset(
        name="paper",
        architecture=Architecture(
            layers=12,
            width=768,
            heads=12,
            head_size=64,
            mlp_width=3072,
            context=1024,
            kv_heads=12,
            modern=False,
            cues=False,
            habits=False,
            aim=False,
            cycle_head=False,
            grammar=False,
            dropout=0.1,
        ),
        recipe=Recipe(learning_rate=2e-4, warmup_steps=200, average=False, patience=None),
        batch_tokens=8192,
        most_batch_tokens=32768,
        epochs=5,
        min_cycles=3,
        lifetime_flag=True,
    ),
]
PRESETS = {preset.name: preset for preset in _PRESETS}
DEFAULT_PRESET = "tiny"
