"""The fertility models by name, and the checks on their settings."""

import reprlib
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, get_type_hints

from luteal.errors import require
from luteal.ovulation.curves import check_curve

if TYPE_CHECKING:
    from luteal.ovulation.family import Settings

DEFAULT_PRESET = "default"
THESIS_PRESETS = ("lstm", "transformer", "conv-lstm", "conv-transformer")
PRESETS = (DEFAULT_PRESET, *THESIS_PRESETS)

RANGES = {
    "layers": (1, 16),
    "width": (2, 1024),
    "heads": (1, 64),
    "dropout": (0, 0.9),
    "window": (10, 160),
    "resolution": (1, 288),
    "offset": (0, 30),
    "hidden_share": (0, 1),
    "batch_size": (1, 2048),
    "learning_rate": (1e-6, 1),
    "highest_rate": (1e-6, 1),
    "patience": (1, 1000),
}


def settings_for(preset: str = DEFAULT_PRESET, **changes: Any) -> "Settings":
    """The changes come from a user, a grid or a `config.json`, so none is trusted."""
    require(preset in PRESETS, f"there is no preset {preset!r}; use {', '.join(PRESETS)}")
    usual = _usual_settings(preset)
    names = [field.name for field in fields(usual) if field.name != "preset"]
    if not usual.heads:
        names.remove("heads")
        changes = {name: value for name, value in changes.items() if (name, value) != ("heads", 0)}
    for name in changes:
        require(name in names, f"{preset} has no setting {name!r}; use {', '.join(names)}")
    types = get_type_hints(type(usual))
    settings = replace(usual, **{n: _checked(n, value, types[n]) for n, value in changes.items()})
    check_curve(settings.curve)
    return settings


def _checked(name: str, value: Any, kind: Any) -> Any:
    """The value as its setting's type."""
    given = f"{name} is {reprlib.repr(value)}"
    if kind is str or kind is bool:
        require(
            type(value) is kind, f"{given}; give {'a name' if kind is str else 'true or false'}"
        )
        return value
    if kind == tuple[str, ...]:
        names = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
        require(
            isinstance(names, list | tuple) and names and all(type(n) is str for n in names),
            f"{given}; give one or more names",
        )
        return tuple(names)
    if value is None and isinstance(None, kind):
        return None
    low, high = RANGES.get(name, (0, 1e6))
    whole = kind is not float
    require(
        type(value) in ((int,) if whole else (int, float)) and low <= value <= high,
        f"{given}; give a {'whole ' * whole}number from {low:g} to {high:g}",
    )
    return value if whole else float(value)


def _usual_settings(preset: str) -> "Settings":
    if preset == DEFAULT_PRESET:
        from luteal.ovulation.network import DaySettings

        return DaySettings()
    from luteal.ovulation.thesis.settings import THESIS_SETTINGS

    return THESIS_SETTINGS[preset]
