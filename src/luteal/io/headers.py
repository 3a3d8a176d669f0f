"""Our column names, and the headers that mean them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from luteal.cohort.readings import BASAL, CORE, DEVIATION, SKIN
from luteal.errors import LutealError

FLOW_COLUMNS = tuple(f"flow_{day}" for day in range(1, 16))
DATE_PARTS = ("year", "month", "day")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

SENSOR_OF_COLUMN = {
    "temperature": None,
    "core_temperature": CORE,
    "basal_temperature": BASAL,
    "skin_temperature": SKIN,
    "temperature_deviation": DEVIATION,
}
_TEMPERATURES = {
    "temperature": "temperature body_temperature",
    "core_temperature": "core_temperature core_body_temperature cbt",
    "basal_temperature": "basal_temperature basal_body_temperature bbt bbt_temperature "
    "morning_temperature waking_temperature oral_temperature",
    "skin_temperature": "skin_temperature wrist_temperature nightly_temperature "
    "sleeping_wrist_temperature",
    "temperature_deviation": "temperature_deviation temperature_delta "
    "temperature_diff_from_baseline skin_temperature_deviation",
}
_UNITS = [
    word + unit
    for word in ("", "deg", "degrees", "in")
    for unit in ("c", "f", "celsius", "fahrenheit")
]
_TEMPERATURE_KEYS = {
    name.replace("_", "").replace("temperature", spelling) + unit: ours
    for ours, names in _TEMPERATURES.items()
    for name in names.split()
    for spelling in ("temperature", "temp")
    for unit in ("", *_UNITS)
} | dict.fromkeys(("celsius", "fahrenheit", "degc", "degf"), "temperature")

_SET_ASIDE = ("exclude", "excluded", "discard", "discarded", "ignore", "ignored", "omit", "invalid")


def _set_aside(*subjects: str, more: tuple[str, ...] = ()) -> str:
    pairs = ((subject, word) for subject in subjects for word in _SET_ASIDE + more)
    return " ".join(f"{subject}_{word} {word}_{subject}" for subject, word in pairs)


_OTHER_NAMES = {
    "user_id": "user participant_id participant subject_id subject person_id person patient_id "
    "patient client_id new_id id",
    "date": "day dates entry_date log_date diary_date",
    "time": "timestamp sleep_end_timestamp datetime time_of_day time_taken measured_at recorded_at",
    "study_day": "day_in_study sleep_end_day_in_study day_of_study day_number day_no",
    "study_interval": "",
    "period": "flow flow_volume flow_level flow_intensity period_flow menstrual_flow bleeding "
    "menstruation menses on_period",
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
    "excluded": _set_aside("", "day", "is"),
    "bleeding_excluded": _set_aside("bleeding", "bleed", "flow", "period"),
    "ovulation": "ovulation_date ovulation_day ovulation_dates",
    "lh_test": "lh lh_result lh_test_result opk opk_result ovulation_test result test_result",
    "disturbed": _set_aside("temperature", "temp", "bbt", "reading", more=("disturbed",)),
    **dict.fromkeys(SENSOR_OF_COLUMN, ""),
    "sensor": "sensor_type",
    "device": "device_id thermometer",
    "unit": "units temperature_unit",
    **{
        name: " ".join(f"menses_score_day_{n}" for n in (day + 1, *_NUMBERS[day : day + 1]))
        for day, name in enumerate(FLOW_COLUMNS)
    },
}


def header_key(header: str) -> str:
    """A header without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", _folded(header))


def without_yes_no(key: str) -> str:
    """The key of `Excluded (Y/N)` as that of `Excluded`."""
    return key.removesuffix("yn").removesuffix("yesno")


def names_periods(header: str) -> bool:
    """Whether dates under this header are those of periods."""
    return bool(re.search("period|mens|bleed|flow|cycle|start|lmp", _folded(header))) and not (
        re.search(r"\bend|last day|ovulat|next|predict|expected", _folded(header).replace("_", " "))
    )


def temperature_column(name: str) -> str | None:
    """Which of our temperature columns a header or a category means."""
    return _TEMPERATURE_KEYS.get(header_key(name))


def unit_in(name: str) -> str:
    """`c` or `f`, as in `Temp (°F)` or `bbt_celsius`; empty if it names no unit."""
    found = re.search(
        r"(c)elsius|(f)ahrenheit|(?:(?<![a-z])|deg|degrees|temp|ature|ation|bbt)([cf])(?![a-z])",
        _folded(name),
    )
    return "".join(found.groups("")) if found else ""


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name.replace("º", "°")).casefold()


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
        for key, ours in _TEMPERATURE_KEYS.items():
            self._meanings.setdefault(key, ours)

    def match(self, headers: Sequence[str]) -> dict[str, int]:
        """The position of each of our columns. Of two headers for one, the plainer wins."""
        positions = {header_key(header): position for position, header in enumerate(headers)}
        for key, position in list(positions.items()):
            positions.setdefault(without_yes_no(key), position)
        found: dict[str, int] = {}
        for key, ours in self._meanings.items():
            if key in positions:
                found.setdefault(ours, positions[key])
        if "date" not in found:
            if "study_day" in found:
                found["date"] = found["study_day"]
            elif "time" in found:
                found["date"] = found.pop("time")
        return found
