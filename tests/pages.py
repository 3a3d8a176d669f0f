"""People for the personal page's tests."""

import numpy as np
import pandas as pd
from logs import date, periods

HOSTILE = '<img src=x onerror=alert(1)>"</svg>{{7*7}}'
STARTS = (0, 28, 57, 85, 114, 142, 171, 199)
OVULATION_LEAD = 14


def events(log, user="me"):
    rows = [(user, date(day), *item.split(":", 1)) for day, item in log]
    return pd.DataFrame(rows, columns=["user_id", "date", "category", "value"])


def readings(last, starts=STARTS, level=36.4, user="me", **columns):
    """Mornings up to day `last`, 0.4 higher from two days after each ovulation."""
    days, ends = np.arange(last + 1), np.array([*starts[1:], starts[-1] + 28])
    until = ends[np.searchsorted(ends, days, side="right").clip(max=len(ends) - 1)] - days
    noise = np.random.default_rng(0).normal(0, 0.05, len(days))
    table = {
        "user_id": user,
        "time": [date(day) + pd.Timedelta(hours=7) for day in days],
        "temperature": level + 0.4 * (until <= OVULATION_LEAD - 2) + noise,
    }
    return pd.DataFrame(table | {"sensor": "basal"} | columns)


def regular(user="me"):
    """Cramps on every first day, and a sore head two days before."""
    log = periods(*STARTS, days=4) + [(start, "pain:cramps") for start in STARTS]
    return events(log + [(start - 2, "pain:headache") for start in STARTS[1:]], user)


def hostile():
    """Markup in her id, a category, a value and a device's name."""
    log = [(start + day, f"{HOSTILE}:{HOSTILE}") for start in STARTS for day in range(3)]
    log += [(start + 1, f"{HOSTILE[:28]}:yes") for start in STARTS]
    log += [(start + 2, f"{'w' * 300}:yes") for start in STARTS]
    both = pd.concat([regular(HOSTILE), events(log, HOSTILE)])
    return [both, readings(220, user=HOSTILE, device=HOSTILE + "w" * 80)]


def span(first, last, kind):
    return pd.DataFrame({"user_id": "me", "start": [date(first)], "end": date(last), "kind": kind})
