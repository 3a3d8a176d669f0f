"""Which of the folders above a file stands for its owner, under `--user-from folder`."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from luteal.errors import LutealError

_CONTENTS = (
    "and|app|apple|backup|bbt|clue|csv|cycle|daily|data|diaries|diary|download|drip|export|file"
    "|fitbit|flo|health|ibutton|json|log|logger|my|natural|new|old|oura|period|phone|raw|ring"
    "|sensor|symptom|takeout|temp|temperature|tracker|upload|watch|wearable"
)
_OCCASIONS = "baseline|batch|followup|month|phase|round|visit|wave|week|year"
_DATE = "(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}"
_NOBODY = re.compile(rf"({_DATE}|\([0-9]\)|({_CONTENTS})s?|({_OCCASIONS})[ _-]?[0-9]*|[ _.-])+")
_YEAR = re.compile("(19|20)[0-9]{2}")


def holder_of(path: Path) -> Path:
    return path.absolute().parent.resolve()


def owning_folders(holders: Collection[Path], given: Collection[Path]) -> dict[Path, Path]:
    """For each folder that holds files without ids, the one that tells their owner from others.

    That is the folder itself, unless its name is an app's or the like, as in `001/clue`.
    """
    if not holders:
        return {}
    top = Path(os.path.commonpath(list(holders)))
    owner = {holder: _past_contents(holder, top) for holder in holders}
    if all(folder == top or _names_nobody(folder) for folder in set(owner.values())):
        inside = [folder for folder in given if folder in top.parents]
        return dict.fromkeys(holders, _past_contents(top, max(inside)) if inside else top)
    while len(folders := set(owner.values())) > 1 and len({each.name for each in folders}) == 1:
        if all(map(_is_occasion, {each.parent for each in folders})):
            break
        owner = {holder: _past_contents(folder.parent, top) for holder, folder in owner.items()}
    folders -= {top}
    for holder, folder in owner.items():
        owner[holder] = next((each for each in folder.parents[::-1] if each in folders), folder)
    _check_names_differ(set(owner.values()), top)
    return owner


def _past_contents(folder: Path, top: Path) -> Path:
    """The nearest folder that may name somebody, and at most the first level under `top`."""
    while top not in (folder, folder.parent) and _names_nobody(folder):
        folder = folder.parent
    return folder


def _names_nobody(folder: Path) -> bool:
    # A long name could keep the pattern busy, and is somebody's own.
    return len(folder.name) <= 40 and bool(_NOBODY.fullmatch(folder.name.casefold()))


def _is_occasion(folder: Path) -> bool:
    return _names_nobody(folder) or bool(_YEAR.fullmatch(folder.name))


def _check_names_differ(folders: set[Path], top: Path) -> None:
    """`2023/ann` and `2024/ann` are one person. `north/01` and `south/01` may be two."""
    by_name = defaultdict(list)
    for folder in sorted(folders - {top}):
        by_name[folder.name].append(folder)
    for alike in by_name.values():
        above = Path(os.path.commonpath(alike))
        between = [each for folder in alike for each in folder.parents if above in each.parents]
        if not all(map(_is_occasion, between)):
            raise LutealError(
                f"{alike[0]} and {alike[1]} have one name, and may be one person or two; "
                "for --user-from folder, give each person one folder with a name of its own"
            )
