"""Her page as a file: hers alone, whole, and never in place of something else."""

from pathlib import Path

from luteal.output import check_target, staged

MARK = '<meta name="generator" content="Luteal personal page">'
HEAD_BYTES = 1024


def check_page_target(path: Path, *, force: bool) -> None:
    check_target(path, "personal page", _is_page, force=force)


def save_page(html: str, path: Path, *, force: bool) -> None:
    with staged(path, private=True) as draft:
        draft.write_text(html, encoding="utf-8")
        check_page_target(path, force=force)


def _is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MARK.encode() in file.read(HEAD_BYTES)
