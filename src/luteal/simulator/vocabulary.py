"""What can be logged besides flow, and when in the cycle it tends to be.

The items are Clue's (Li et al. 2020). No daily rates are published, so the timings are assumptions.
"""

from enum import IntEnum
from typing import NamedTuple


class Phase(IntEnum):
    FIRST_DAY = 0
    BLEEDING = 1
    QUIET = 2
    """The early follicular phase, and days that no ovulation shapes."""
    FERTILE = 3
    LUTEAL = 4
    PREMENSTRUAL = 5


Timing = tuple[float, float, float, float, float, float]
"""A relative rate in each phase."""

STEADY: Timing = (1, 1, 1, 1, 1, 1)
CRAMPING: Timing = (1, 0.55, 0.08, 0.1, 0.1, 0.2)
PERIMENSTRUAL: Timing = (1, 0.9, 0.4, 0.4, 0.5, 0.9)
LATE_LUTEAL: Timing = (1, 0.4, 0.15, 0.25, 0.7, 1.7)
MID_CYCLE: Timing = (0.05, 0.05, 0.3, 3, 0.3, 0.1)
WELL: Timing = (0.6, 0.8, 1.2, 1.5, 1, 0.7)
NOT_BLEEDING: Timing = (0.15, 0.2, 1, 1.2, 1, 0.9)
WHILE_BLEEDING: Timing = (1, 1, 0, 0, 0, 0)


class Category(NamedTuple):
    name: str
    tracked_share: float
    """Of the people who log symptoms."""
    rate: float
    """Entries per visit by someone who tracks it, before timing."""
    values: dict[str, tuple[float, Timing]]
    """Each value's part of the rate, and its timing."""
    one_a_day: bool = False


# fmt: off
CATEGORIES = (
    Category("pain", 0.95, 1.41, {
        "cramps": (0.61, CRAMPING), "headache": (0.18, PERIMENSTRUAL),
        "ovulation_pain": (0.04, MID_CYCLE), "tender_breasts": (0.17, LATE_LUTEAL)}),
    Category("emotion", 0.55, 1.43, {
        "happy": (0.28, WELL), "sensitive": (0.35, PERIMENSTRUAL),
        "sad": (0.2, PERIMENSTRUAL), "pms": (0.17, LATE_LUTEAL)}),
    Category("energy", 0.52, 1.5, {
        "energized": (0.08, WELL), "high": (0.27, WELL),
        "low": (0.45, PERIMENSTRUAL), "exhausted": (0.2, PERIMENSTRUAL)}, one_a_day=True),
    Category("sleep", 0.48, 1.41, {
        "0-3": (0.04, PERIMENSTRUAL), "3-6": (0.24, STEADY),
        "6-9": (0.6, STEADY), ">9": (0.12, STEADY)}, one_a_day=True),
    Category("sex", 0.55, 1.21, {
        "unprotected": (0.33, NOT_BLEEDING), "protected": (0.27, NOT_BLEEDING),
        "withdrawal": (0.17, NOT_BLEEDING), "high_drive": (0.23, WELL)}),
    Category("skin", 0.17, 0.63, {
        "good": (0.22, WELL), "oily": (0.22, PERIMENSTRUAL),
        "dry": (0.13, STEADY), "acne": (0.43, PERIMENSTRUAL)}),
    Category("craving", 0.17, 0.637, {
        "sweet": (0.32, PERIMENSTRUAL), "salty": (0.19, PERIMENSTRUAL),
        "carbs": (0.21, PERIMENSTRUAL), "chocolate": (0.28, LATE_LUTEAL)}),
    Category("mental", 0.13, 0.707, {
        "focused": (0.17, WELL), "distracted": (0.26, PERIMENSTRUAL),
        "calm": (0.25, WELL), "stressed": (0.32, PERIMENSTRUAL)}),
    Category("digestion", 0.15, 0.679, {
        "great": (0.13, WELL), "bloated": (0.42, LATE_LUTEAL),
        "gassy": (0.29, PERIMENSTRUAL), "nauseated": (0.16, PERIMENSTRUAL)}),
    Category("motivation", 0.11, 0.801, {
        "motivated": (0.22, WELL), "unmotivated": (0.3, PERIMENSTRUAL),
        "productive": (0.23, WELL), "unproductive": (0.25, PERIMENSTRUAL)}),
    Category("poop", 0.11, 0.667, {
        "great": (0.14, WELL), "normal": (0.44, STEADY),
        "constipated": (0.2, LATE_LUTEAL), "diarrhea": (0.22, CRAMPING)}),
    Category("social", 0.1, 0.608, {
        "sociable": (0.36, WELL), "withdrawn": (0.32, PERIMENSTRUAL),
        "supportive": (0.15, STEADY), "conflict": (0.17, PERIMENSTRUAL)}),
    Category("hair", 0.09, 0.76, {
        "good": (0.38, WELL), "bad": (0.18, PERIMENSTRUAL),
        "oily": (0.3, PERIMENSTRUAL), "dry": (0.14, STEADY)}),
    Category("collection_method", 0.08, 0.754, {
        "tampon": (0.33, WHILE_BLEEDING), "pad": (0.42, WHILE_BLEEDING),
        "panty_liner": (0.13, CRAMPING), "menstrual_cup": (0.12, WHILE_BLEEDING)}),
    Category("fluid", 0.13, 0.64, {
        "sticky": (0.3, NOT_BLEEDING), "creamy": (0.4, NOT_BLEEDING),
        "egg_white": (0.24, MID_CYCLE), "atypical": (0.06, NOT_BLEEDING)}),
    Category("exercise", 0.05, 0.229, {
        "running": (0.45, WELL), "yoga": (0.27, STEADY),
        "biking": (0.17, WELL), "swimming": (0.11, NOT_BLEEDING)}),
    Category("party", 0.05, 0.0826, {
        "drinks": (0.45, STEADY), "cigarettes": (0.27, STEADY),
        "big_night": (0.15, STEADY), "hangover": (0.13, STEADY)}),
    Category("medication", 0.05, 0.0816, {
        "pain": (0.65, CRAMPING), "cold_flu": (0.12, STEADY),
        "antihistamine": (0.13, STEADY), "antibiotic": (0.1, STEADY)}),
    Category("ailment", 0.05, 0.0382, {
        "cold_flu": (0.45, STEADY), "allergy": (0.3, STEADY),
        "injury": (0.13, STEADY), "fever": (0.12, STEADY)}),
)
# fmt: on
