"""Dates, counts and chances as people say them."""

from luteal.cohort.schema import to_date


def short(day: int) -> str:
    """7 Jan"""
    return f"{to_date(day).day} {to_date(day):%b}"


def dated(day: int) -> str:
    """7 Jan 2025"""
    return f"{short(day)} {to_date(day).year}"


def spoken(day: int, today: int | None = None) -> str:
    """7 January 2025; without the year if it is today's."""
    date = to_date(day)
    this_year = today is not None and date.year == to_date(today).year
    return f"{date.day} {date:%B}" + ("" if this_year else f" {date.year}")


def with_weekday(day: int, today: int | None = None) -> str:
    return f"{to_date(day):%A} {spoken(day, today)}"


def stretch(first: int, last: int, today: int | None = None, link: str = "to") -> str:
    """7 to 14 January, 28 January to 3 February, or one day."""
    start, end = to_date(first), to_date(last)
    if first == last:
        return spoken(first, today)
    same_month = (start.year, start.month) == (end.year, end.month)
    return f"{start.day if same_month else spoken(first, last)} {link} {spoken(last, today)}"


def count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def relative(day: int, today: int) -> str:
    gap = abs(day - today)
    days = count(gap, "day")
    if gap > 120:
        days = count(round(gap / 30.44), "month") if gap < 730 else count(gap // 365, "year")
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return near.get(day - today, f"in {days}" if day > today else f"{days} ago")


def in_ten(chance: float) -> str:
    """Never certain, and no finer than an estimate deserves."""
    return "more than 9 in 10" if chance >= 0.95 else f"about {max(round(10 * chance), 1)} in 10"
