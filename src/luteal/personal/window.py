"""The fertile window at the cautious threshold, or why there is none."""

from typing import NamedTuple

import numpy as np

from luteal.cohort.schema import Array, to_days
from luteal.forecasting.rise import fertility_model_of
from luteal.ovulation.predictions import prediction_table
from luteal.personal import words
from luteal.personal.person import Person

DAYS_AHEAD, FRESH_DAYS = 45, 3
NO_DAYS = np.zeros(0, np.int32)
NO_WINDOW = {
    "hormonal": "No fertile window is shown, because your data shows hormonal contraception. It "
    "changes temperature and often stops ovulation, so the usual signs do not apply.",
    "pregnant": "No fertile window is shown, because your data marks a pregnancy.",
    "stale": "No fertile window is shown for now, because your last logged period does not say "
    "where you are in your cycle. Ovulation can come at any time, even before a next period.",
    "no_periods": "No fertile window is shown, because it takes a logged period to place one.",
}


class Window(NamedTuple):
    lines: list[str]
    """Where she stands today, or why that is not said."""
    fertile: Array = NO_DAYS
    """The days at or over the threshold."""
    less_likely: Array = NO_DAYS
    reaches_today: bool = False


def fertile_window(person: Person, last_night: int) -> Window:
    silent = person.status == "stale"  # her past windows still stand
    if person.status in NO_WINDOW and not silent:
        return Window([NO_WINDOW[person.status]])
    model = fertility_model_of(person.model)
    today, ahead = (last_night, 0) if silent else (person.today, DAYS_AHEAD)
    table = prediction_table(model.estimate, person.shard, today=today, ahead=ahead)
    days, chances = to_days(table["date"]), table["p_fertile"].to_numpy()
    fertile = days[chances >= model.cautious_threshold]
    less_likely = days[chances < model.cautious_threshold]
    status = "stale" if silent else table["status"][days == today].item()
    if status != "ok":
        return Window([NO_WINDOW[status]], fertile, less_likely)
    return Window(_standing(fertile, today, last_night), fertile, less_likely, reaches_today=True)


def _standing(fertile: Array, today: int, last_night: int) -> list[str]:
    flagged = np.isin(today + np.arange(DAYS_AHEAD + 1), fertile)
    changes = today + np.flatnonzero(flagged != flagged[0])
    lines = [f"Today is {'possibly' if flagged[0] else 'less likely to be'} fertile."]
    if len(changes):
        turn = "window lasts until" if flagged[0] else "next window could open as early as"
        day = words.spoken(changes[0] - flagged[0], today)
        lines.append(f"On what is known so far, the {turn} {day}.")
    elif flagged[0]:
        lines.append("The timing is too uncertain to say when the window ends.")
    if today - last_night > FRESH_DAYS:
        lines.append(
            f"Your last reading is from {words.spoken(last_night, today)}, so the days since "
            "rest on the calendar and are less certain."
        )
    return lines
