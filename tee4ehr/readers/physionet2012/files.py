"""Finds P12's files, in archives or folders."""

import re
from pathlib import Path
from typing import NamedTuple

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.readers.archives import is_folder_or_archive, members

SET = re.compile(r"set[-_ ]?([a-c])(?![a-z])", re.IGNORECASE)
RECORD = re.compile(r"\d+\.txt", re.IGNORECASE)
OUTCOMES = re.compile(r"outcomes[-_ ]?[a-c](?![a-z]).*\.(txt|csv)", re.IGNORECASE)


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
        for member, content in members(source, RECORD):
            named = next(filter(None, map(SET.match, reversed((source / member).parts[-4:]))), None)
            record = Record(named[1].lower() if named else None, content)
            first = records.setdefault(member.stem, record)
            if first is not record and first.content.split() != content.split():
                raise InputError(f"There are two different files called {member.name}. Keep one of them.")
    if not records:
        raise InputError(f"'{path.name}' holds no stays. Each should be a file such as 132539.txt.")
    folders = {folder for source in sets for folder in (source, source.parent) if folder.is_dir()}
    outcomes = (file for folder in folders for file in folder.iterdir() if OUTCOMES.fullmatch(file.name))
    return records, sorted(outcomes)


def _sets(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if _is_set(path) or RECORD.fullmatch(path.name) else []
    entries = sorted(path.iterdir())
    if any(RECORD.fullmatch(entry.name) for entry in entries):
        return [path]
    return [entry for entry in entries if _is_set(entry)]


def _is_set(path: Path) -> bool:
    return bool(SET.match(path.name)) and is_folder_or_archive(path)
