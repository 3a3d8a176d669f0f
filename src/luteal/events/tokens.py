"""The tokens that every vocabulary shares, and sequences of them.

A history reads:

    START age bmi birth_control year ever_birth_control
    [PCS events (gap events)* PCE gap]  CS events (gap events)* CE gap  CS ...  END
"""

from dataclasses import dataclass

import numpy as np

from luteal.cohort import ragged
from luteal.cohort.schema import Array

MARKERS = ("START", "RESUME", "END", "PCS", "PCE", "CS", "CE")
START, RESUME, END, PCS, PCE, CS, CE = range(len(MARKERS))
"""RESUME stands in for START in a window that begins mid-history."""

PROMPT_SLOTS = ("age", "bmi", "birth_control", "year", "ever_birth_control")
PROMPT_LENGTH = 1 + len(PROMPT_SLOTS)

LONGEST_EXACT_GAP = 60
_GAPS = {
    **{f"D{days}": days for days in range(1, LONGEST_EXACT_GAP + 1)},
    **{f"W{weeks}": max(61, 7 * weeks) for weeks in range(8, 18)},
    **{f"M{months}": max(121, 30 * months) for months in range(4, 61)},
}
GAP_NAMES = tuple(_GAPS)
GAP_DAYS = np.array(list(_GAPS.values()))
"""The shortest gap that each token stands for."""
GAP_SPANS = np.diff(GAP_DAYS, append=GAP_DAYS[-1] + 30)
"""How many lengths of gap share each token."""
FIRST_GAP = len(MARKERS)
FIRST_PROMPT = FIRST_GAP + len(GAP_NAMES)

STEP = np.dtype([("token", np.uint16), ("days", np.uint16), ("excluded", np.bool_)])
"""A token, the true days that pass with it, and whether its cycle is excluded."""


def gap_token(days: Array) -> Array:
    return FIRST_GAP + np.searchsorted(GAP_DAYS, days, side="right") - 1


@dataclass(frozen=True)
class Timelines:
    """Many people's steps end to end: person i's run from `offsets[i]` to `offsets[i + 1]`."""

    steps: Array
    offsets: Array

    @classmethod
    def from_tokens(cls, rows: Array) -> "Timelines":
        """Timelines of equal length. A gap is taken to be the shortest that its token allows."""
        steps = np.zeros(rows.size, STEP)
        steps["token"] = rows.ravel()
        is_gap = (steps["token"] >= FIRST_GAP) & (steps["token"] < FIRST_PROMPT)
        steps["days"][is_gap] = GAP_DAYS[steps["token"][is_gap] - FIRST_GAP]
        return cls(steps, np.arange(len(rows) + 1) * rows.shape[1])

    @classmethod
    def join(cls, timelines: list[Array]) -> "Timelines":
        lengths = np.array([len(steps) for steps in timelines], dtype=np.int64)
        # Joined as bytes: NumPy would compare the fields of every pair.
        steps = np.frombuffer(bytearray().join(map(np.ndarray.tobytes, timelines)), STEP)
        return cls(steps, ragged.offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, person: int) -> Array:
        return self.steps[self.offsets[person] : self.offsets[person + 1]]

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def days(self) -> Array:
        """From each one's first entry to its last step."""
        return np.add.reduceat(self.steps["days"], self.offsets[:-1], dtype=np.int64)

    def take(self, people: Array, lengths: Array | None = None) -> "Timelines":
        """These people's timelines, or the first `lengths` steps of each."""
        lengths = self.lengths[people] if lengths is None else lengths
        row, place = ragged.expand(lengths)
        return Timelines(self.steps[self.offsets[people][row] + place], ragged.offsets_of(lengths))

    def without_end(self) -> "Timelines":
        """Whole histories as prompts."""
        return self.take(np.arange(len(self)), self.lengths - 1)

    def count(self, token: int) -> Array:
        """How often each timeline holds `token`."""
        return np.diff(np.searchsorted(np.flatnonzero(self.steps["token"] == token), self.offsets))

    def token_counts(self, size: int, start: Array | int = 0) -> Array:
        """[people, size]: how often each has each token, from her step `start` on."""
        person = np.repeat(np.arange(len(self)), self.lengths)
        counted = np.arange(len(person)) >= (self.offsets[:-1] + start)[person]
        cells = (person * size + self.steps["token"])[counted]
        return np.bincount(cells, minlength=len(self) * size).reshape(-1, size).astype(np.float32)

    def find(self, token: int, occurrence: int) -> Array:
        """Where in each timeline `token` stands for the `occurrence`-th time (from 0), or -1."""
        places = np.flatnonzero(self.steps["token"] == token)
        wanted = np.searchsorted(places, self.offsets[:-1]) + occurrence
        place = np.append(places, len(self.steps))[np.minimum(wanted, len(places))]
        return np.where(place < self.offsets[1:], place - self.offsets[:-1], -1)
