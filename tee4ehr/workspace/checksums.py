"""A checksum of each stored file, so that damage gives a message and never a wrong number."""

import os
import zlib
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

FILE = "checksums.json"
CHECKSUMS = TypeAdapter(dict[str, int])
CHUNK = 2**20


def seal(folder: Path, *, durable: bool) -> None:
    """Notes the checksums. What is `durable` has reached the disk when this returns."""
    files = sorted(filter(Path.is_file, folder.iterdir()))
    (folder / FILE).write_bytes(CHECKSUMS.dump_json({file.name: _checksum(file) for file in files}))
    for file in (*files, folder / FILE) if durable else ():
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def damaged_file(folder: Path) -> str | None:
    """The name of a file that is missing or has changed. Removing the checksums turns the check off."""
    try:
        noted = CHECKSUMS.validate_json((folder / FILE).read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        return FILE
    for name, checksum in noted.items():
        try:
            if _checksum(folder / name) != checksum:
                return name
        except OSError:
            return name
    return None


def written(folder: Path) -> tuple[int, ...]:
    """Changes whenever a file of the folder does."""
    try:
        return tuple(number for file in sorted(folder.iterdir()) for number in _version(file))
    except OSError:  # it is being replaced
        return ()


def _checksum(file: Path) -> int:
    return _read_once(file, _version(file))


def _version(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=1024)
def _read_once(file: Path, version: tuple[int, ...]) -> int:
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
