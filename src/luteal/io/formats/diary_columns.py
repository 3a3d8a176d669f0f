"""What each of a diary's columns holds, judged from its header and its first rows."""

import re
from dataclasses import replace

import pandas as pd

from luteal.cohort.scales import CHECK_MARKS, LADDERS, NO, NONE_WORDS, YES, missing_codes
from luteal.cohort.schema import PERIOD, SPOTTING, Item, is_free_text
from luteal.io.formats.events import FLOWS, NO_FLOW, flow_of
from luteal.io.headers import header_key, without_yes_no
from luteal.io.hormones import days_covered
from luteal.io.period_marks import MARKS, NAMED_MARKS
from luteal.io.pregnancy import is_sign, names_test
from luteal.io.table import MISSING, Column, Rows, Table

FLOW, RATING, WORDS, SIGN, LOG = "flow", "rating", "words", "sign", "log"
"""A sign is a dose or a pregnancy test, and a log has entries such as "period start"."""
ANSWERS = 30
"""The most different answers, and the longest, in a column of words that is not free text."""
HIGHEST_RATING = 12
SYMPTOM = re.compile(
    "ache|acne|anxi|bloat|breast|cramp|craving|fatigue|irritab|migraine|mood|mucus|nausea|pain"
    "|spotting|symptom"
)
_PLAIN = dict.fromkeys(YES - {"1", "true"}, "yes") | dict.fromkeys(NO - {"0", "false"}, "no")
_RATINGS = NONE_WORDS | YES | NO | {word for ladder in LADDERS for word in ladder}
# Who and when, or what the study worked out later, as against what she entered that day.
_BOOKKEEPING = re.compile(
    "id$|name|user|participant|subject|person|patient|client|wom[ae]n|mail|phone|site|group|^arm$"
    "|gender|cycle|phase|week|month|year|^day|date|stamp|time$|^cd$|index|^row|^no$|predict|fertil"
)
_FLOW_HEADER = re.compile(
    "(any|areyou|didyou|had|is|on|vaginal|your|(amount|type)of)*"
    "(period|flow|bleeding|bleed|bled|menstrual|menstruation|menstruating|menses)+"
    "(amount|heaviness|intensity|level|strength|today|type|volume)*"
)
_MARK_OF_HEADER = {header_key(phrase): mark for phrase, mark in NAMED_MARKS.items()}
_PERIOD_DAY = "periodday"
_CHOICES = re.compile(r"[(\[][^)\]]*([/,]|[0-9] ?[-=] ?\w)[^)\]]*[)\]]")
"""As in `Bleeding (Y/N)` or `Flow (0-3)`."""


def key_of(table: Table, name: str) -> str:
    return without_yes_no(header_key(_CHOICES.sub("", table.headers[table.columns[name]])))


def names_flow(table: Table, name: str) -> bool:
    key = key_of(table, name)
    implies_flow = key in (*_MARK_OF_HEADER, _PERIOD_DAY) and not table.has("period")
    return implies_flow or bool(_FLOW_HEADER.fullmatch(key))


def is_bookkeeping(header: str) -> bool:
    key = header_key(header)
    return is_free_text(header) or (
        bool(_BOOKKEEPING.search(key.replace("fluid", ""))) and not SYMPTOM.search(key)
    )


def kind_of(rows: Rows, name: str) -> str:
    """Empty for measurements, prose and labels, which are not read."""
    table, (category, column) = rows.table, entries(rows, name)
    said = pd.concat([part.words for part in parts_of(column)])
    words = said[~said.isin(MISSING)].drop_duplicates()
    numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce").dropna()
    if _is_lh(table, name):
        return WORDS if numbers.isin([0, 1]).all() else ""
    if names_flow(table, name) and set(flows_in(rows, name).words) <= {*FLOWS, *MARKS, "", "no"}:
        return FLOW
    if words.isin(NAMED_MARKS).any() and not table.has("period"):
        return LOG
    if any(days_covered(item := Item(category, word)) or is_sign(item) for word in words[:ANSWERS]):
        return SIGN
    if SYMPTOM.search(key_of(table, name)):
        return RATING
    if not ((numbers.abs() <= HIGHEST_RATING) & (numbers % 0.5 == 0)).all():
        return ""
    if len(words) and len(numbers) + words.isin(_RATINGS - {"0", "1"}).sum() == len(words):
        return RATING
    # What never changes describes the person or the file, and is no entry.
    answers = pd.DataFrame({"who": rows.text("user_id").codes, "answer": column.codes})
    changes = answers.drop_duplicates()["who"].duplicated().any()
    few = len(words) <= ANSWERS and (words.str.len() <= ANSWERS).all()
    return WORDS if changes and few else ""


def entries(rows: Rows, name: str) -> tuple[str, Column]:
    """A column's category, and its values as an events table would spell them."""
    table, value = rows.table, _answers(rows, name)
    words = value.words
    if key_of(table, name) == SPOTTING.value:
        spotted = words.where(words.isin(MISSING | NONE_WORDS), SPOTTING.value)
        return PERIOD, replace(value, words=spotted.mask(words.isin(NONE_WORDS), ""))
    if _is_lh(table, name):
        results = dict.fromkeys(YES | {"+"}, "positive") | dict.fromkeys(NO, "negative")
        return "lh_test", replace(value, words=words.replace(results))
    at = table.columns[name]
    header = table.headers[at]
    if key_of(table, name) == "result" and at and names_test(table.headers[at - 1]):
        header = "pregnancy test result"
    return Column.of(header, 0).folded().words[0], value


def flows_in(rows: Rows, name: str) -> Column:
    """Our flows, or `no`. What is neither stays as it is written."""
    value = _answers(rows, name)
    key, words = key_of(rows.table, name), value.words.mask(value.words.isin(MISSING), "")
    ticked = words.str.fullmatch("[1-9]|1[0-5]" if key == _PERIOD_DAY else "1") | words.isin(YES)
    words = words.mask(ticked, _MARK_OF_HEADER.get(key, "yes")).map(flow_of)
    if key in _MARK_OF_HEADER:  # no start is not the same as no bleeding
        words = words.mask(words.isin(NO_FLOW), "")
    return replace(value, words=words.mask(words.isin(NO_FLOW), "no"))


def parts_of(value: Column) -> list[Column]:
    """The first answer in each cell, the second and so on, as in `cramps, headache`."""
    listed = value.words.str.contains("[^0-9] ?[,;|]")
    if not listed.any():
        return [value]
    parts = value.words.where(listed, "").str.split(" ?[,;|] ?", n=ANSWERS, regex=True, expand=True)
    parts[0] = parts[0].where(listed, value.words)
    return [replace(value, words=parts[at].fillna("").astype("str")) for at in parts]


def _answers(rows: Rows, name: str) -> Column:
    value = rows.text(name).folded()
    words = value.words.str.replace(r"^(-?[0-9]+)[.,]0+$", r"\1", regex=True)
    # Beside check marks, an x is a cross.
    plain = _PLAIN | {"x": "no"} if words.isin(CHECK_MARKS).any() else _PLAIN
    words = words.mask(words.isin(plain), words.map(plain))
    key, missing = key_of(rows.table, name), words.isin(missing_codes(words.tolist()))
    if SYMPTOM.search(key) and "mood" not in key:
        missing |= words.str.fullmatch("-[0-9]+")
    return replace(value, words=words.mask(missing, ""))


def _is_lh(table: Table, name: str) -> bool:
    mapped = table.columns[name] == table.columns.get("lh_test")
    return mapped and "result" not in key_of(table, name)
