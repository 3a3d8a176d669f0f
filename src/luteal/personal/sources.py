"""Where her data comes from, and the dates that each source covers."""

from typing import NamedTuple

import numpy as np

from luteal.cohort import Cohort
from luteal.cohort.schema import to_days
from luteal.personal.person import Person
from luteal.personal.temperatures import series_name


class Coverage(NamedTuple):
    name: str
    gives: str
    first: int
    last: int


def sources(cohort: Cohort, person: Person) -> list[Coverage]:
    """As import recorded them, or else as her entries and readings show."""
    recorded = [
        Coverage(
            each["name"], ", ".join(each["gives"]), *to_days([each["first"], each["last"]]).tolist()
        )
        for each in cohort.details.get("import", {}).get("sources", [])
    ]
    if recorded:
        return recorded
    shard, readings = person.shard, person.shard.readings
    days = {("Your log", "entries"): shard.day}
    for index in np.unique(readings.series):
        name = series_name(readings.all_series[index])
        days[name, "temperatures"] = readings.day[readings.series == index]
    return [Coverage(*key, int(d.min()), int(d.max())) for key, d in days.items() if len(d)]
