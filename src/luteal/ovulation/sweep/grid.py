"""What a sweep varies, read from TOML and checked before anything trains."""

import itertools
import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from luteal.arguments import check
from luteal.errors import LutealError, require
from luteal.output import Location
from luteal.ovulation.presets import settings_for

BUILT_IN = ("quick", "thesis")
MOST_RUNS, MOST_BYTES = 10_000, 1 << 20

Changes = dict[str, Any]


@dataclass(frozen=True)
class Stage:
    name: str
    presets: list[str]
    vary: dict[str, list[Any]]

    def combinations(self) -> list[Changes]:
        rows = itertools.product(*self.vary.values())
        return [dict(zip(self.vary, values, strict=True)) for values in rows]


@dataclass(frozen=True)
class Grid:
    presets: dict[str, Changes]
    """The settings with which each enters its first stage."""
    stages: list[Stage]
    minutes: float | None
    epochs: int | None
    """These two limit each run."""

    @property
    def runs(self) -> int:
        return sum(len(s.presets) * math.prod(map(len, s.vary.values())) for s in self.stages)


def read_grid(grid: Location) -> Grid:
    """A built-in grid by its name, or a file."""
    path = Path(__file__).with_name(f"{grid}.toml") if grid in BUILT_IN else Path(grid)
    require(path.is_file(), f"there is no grid {grid}; give {', '.join(BUILT_IN)} or a TOML file")
    require(path.stat().st_size <= MOST_BYTES, f"{grid} is too large for a grid; check the path")
    try:
        return _parse(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise LutealError(f"{grid} is not TOML ({error}); mend it") from error
    except LutealError as error:
        raise LutealError(f"{grid}: {error}") from error


def _parse(table: dict[str, Any]) -> Grid:
    _check_keys(table, "a grid", ("presets", "stages", "minutes", "epochs"))
    presets, stages = table.get("presets"), table.get("stages")
    for limit in filter(table.__contains__, ("minutes", "epochs")):
        check(limit, table[limit])
    require(
        isinstance(presets, dict) and _is_list_of(list(presets.values()), dict),
        "it names no presets; add a [presets] table with a line such as lstm = {}",
    )
    require(_is_list_of(stages, dict), "it has no stages; add [[stages]] with a name and vary")
    grid = Grid(
        table["presets"],
        [_stage(stage, list(table["presets"])) for stage in table["stages"]],
        table.get("minutes"),
        table.get("epochs"),
    )
    require(grid.runs <= MOST_RUNS, f"it has {grid.runs:,} runs; give at most {MOST_RUNS:,}")
    for preset, changes in grid.presets.items():
        stages = [stage for stage in grid.stages if preset in stage.presets]
        require(stages, f"no stage has the preset {preset!r}; add it to one, or remove it")
        for stage in stages:
            for combination in stage.combinations():
                require("preset" not in changes | combination, "list presets under [presets]")
                settings_for(preset, **changes | combination)
            changes = changes | combination
    return grid


def _stage(table: dict[str, Any], declared: list[str]) -> Stage:
    _check_keys(table, "a stage", ("name", "presets", "vary"))
    name, presets, vary = table.get("name"), table.get("presets", declared), table.get("vary")
    require(isinstance(name, str), 'a stage has no name; add one, such as name = "window"')
    require(
        _is_list_of(presets, str) and set(presets) <= set(declared),
        f"the presets of stage {name!r} are not a list of those under [presets]; mend it",
    )
    require(
        isinstance(vary, dict) and _is_list_of(list(vary.values()), list) and all(vary.values()),
        f"stage {name!r} varies nothing; add lists, such as vary = {{ width = [16, 32] }}",
    )
    return Stage(table["name"], list(dict.fromkeys(presets)), table["vary"])


def _check_keys(table: dict[str, Any], what: str, allowed: tuple[str, ...]) -> None:
    for key in table:
        require(key in allowed, f"{what} has no key {key!r}; use {', '.join(allowed)}")


def _is_list_of(value: Any, kind: type) -> bool:
    """And not an empty one."""
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)
