"""When her next period is likely, in the plain words that the page and the terminal share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from luteal.cohort.schema import PREGNANCY, UNOBSERVED, Array
from luteal.forecasting.renewal import quantile
from luteal.forecasting.tables import QUANTILES
from luteal.personal import words
from luteal.personal.person import Person

WORTH_SAYING, PROBABLE = 0.1, 0.5
"""Chances of an unlogged period."""
FEW_CYCLES = 3
VAGUE_DAYS = 21
"""An 80% interval longer than this leads with its ends, since its middle says little."""


@dataclass(frozen=True)
class Headline:
    lead: str
    answer: str
    """Completes `lead`."""
    lines: tuple[str, ...]
    """The most important comes first."""
    cycle_day: int | None = None
    """From 1; None unless the log is sure of it."""

    def __str__(self) -> str:
        return "\n".join([f"{self.lead} {self.answer}.", *self.lines])


def likely_days(chances: Array, today: Array) -> Array:
    """[estimate, 3]: the median day, and the ends of the 80% interval."""
    return np.column_stack([today + quantile(chances, share) for share in QUANTILES.values()])


def headline(person: Person) -> Headline:
    if person.has_estimate:
        return _estimate(person)
    if person.status == "pregnant":
        return _pregnant(person)
    if person.status == "stale":
        return _stale(person)
    return Headline(
        "There is no forecast yet, because",
        "no period is logged",
        (
            f"Your data holds no period up to {words.spoken(person.today)}.",
            "Add an export or a list of dates with your periods. One is enough to start.",
        ),
    )


def _estimate(person: Person) -> Headline:
    outlook, today, start = person.outlook, person.today, int(person.cycles.start[-1])
    event = "bleed" if person.status == "hormonal" else "period"
    lead, (answer, odds) = f"Your next {event} is likely", _when(person)
    began = f"Your last logged {event} began {words.relative(start, today)}"
    lines = [odds, began + ("." if today - start < 2 else f", on {words.spoken(start, today)}.")]

    p_unlogged = float(outlook.next_period.p_unlogged[0])
    _, first, last = person.shard.spans_of([UNOBSERVED])
    unseen = first[last >= start]
    if p_unlogged >= WORTH_SAYING:
        verb = "has probably" if p_unlogged >= PROBABLE else "may have"
        come = f"{verb} come since without being logged ({words.in_ten(p_unlogged)})"
        if len(unseen):
            come += f", as your record of periods stops on {words.spoken(unseen.min() - 1, today)}"
        elif (entry := int(person.shard.last_entry[0])) < today:
            come += f"; your last entry is from {words.spoken(entry, today)}"
        lines.append(f"Another {come}. The dates allow for that.")
    if person.status == "overdue":
        lines.append(
            f"{'If none has come, this' if p_unlogged >= WORTH_SAYING else 'This'} cycle is a long "
            "one for you, and could end any day. The dates assume that you are not pregnant; if "
            "you could be, a test can tell."
        )
        if not len(unseen):  # she is late by her own log, which matters more than any date
            lines[0] = f"The next is likely {answer}. {odds}"
            lead, answer = "Going by your log, your period is", "later than usual"
    cycle_day = today - start + 1 if p_unlogged < WORTH_SAYING else None
    return Headline(lead, answer, (*lines, *_grounds(person)), cycle_day)


def _when(person: Person) -> tuple[str, str]:
    """The likely time, and how sure it is."""
    outlook, today = person.outlook, person.today
    middle, low, high = likely_days(outlook.next_period.chances, outlook.today)[0].tolist()
    between = f"between {words.stretch(low, high, today, 'and')}"
    if low == high:
        between = "on that day"
    elif low == today:
        between = f"between today and {words.spoken(high, today)}"
    if high - low > VAGUE_DAYS:
        return between, (
            "The chance of that is about 8 in 10. No single day stands out; "
            f"the middle estimate is {words.spoken(middle, today)}."
        )
    return f"around {words.with_weekday(middle, today)}", (
        f"That is {words.relative(middle, today)}. "
        f"The chance is about 8 in 10 that it starts {between}."
    )


def _grounds(person: Person) -> Iterator[str]:
    if person.status == "hormonal":
        yield (
            "Your data shows hormonal contraception, so bleeding follows your method more than "
            "a natural cycle."
        )
    if person.outlook.rise_confirmed[0]:
        yield "Your temperature has risen in this cycle, and the dates take that into account."
    if (complete := int(person.cycles.complete.sum())) < FEW_CYCLES:
        known = f"only {words.count(complete, 'full cycle')}" if complete else "no full cycle yet"
        yield f"With {known}, this leans on what is common and is less sure for you."


def _pregnant(person: Person) -> Headline:
    _, starts, ends = person.shard.spans_of([PREGNANCY])
    since = words.spoken(starts[ends >= person.today].min(), person.today)
    return Headline(
        "There is no period forecast, because",
        "your data marks a pregnancy",
        (
            f"It is marked from {since}.",
            "Forecasts begin again with the first period that you log after it.",
        ),
    )


def _stale(person: Person) -> Headline:
    today, start = person.today, int(person.cycles.start[-1])
    last = int(person.shard.last_entry[0])
    lead, began = "There is no forecast, because", words.spoken(start, today)
    if (person.shard.spans_of([PREGNANCY])[2] >= start).any():
        return Headline(
            lead,
            "no period is logged since a pregnancy",
            (
                "Earlier cycles do not say when the first will come.",
                "Forecasts begin again with the next period that you log.",
            ),
        )
    return Headline(
        lead,
        "your last logged period is too long ago",
        (
            f"It began on {began}, and your last entry is from {words.spoken(last, today)}.",
            "A newer export, or the next period that you log, brings the forecast back.",
        ),
    )
