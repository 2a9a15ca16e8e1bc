"""Finds P12's files, in archives or folders."""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from drift.errors import InputError
from drift.progress import Progress

SET = re.compile(r"set[-_ ]?([a-c])(?![a-z])", re.IGNORECASE)
RECORD = re.compile(r"\d+\.txt", re.IGNORECASE)
OUTCOMES = re.compile(r"outcomes[-_ ]?[a-c](?![a-z]).*\.(txt|csv)", re.IGNORECASE)
ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip")
LARGEST_RECORD = 2**20  # bytes


class Record(NamedTuple):
    """One stay's file."""

    set: str | None
    content: bytes


def recognises(path: Path) -> bool:
    return bool(_sets(path))


def find_files(path: Path, progress: Progress) -> tuple[dict[str, Record], list[Path]]:
    """The records by id, and the outcome files beside them. A set that is there twice counts once."""
    sets = _sets(path)
    records: dict[str, Record] = {}
    for done, source in enumerate(sets):
        progress(done / len(sets), f"Opening set {done + 1} of {len(sets)}")
        for member, content in _members(source):
            named = next(filter(None, map(SET.match, reversed((source / member).parts[-4:]))), None)
            record = Record(named[1].lower() if named else None, content)
            if records.setdefault(member.stem, record).content.split() != content.split():
                raise InputError(f"There are two different files called {member.name}. Keep one of them.")
    if not records:
        raise InputError(f"'{path.name}' holds no stays. Each should be a file such as 132539.txt.")
    folders = {folder for source in sets for folder in (source, source.parent) if folder.is_dir()}
    outcomes = (file for folder in folders for file in folder.iterdir() if OUTCOMES.fullmatch(file.name))
    return records, sorted(outcomes)


def _sets(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if _is_set(path) else []
    entries = sorted(path.iterdir())
    if any(RECORD.fullmatch(entry.name) for entry in entries):
        return [path]
    return [entry for entry in entries if _is_set(entry)]


def _is_set(path: Path) -> bool:
    return bool(SET.match(path.name)) and (path.is_dir() or path.name.lower().endswith(ARCHIVES))


def _members(source: Path) -> Iterator[tuple[PurePath, bytes]]:
    """The records in one set. An archive is read in memory, never unpacked."""
    if source.is_dir():
        for file in sorted(source.rglob("*")):
            if RECORD.fullmatch(file.name) and _is_record(file, file.stat().st_size):
                yield file.relative_to(source), file.read_bytes()
        return
    try:
        yield from _zipped(source) if source.suffix.lower() == ".zip" else _tarred(source)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{source.name} is damaged or incomplete. Download it again.") from error


def _zipped(source: Path) -> Iterator[tuple[PurePath, bytes]]:
    with zipfile.ZipFile(source) as archive:
        for entry in archive.infolist():
            if _is_record(name := PurePosixPath(entry.filename), entry.file_size):
                yield name, archive.read(entry)


def _tarred(source: Path) -> Iterator[tuple[PurePath, bytes]]:
    with tarfile.open(source) as archive:
        for entry in archive:
            name = PurePosixPath(entry.name)
            if entry.isfile() and _is_record(name, entry.size) and (file := archive.extractfile(entry)):
                yield name, file.read()


def _is_record(name: PurePath, size: int) -> bool:
    if not RECORD.fullmatch(name.name):
        return False
    if size > LARGEST_RECORD:
        raise InputError(f"{name.name} is over 1 MB, far more than one stay of PhysioNet 2012 can be.")
    return True
