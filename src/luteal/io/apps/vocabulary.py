"""From each app's words to ours, by the table in `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from luteal.cohort.schema import PERIOD, Item, is_free_text
from luteal.io.headers import header_key

FREE_TEXT = "notes, tags and other free text"
ABSENT = "entries that say a symptom was absent"
UNREAD = "measurements that are not about the cycle"
ANY = "*"
_REASONS = {"absent": ABSENT, "unread": UNREAD}


class Meaning(NamedTuple):
    item: Item | None
    known: bool
    reason: str = ""
    """Why it is left out; or for an unknown value, the app's words."""


@cache
def table() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@cache
def shared_items() -> dict[tuple[str, str], Item]:
    return {
        (header_key(category), header_key(value)): Item(category, value)
        for category, values in table()["items"].items()
        for value in values.split()
    }


@lru_cache(maxsize=1 << 14)
def translate(app: str, category: str, value: str) -> Meaning:
    category, value = (unicodedata.normalize("NFC", text) for text in (category, value))
    if is_free_text(_snake(category)):
        return Meaning(None, False, FREE_TEXT)
    categories, values = _words_of(app)
    key, word = header_key(category), header_key(value)
    ours = categories.get(key, _snake(category))
    if (key, word) in values:
        return _meaning(values[key, word])
    if item := shared_items().get((header_key(ours), word)):
        return Meaning(item, True)
    if (key, ANY) in values:
        return _meaning(values[key, ANY])
    if word in ("", "none", "no", "false"):
        return Meaning(None, True, ABSENT)
    # Under a name that we do not know, several words may be a private note.
    word_like = r"[\w -]{1,40}" if key in categories or ours in table()["items"] else r"[\w-]{1,40}"
    if not (re.fullmatch(word_like, value.strip()) and re.fullmatch(r"[\w -]{1,40}", ours)):
        return Meaning(None, False, FREE_TEXT)
    item = Item(ours, "unspecified" if ours == PERIOD else _snake(value))
    return Meaning(item, False, f"{ours}:{_snake(value)}")


def categories_of(app: str) -> set[str]:
    """Those that the table names, as the app spells them."""
    section = table()[app]
    names = " ".join([*section["categories"].values(), *section["values"].values()])
    return {name.partition(".")[0] for name in names.split()}


def _meaning(target: str) -> Meaning:
    if target in _REASONS:
        return Meaning(None, True, _REASONS[target])
    return Meaning(Item(*target.split(":")), True)


@cache
def _words_of(app: str) -> tuple[dict[str, str], dict[tuple[str, str], str]]:
    section = table().get(app, {})
    categories = {
        header_key(theirs): ours
        for ours, names in section.get("categories", {}).items()
        for theirs in names.split()
    }
    values = {}
    for target, names in section.get("values", {}).items():
        for category, _, words in (name.partition(".") for name in names.split()):
            for word in words.split("|"):
                values[header_key(category), header_key(word) or ANY] = target
    return categories, values


def _snake(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", text))).casefold()
