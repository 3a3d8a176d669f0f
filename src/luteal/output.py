"""Outputs appear whole or not at all, and never over something that is not theirs to replace."""

import errno
import glob
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import IO, Any

from luteal.errors import LutealError

Location = str | PathLike[str]
REPORT = "report.html"
"""The page in an audit's or an evaluation's folder."""
LOCK, REPLACED = "lock", "old"
OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_target(path: Path, kind: str, is_ours: Callable[[Path], bool], *, force: bool) -> None:
    """Refuse a path that may not be written. Long jobs call this before they start."""
    clear_abandoned(path.resolve())
    if not path.exists() or (path.is_dir() and not path.suffix and not any(path.iterdir())):
        return
    if not is_ours(path):
        raise LutealError(
            f"{path} already exists and is not just a Luteal {kind}, so it is never replaced; "
            "choose another path"
        )
    if not force:
        raise LutealError(f"{path} already exists; choose another path, or replace it with --force")


@contextmanager
def staged(path: Path, *, private: bool) -> Iterator[Path]:
    """Yield a scratch path beside `path`; once the block succeeds, it takes that name."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    clear_abandoned(path)
    with _workshop(path) as workshop:
        draft = workshop / f"new{path.suffix}"
        yield draft
        if private:
            for part in [draft, *draft.rglob("*")]:
                part.chmod(0o700 if part.is_dir() else 0o600)
        if path.is_dir():
            path.rename(workshop / REPLACED)
        draft.replace(path)


@contextmanager
def _workshop(path: Path) -> Iterator[Path]:
    """A hidden folder that only its owner can read, locked for as long as this process lives."""
    workshop = Path(tempfile.mkdtemp(prefix=_workshop_prefix(path), dir=path.parent))
    try:
        with room_for(path), (workshop / "claim").open("wb") as claim:
            if _lock(claim):
                (workshop / "claim").rename(workshop / LOCK)  # so that it is never seen unlocked
            yield workshop
    finally:
        try:
            _dismantle(workshop, path)
        except KeyboardInterrupt:
            _dismantle(workshop, path)
            raise


@contextmanager
def room_for(path: Location) -> Iterator[None]:
    """If the disk fills, name this path."""
    try:
        yield
    except OSError as error:
        if error.errno not in OUT_OF_ROOM:
            raise
        # A failed write names no file, or else the scratch one, and Arrow words it at length.
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


def clear_abandoned(path: Path) -> None:
    """Remove what runs that were killed outright left beside `path`."""
    for lock in path.parent.glob(f"{glob.escape(_workshop_prefix(path))}*/{LOCK}"):
        with suppress(OSError), lock.open("r+b") as file:  # another user's is not ours to clear
            if not lock.parent.is_symlink() and _lock(file):
                _dismantle(lock.parent, path)


def _dismantle(workshop: Path, path: Path) -> None:
    if (workshop / REPLACED).exists() and not path.exists():
        (workshop / REPLACED).rename(path)
    shutil.rmtree(workshop, ignore_errors=True)


def _workshop_prefix(path: Path) -> str:
    return f".{path.name}.luteal-"


def _lock(file: IO[bytes]) -> bool:
    """Whether this process now holds the file. Where there are no locks, nothing is cleared."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder that Luteal writes, known by a versioned JSON manifest inside it."""

    kind: str
    manifest: str
    version: int
    contents: tuple[str, ...]
    """Patterns of the other paths in the folder. Anything else there belongs to the user."""
    nested: Mapping[str, "FolderFormat"] = field(default_factory=dict)
    """Subfolders that are outputs in their own right."""

    def holds(self, path: Path) -> bool:
        return (path / self.manifest).is_file()

    def check_target(self, path: Path, *, force: bool) -> None:
        check_target(path, self.kind, self._is_only_ours, force=force)

    @contextmanager
    def write(self, path: Path, *, private: bool, force: bool) -> Iterator[Path]:
        """Yield an empty folder to fill, which becomes `path` when the block succeeds."""
        self.check_target(path, force=force)
        with staged(path, private=private) as draft:
            draft.mkdir()
            yield draft
            self.check_target(path, force=force)

    def write_manifest(self, folder: Path, fields: dict[str, Any]) -> None:
        text = json.dumps({"format_version": self.version, **fields}, indent=1)
        (folder / self.manifest).write_text(text + "\n", encoding="utf-8")

    def read_manifest(self, folder: Path) -> dict[str, Any]:
        if not self.holds(folder):
            cause = f"it has no {self.manifest}" if folder.exists() else "it does not exist"
            raise LutealError(f"{folder} is not a Luteal {self.kind}: {cause}; check the path")
        with self.reading(folder):
            fields = json.loads((folder / self.manifest).read_bytes())
            version = int(fields.pop("format_version"))
        if version > self.version:
            raise LutealError(
                f"{folder} has format version {version}, and this Luteal reads up to "
                f"{self.version}; upgrade Luteal"
            )
        return fields

    @contextmanager
    def reading(self, folder: Path) -> Iterator[None]:
        """Turn whatever a damaged folder raises into one line."""
        try:
            yield
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise LutealError(
                f"{folder} is not a whole Luteal {self.kind} ({cause}); restore it or make it again"
            ) from error

    def _is_only_ours(self, path: Path) -> bool:
        try:
            self.read_manifest(path)
        except LutealError:
            return False
        patterns = (self.manifest, ".DS_Store", *self.contents)
        ours = {part for pattern in patterns for part in path.glob(pattern)}
        for name, inner in self.nested.items():
            if inner._is_only_ours(path / name):
                ours |= {path / name, *(path / name).rglob("*")}
        return all(part in ours for part in path.rglob("*"))
