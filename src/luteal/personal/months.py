"""Three months of days, each with the chance that a period starts on it."""

import calendar
import datetime
from typing import NamedTuple

from luteal.cohort.schema import to_date, to_day
from luteal.forecasting.phases import any_start
from luteal.personal.headline import likely_days
from luteal.personal.person import Person

MONTHS = 3


class Day(NamedTuple):
    day: int
    chance: float | None
    """None in the past."""
    bled: bool
    expected: bool
    """The headline's middle estimate."""


class Month(NamedTuple):
    name: str
    weeks: list[list[Day | None]]
    """From Monday; None outside the month."""


def months(person: Person) -> list[Month]:
    """This month and the next two; none without an estimate."""
    if not person.has_estimate:
        return []
    outlook, today = person.outlook, person.today
    chances = any_start(outlook.next_period.chances, outlook.length, 31 * MONTHS)[0]
    expected = likely_days(outlook.next_period.chances, outlook.today)[0, 0]
    bled = set(person.shard.day[person.shard.bleeding].tolist())

    def entry(date: datetime.date) -> Day:
        day = to_day(date)
        chance = float(chances[day - today]) if day >= today else None
        return Day(day, chance, day in bled, bool(day == expected))

    first, found = to_date(today).replace(day=1), []
    for _ in range(MONTHS):
        weeks = calendar.Calendar().monthdatescalendar(first.year, first.month)
        days = [[entry(d) if d.month == first.month else None for d in week] for week in weeks]
        found.append(Month(f"{first:%B %Y}", days))
        first = (first + datetime.timedelta(31)).replace(day=1)
    return found
