"""An export's files, on disk or in a zip. Nothing is ever unpacked to disk."""

import getpass
import io
import json
import os
import re
import struct
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from luteal.errors import LutealError
from luteal.io import limits

PASSWORD_VARIABLE = "LUTEAL_PASSWORD"
ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
AGAIN = "download or export it again"
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError, ValueError)
_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


@dataclass(frozen=True, eq=False)
class File:
    name: str
    """As messages give it."""
    path: PurePosixPath
    """On disk, or within its archive."""
    source: Path
    """The file or export that the user knows, whose name or folder may name its owner."""
    size: int
    written: float
    open: Callable[[], IO[bytes]]
    packed_size: int | None = None

    @classmethod
    def on_disk(cls, path: Path, source: Path | None = None) -> "File":
        stat, place = path.stat(), PurePosixPath(path.as_posix())
        return cls(
            str(path), place, source or path, stat.st_size, stat.st_mtime, lambda: path.open("rb")
        )

    @property
    def suffix(self) -> str:
        return self.path.suffix.casefold()

    def error(self, problem: str) -> LutealError:
        return LutealError(f"{self.name}: {problem}")

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        if self.size > limits.DOCUMENT_BYTES:
            raise self.error(
                f"it is over the limit of {limits.DOCUMENT_BYTES // 10**6} MB for such a file; "
                "check that it is one person's export"
            )
        # With a size given, zipfile inflates no more than the archive declared.
        return self.head(self.size + 1)

    def json(self) -> Any:
        data = self.whole()
        brackets = _JSON_STRING.sub(b"", data).translate(None, _NOT_BRACKETS)
        steps = np.isin(np.frombuffer(brackets, np.uint8), list(b"[{")) * np.int8(2) - 1
        if steps.cumsum(dtype=np.int32).max(initial=0) > limits.JSON_DEPTH:
            raise self.error(
                f"it is nested past the limit of {limits.JSON_DEPTH} levels; "
                "check that it is an app's export"
            )
        try:
            return json.loads(data)
        except ValueError as error:
            line = f", at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise self.error(f"this JSON is cut short or damaged{line}; {AGAIN}") from error


def check_unpacked_size(archive: File, files: list[File]) -> None:
    """Before the files are read, from the sizes that the archive declares and zipfile enforces."""
    size = sum(file.size for file in files)
    packed = sum(file.packed_size or 0 for file in files)
    remedy = "check that it is an app's export, or unpack it yourself"
    if size > limits.UNPACKED_BYTES:
        limit = limits.UNPACKED_BYTES // 10**9
        raise archive.error(f"it unpacks past the limit of {limit} GB; {remedy}")
    if size > max(limits.DOCUMENT_BYTES, limits.PACKING_RATIO * packed):
        raise archive.error(
            f"it unpacks past the limit of {limits.PACKING_RATIO} times its size; {remedy}"
        )


@contextmanager
def members_of(archive: File) -> Iterator[list[File]]:
    """The files in a zip, which can be read until the block ends."""
    password = None

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        nonlocal password
        # zipfile cannot bound what the other methods inflate at once, and knows no AES.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise archive.error(
                "Luteal cannot open its kind of compression or encryption; "
                "unpack it yourself, and give the folder"
            )
        if member.header_offset < 0:
            raise zipfile.BadZipFile
        if member.flag_bits & 1 and password is None:
            password = _password_for(archive)
        return zipped.open(member, pwd=password)

    with archive.open() if archive.packed_size is None else io.BytesIO(archive.whole()) as stream:
        try:
            zipped = zipfile.ZipFile(stream)
            if len(zipped.filelist) > limits.ARCHIVE_FILES:
                raise archive.error(
                    f"it is over the limit of {limits.ARCHIVE_FILES:,} files; export less at once"
                )
            yield [
                File(
                    f"{archive.name}, {_printable(member.filename)}",
                    PurePosixPath(member.filename.replace("\\", "/")),
                    archive.source,
                    member.file_size,
                    archive.written,
                    partial(open_member, member),
                    member.compress_size,
                )
                for member in zipped.filelist
                if not member.filename.endswith("/")
            ]
        except (*_DAMAGE, RuntimeError, OverflowError) as error:
            # One wrong password in 256 passes the zip's own check, and looks like damage.
            if password is not None:
                raise archive.error(
                    "the password is wrong, or the zip is damaged; check the password that came "
                    "with the export"
                ) from error
            raise archive.error(f"this zip is cut short or damaged; {AGAIN}") from error


def _password_for(archive: File) -> bytes:
    password = os.environ.get(PASSWORD_VARIABLE)
    if not password and sys.stdin and sys.stdin.isatty():
        password = getpass.getpass(f"Password for {archive.source.name}: ")
    if not password:
        raise archive.error(
            f"it needs a password; set {PASSWORD_VARIABLE}, or run in a terminal to be asked"
        )
    return os.fsencode(password)


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in name[-100:])
