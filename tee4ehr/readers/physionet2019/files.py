"""Finds P19's files, in archives or folders."""

import re
from collections.abc import Iterator
from pathlib import Path

from drift.errors import InputError
from tee4ehr.readers.archives import is_folder_or_archive, members

SET = re.compile(r"training(?:[-_ ]?set[-_ ]?[ab](?![a-z])|\.|$)", re.IGNORECASE)
RECORD = re.compile(r"p[0-9]{1,9}\.psv", re.IGNORECASE)


def recognises(path: Path) -> bool:
    return bool(_sets(path))


def find_records(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each stay's id and file. A set that is there twice counts once."""
    seen: dict[str, int] = {}
    for source in _sets(path):
        for member, content in members(source, RECORD):
            stay, digest = member.stem.lower(), hash(content.translate(None, b"\r\n"))
            if stay not in seen:
                seen[stay] = digest
                yield stay, content
            elif seen[stay] != digest:
                raise InputError(f"There are two different files called {member.name}. Keep one of them.")
    if not seen:
        raise InputError(f"'{path.name}' holds no stays. Each should be a file such as p000001.psv.")


def _sets(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if _is_set(path) or RECORD.fullmatch(path.name) else []
    entries = sorted(path.iterdir())
    if any(RECORD.fullmatch(entry.name) for entry in entries):
        return [path]
    # A folder called `training` can hold anything, so its contents decide.
    return [
        source
        for entry in entries
        if _is_set(entry)
        for source in (_sets(entry) if entry.is_dir() else [entry])
    ]


def _is_set(path: Path) -> bool:
    return bool(SET.match(path.name)) and is_folder_or_archive(path)
