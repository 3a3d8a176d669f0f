"""One date as people write it."""

import datetime
import re
import unicodedata
from functools import lru_cache

from luteal.cohort.schema import OPEN_END, to_day
from luteal.io.limits import FIRST_YEAR, LAST_YEAR
from luteal.io.table import MISSING

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
_MONTHS = {
    name[:letters]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), 1)
    for letters in (3, 4, 5, None)
    if name[:letters] != "jui"
}
# Spelled without \d or flags, with which pandas leaves Arrow's regex engine for a slower one.
TIME = (
    "(,? +(at )?|[Tt])([0-9]{1,2}:[0-9]{2}(:[0-9]{2})?|[0-9]{6})([.,][0-9]+)?"
    "[ \xa0\u202f]?([AaPp][.]?[Mm][.]?)? ?([Zz]|[A-Za-z]{3,4})? ?([+-][0-9]{2}:?([0-9]{2})?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_PARTS = re.compile(r"(\w+)[-/., ]+(\w+)[-/., ]+(\w+)\.?|(\d{4})(\d\d)(\d\d)", re.ASCII)
_RUN_TOGETHER = re.compile("^([0-9]{1,4})([a-z]{3,10})([0-9]{2}|[0-9]{4})$")
NO_DATE = OPEN_END + 1
_SERIAL_ZERO = -25_569
_SERIALS = range(32_874, 73_051)
"""1990 to 2099. Smaller numbers may as well count days since 1960 or 1970."""
FRACTION = "^([0-9]{5})([.,][0-9]+)$"


def looks_like_date(cell: str) -> bool:
    word = re.sub(FRACTION, r"\1", re.sub(TIME, "", cell.strip()))
    return min(day_of(word, "dmy"), day_of(word, "mdy")) < OPEN_END


@lru_cache(maxsize=1 << 16)
def day_of(word: str, order: str | None) -> int:
    """Days since 1970; `OPEN_END` for a missing date and `NO_DATE` for anything else."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word.casefold()))
    text = " ".join(re.sub(" (of|de) |[年月日]", " ", text).split())
    if text in MISSING:
        return OPEN_END
    if re.fullmatch("[0-9]{5}", text):
        return int(text) + _SERIAL_ZERO if int(text) in _SERIALS else NO_DATE
    text = _RUN_TOGETHER.sub(r"\1 \2 \3", text)
    text, abbreviated = re.subn("['\u2018\u2019](?=[0-9]{2}$)", " ", text)
    match = _PARTS.fullmatch(re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", text)))
    if match is None:
        return NO_DATE
    parts = [part for part in match.groups() if part]
    if parts[0] in _MONTHS:
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1] in _MONTHS and (order != "ymd" or abbreviated or len(parts[2]) > 2):
        order = "dmy"
    year, month, day = (parts[(order or "dmy").index(letter)] for letter in "ymd")
    try:
        century = 0 if len(year) != 2 else 1900 if int(year) >= 69 else 2000
        date = datetime.date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return NO_DATE
    return to_day(date) if FIRST_YEAR <= date.year <= LAST_YEAR else NO_DATE
