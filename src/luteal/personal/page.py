"""Everything that her page says."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from luteal.cohort import Cohort, Origin
from luteal.forecasting.tables import Today
from luteal.personal.headline import Headline, headline
from luteal.personal.history import History, history
from luteal.personal.months import Month, months
from luteal.personal.person import Person
from luteal.personal.record import Record, record
from luteal.personal.sources import Coverage, sources
from luteal.personal.symptoms import Symptoms, symptoms
from luteal.personal.temperatures import Temperatures, temperatures

if TYPE_CHECKING:
    from luteal.events.model import EventModel


@dataclass(frozen=True)
class Page:
    person: Person
    origin: Origin
    headline: Headline
    months: list[Month]
    history: History
    symptoms: Symptoms
    temperatures: Temperatures
    record: Record
    sources: list[Coverage]


def page(cohort: Cohort, model: "EventModel", today: Today) -> Page:
    """For a cohort of one."""
    person = Person.of(cohort, model, today)
    past = history(person)
    return Page(
        person,
        cohort.origin,
        headline(person),
        months(person),
        past,
        symptoms(person),
        temperatures(person),
        record(person, past),
        sources(cohort, person),
    )
