"""Our column names, and the headers that mean them."""

import re
from collections.abc import Mapping, Sequence

from luteal.errors import LutealError

FLOW_COLUMNS = tuple(f"flow_{day}" for day in range(1, 16))
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

_OTHER_NAMES = {
    "user_id": "user participant_id participant subject_id subject person_id person patient_id "
    "patient client_id new_id id",
    "date": "day timestamp datetime time dates",
    "category": "",
    "value": "",
    "age": "age_years",
    "height": "height_cm",
    "weight": "weight_kg",
    "bmi": "",
    "birth_control": "contraception",
    "dates_known": "",
    "period_length_known": "",
    "start": "start_date cycle_start cycle_start_date period_start period_start_date "
    "period_starts period_date period_dates first_day",
    "end": "end_date period_end period_end_date last_day",
    "kind": "",
    "cycle_end": "cycle_end_date",
    "length": "cycle_length cycle_length_days length_days length_of_cycle",
    "period_length": "period_length_days period_days period_duration length_of_menses",
    "cycle_number": "cycle_no",
    "conception": "conception_cycle",
    "excluded": "",
    **{
        name: " ".join(f"menses_score_day_{n}" for n in (day + 1, *_NUMBERS[day : day + 1]))
        for day, name in enumerate(FLOW_COLUMNS)
    },
}


def header_key(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


class Headers:
    """Finds our columns among a table's headers, the user's own mapping first."""

    def __init__(self, mapping: Mapping[str, str] | None = None) -> None:
        self.mapping = dict(mapping or {})
        for ours in self.mapping.keys() - _OTHER_NAMES.keys():
            known = ", ".join(name for name in _OTHER_NAMES if name not in FLOW_COLUMNS)
            raise LutealError(
                f"--columns takes ours=theirs, and {ours!r} is not one of ours; use one of {known}"
            )
        self._meanings = {header_key(theirs): ours for ours, theirs in self.mapping.items()}
        for ours, others in _OTHER_NAMES.items():
            for name in (ours, *others.split()):
                self._meanings.setdefault(header_key(name), ours)

    def match(self, headers: Sequence[str]) -> dict[str, int]:
        """The position of each of our columns. Of two headers for one, the plainer wins."""
        positions = {header_key(header): position for position, header in enumerate(headers)}
        found: dict[str, int] = {}
        for key, ours in self._meanings.items():
            if key in positions:
                found.setdefault(ours, positions[key])
        return found
