"""Reads the one-file-a-stay records of a folder or an archive."""

import gzip
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path, PurePath, PurePosixPath

from drift.errors import InputError
from drift.tables.limits import check_expansion
from tee4ehr.readers.unpacking import check_method

ARCHIVES = (".tar.gz", ".tgz", ".tar", ".zip")
LARGEST_RECORD, LARGEST_SET = 2**20, 2**30  # bytes
MOST_RECORDS = 200_000
AS_A_TABLE = "far more than a PhysioNet set. Import so many stays as a long table."

Members = Iterator[tuple[PurePath, bytes]]


def is_folder_or_archive(path: Path) -> bool:
    return path.is_dir() or path.name.lower().endswith(ARCHIVES)


def members(source: Path, pattern: re.Pattern[str]) -> Members:
    """The files at any depth whose names match, or the file itself. An archive is never unpacked to disk."""
    if source.is_file() and pattern.fullmatch(source.name):
        _Budget(source).add(source, source.stat().st_size)
        yield PurePath(source.name), source.read_bytes()
        return
    if source.is_dir():
        files = sorted(file for file in source.rglob("*") if pattern.fullmatch(file.name) and file.is_file())
        budget = _Budget(source)
        for file in files:
            budget.add(file, file.stat().st_size)
        yield from ((file.relative_to(source), file.read_bytes()) for file in files)
        return
    try:
        yield from (_zipped if source.suffix.lower() == ".zip" else _tarred)(source, pattern)
    except (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{source.name} is damaged or incomplete. Download it again.") from error


class _Budget:
    """Counts a set's records before they are read."""

    def __init__(self, source: Path) -> None:
        self.source, self.records, self.size = source, 0, 0
        self.packed = LARGEST_SET if source.is_dir() else source.stat().st_size

    def add(self, name: PurePath, size: int) -> None:
        if size > LARGEST_RECORD:
            raise InputError(f"{name.name} is over 1 MB, far more than one stay's record can be.")
        self.records, self.size = self.records + 1, self.size + size
        if self.records > MOST_RECORDS:
            raise InputError(f"{self.source.name} holds over {MOST_RECORDS:,} stays, {AS_A_TABLE}")
        self.reach(self.size)

    def reach(self, size: int) -> None:
        if size > LARGEST_SET:
            raise InputError(f"{self.source.name} holds over 1 GB, {AS_A_TABLE}")
        check_expansion(self.source.name, size, self.packed)


def _zipped(source: Path, pattern: re.Pattern[str]) -> Members:
    with zipfile.ZipFile(source) as archive:
        named = ((PurePosixPath(entry.filename), entry) for entry in archive.infolist())
        wanted, budget = [pair for pair in named if pattern.fullmatch(pair[0].name)], _Budget(source)
        for name, entry in wanted:
            check_method(source, entry)
            budget.add(name, entry.file_size)
        for name, entry in wanted:
            with archive.open(entry) as file:
                yield name, file.read(entry.file_size + 1)


def _tarred(source: Path, pattern: re.Pattern[str]) -> Members:
    budget = _Budget(source)

    with source.open("rb") as file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=file) if packed else file
        with tarfile.open(fileobj=_Bounded(stream, budget), mode="r:") as archive:  # type: ignore[call-overload]
            for entry in archive:
                name = PurePosixPath(entry.name)
                if entry.isfile() and pattern.fullmatch(name.name) and (record := archive.extractfile(entry)):
                    budget.add(name, entry.size)
                    yield name, record.read()


class _Bounded:
    """A stream for tarfile, which reads or skips whatever a header announces, for a long name too."""

    def __init__(self, stream: BufferedIOBase, budget: _Budget) -> None:
        self.stream, self.budget, self.tell = stream, budget, stream.tell

    def read(self, size: int) -> bytes:
        self.budget.reach(self.tell() + size)
        return self.stream.read(size)

    def seek(self, position: int) -> int:
        self.budget.reach(position)
        return self.stream.seek(position)
