"""How much of the benchmark to run."""

from dataclasses import dataclass
from typing import NamedTuple


class Setting(NamedTuple):
    """The paper's main tables by default."""

    labels: int = 1_000
    history: int = 2
    """Complete cycles known."""
    horizon: int = 1
    """1 is the cycle that is just beginning."""


PAPER = Setting()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The main setting, and sweeps that each change one thing about it."""

    main: Setting = PAPER
    sizes: tuple[int, ...] = ()
    histories: tuple[int, ...] = ()
    horizons: tuple[int, ...] = ()
    repeats: int = 3
    """Samples of labelled people in each setting."""
    rollouts: int = 64
    most_people: int | None = 5_000
    thorough: bool = False
    """Otherwise fine-tuning runs once, and neither it nor new rollouts join the sweeps."""

    def settings(self) -> list[Setting]:
        swept = [
            *(self.main._replace(labels=size) for size in self.sizes),
            *(self.main._replace(history=history) for history in self.histories),
            *(self.main._replace(horizon=horizon) for horizon in self.horizons),
        ]
        return list(dict.fromkeys([self.main, *swept]))


QUICK = Plan(sizes=(100, 300), histories=(1, 4), horizons=(2, 3))
QUICK_SMALL = Plan(horizons=(2, 3))
"""Cross-validation fits everything five times over."""
FULL = Plan(
    sizes=(100, 300, 3_000, 10_000, 30_000, 100_000),
    histories=(1, 3, 4, 6, 8),
    horizons=(2, 3),
    repeats=5,
    rollouts=200,
    most_people=125_000,
    thorough=True,
)
