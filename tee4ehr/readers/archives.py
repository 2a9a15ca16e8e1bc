"""Reads the one-file-a-stay records of a folder or an archive."""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath

from drift.errors import InputError

ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip")
LARGEST_RECORD = 2**20  # bytes

Members = Iterator[tuple[PurePath, bytes]]


def is_folder_or_archive(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(ARCHIVES)


def members(source: Path, pattern: re.Pattern[str]) -> Members:
    """The files at any depth whose names match, or the file itself. An archive is never unpacked to disk."""
    if source.is_file() and pattern.fullmatch(source.name):
        _check_size(source, source.stat().st_size)
        yield PurePath(source.name), source.read_bytes()
        return
    if source.is_dir():
        for file in sorted(source.rglob("*")):
            if pattern.fullmatch(file.name):
                _check_size(file, file.stat().st_size)
                yield file.relative_to(source), file.read_bytes()
        return
    try:
        yield from (_zipped if source.suffix.lower() == ".zip" else _tarred)(source, pattern)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{source.name} is damaged or incomplete. Download it again.") from error


def _zipped(source: Path, pattern: re.Pattern[str]) -> Members:
    with zipfile.ZipFile(source) as archive:
        for entry in archive.infolist():
            name = PurePosixPath(entry.filename)
            if pattern.fullmatch(name.name):
                _check_size(name, entry.file_size)
                yield name, archive.read(entry)


def _tarred(source: Path, pattern: re.Pattern[str]) -> Members:
    with tarfile.open(source) as archive:
        for entry in archive:
            name = PurePosixPath(entry.name)
            if entry.isfile() and pattern.fullmatch(name.name) and (file := archive.extractfile(entry)):
                _check_size(name, entry.size)
                yield name, file.read()


def _check_size(name: PurePath, size: int) -> None:
    if size > LARGEST_RECORD:
        raise InputError(f"{name.name} is over 1 MB, far more than one stay's record can be.")
