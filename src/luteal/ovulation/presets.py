"""The fertility models by name."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from luteal.errors import require
from luteal.ovulation.curves import check_curve

if TYPE_CHECKING:
    from luteal.ovulation.family import Settings

DEFAULT_PRESET = "default"
THESIS_PRESETS = ("lstm", "transformer", "conv-lstm", "conv-transformer")
PRESETS = (DEFAULT_PRESET, *THESIS_PRESETS)


def settings_for(preset: str = DEFAULT_PRESET, **changes: Any) -> "Settings":
    require(preset in PRESETS, f"there is no preset {preset!r}; use {', '.join(PRESETS)}")
    from dataclasses import replace

    from luteal.ovulation.network import DaySettings

    settings: Settings = DaySettings()
    names = [field.name for field in fields(settings)]
    for name in changes:
        require(name in names, f"{preset} has no setting {name!r}; use {', '.join(names[1:])}")
    settings = replace(settings, **changes)
    check_curve(settings.curve)
    return settings
