"""Real people against synthetic ones, with an interval and a floor for any figure.

Every figure is a function of sums over people. A draw of people is then a column of weights, and
one matrix product gives the sums for the cohorts as they are, the bootstrap and the floor.

The floor is what two real cohorts of these two sizes would show. Halves of one cohort are too
small for that, so both are drawn from the real people with replacement, at the full sizes.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from luteal.auditing.fidelity.disclosure import SMALLEST_CELL, Json, is_tiny
from luteal.auditing.fidelity.summaries import Summaries
from luteal.auditing.fidelity.topics import Topics
from luteal.cohort.schema import Array
from luteal.stats.bootstrap import DRAWS, LEVEL, percentile_range, resamples

OBSERVED, BOOTSTRAP, FLOOR = 0, slice(1, DRAWS + 1), slice(DRAWS + 1, None)
"""Where each kind of draw lies on the first axis of a sum."""


@dataclass(frozen=True)
class Contrast:
    people: Summaries
    """The real people, then the synthetic ones."""
    topics: Topics
    age_strata: Mapping[str, tuple[float, float]]
    is_real: Array
    included: Array
    weights: Array
    """People by (sides x draws)."""
    seed: int

    @classmethod
    def of(
        cls,
        real: Summaries,
        synthetic: Summaries,
        topics: Topics,
        age_strata: Mapping[str, tuple[float, float]],
        *,
        paired: bool,
        seed: int,
    ) -> "Contrast":
        """If `paired`, row i of both is the same person."""
        people = Summaries.stack([real, synthetic])
        is_real = np.arange(len(people)) < len(real)
        draws = _paired_draws if paired else _independent_draws
        weights = np.empty((2, 2 * DRAWS + 1, len(people)), dtype=np.uint16)
        for draw, sides in enumerate(draws(len(real), len(synthetic), np.random.default_rng(seed))):
            weights[:, draw] = [np.bincount(rows, minlength=len(people)) for rows in sides]
        by_person = weights.reshape(-1, len(people)).T.astype(np.float32, order="C")
        return cls(people, topics, age_strata, is_real, np.ones_like(is_real), by_person, seed)

    def column(self, name: str) -> Array:
        return self.people.table[name].to_numpy()

    def within(self, group: Array) -> "Contrast":
        return replace(self, included=self.included & group)

    def count(self, group: Array | bool = True) -> dict[str, int]:
        marked = self.included & group
        real = int(marked[self.is_real].sum())
        return {"real": real, "synthetic": int(marked.sum()) - real}

    def has_enough(self, group: Array | bool = True) -> bool:
        return min(self.count(group).values()) >= SMALLEST_CELL

    def sums(self, values: Any) -> tuple[Array, Array]:
        """From people by columns, each side's draws by columns."""
        rows = sparse.diags_array(self.included.astype(np.float32)) @ sparse.csr_array(
            values, dtype=np.float32
        )
        real, synthetic = np.split((rows.T @ self.weights).T.astype(float), 2)
        return real, synthetic

    def figure(self, statistic: Callable[..., Array], *values: Array) -> Json | None:
        """`statistic(people, sum_1, sum_2, ...)` on each side, over those with all the values."""
        known = ~np.isnan(sum(values))
        if not self.has_enough(known):
            return None
        sides = self.within(known).sums(np.nan_to_num(np.column_stack([known, *values])))
        return difference(*(statistic(*side.T) for side in sides))

    def mean(self, values: Array) -> Json | None:
        return self.figure(lambda people, total: total / people, values)

    def share(self, flags: Array) -> Json | None:
        """The mean of zeros and ones, unless only a few real people have one of the two."""
        tiny = any(is_tiny(self.count(flags == answer)["real"]) for answer in (0, 1))
        return None if tiny else self.mean(flags)

    def strata(self, groups: Mapping[str, Array]) -> dict[str, "Contrast"]:
        """The groups that may be shown. Nor may the rest be few: a subtraction would show them."""
        real = {name: self.count(group)["real"] for name, group in groups.items()}
        shown = [name for name, group in groups.items() if self.has_enough(group)]
        if shown and is_tiny(self.count()["real"] - sum(real[name] for name in shown)):
            shown.remove(min(shown, key=real.__getitem__))
        return {name: self.within(groups[name]) for name in shown}


def difference(real: Array, synthetic: Array) -> Json:
    """A figure from its value in every draw. The distance is synthetic minus real."""
    gap = synthetic - real
    sides = {"real": real[OBSERVED], "synthetic": synthetic[OBSERVED]}
    return sides | _against_floor(gap[OBSERVED], gap[BOOTSTRAP], np.abs(gap[FLOOR]))


def divergence(values: Array, scale: Callable[[Any], Any] = np.asarray) -> Json:
    """A figure that cannot be negative, from its value in every draw.

    Resampling adds noise, and noise only raises such a figure, so the bootstrap draws are moved
    back to centre on it. `scale`, such as a square root, applies after that.
    """
    draws = values[BOOTSTRAP] - _finite_mean(values[BOOTSTRAP]) + values[OBSERVED]
    return _against_floor(scale(values[OBSERVED]), scale(draws.clip(min=0)), scale(values[FLOOR]))


def _against_floor(value: float, bootstrap: Array, floors: Array) -> Json:
    low, high = percentile_range(bootstrap)
    floor, floor_95 = _finite_mean(floors), percentile_range(floors, 2 * LEVEL - 1)[1]
    return {
        "distance": {"value": value, "low": low, "high": high},
        "floor": floor,
        "floor_95": floor_95,
        "ratio_to_floor": abs(value) / floor if floor else None,
        "beyond_floor": abs(value) > floor_95 + 1e-9,
    }


def _finite_mean(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return finite.mean() if len(finite) else np.nan


def _independent_draws(
    real: int, synthetic: int, rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    yield np.arange(real), real + np.arange(synthetic)
    for rows in zip(resamples(real, DRAWS, rng), resamples(synthetic, DRAWS, rng), strict=True):
        yield rows[0], real + rows[1]
    for _ in range(DRAWS):
        yield rng.integers(real, size=real), rng.integers(real, size=synthetic)


def _paired_draws(people: int, _: int, rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    everyone = np.arange(people)
    for rows in (everyone, *resamples(people, DRAWS, rng)):
        yield rows, people + rows
    # Nobody has two real futures. If the generated one were as good, they could change places.
    for _ in range(DRAWS):
        swapped = rng.integers(2, size=people)
        yield everyone + people * swapped, everyone + people * (1 - swapped)
