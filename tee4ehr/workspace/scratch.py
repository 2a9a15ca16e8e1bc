"""Temporary folders inside the workspace, and undoing what a killed process left in them."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from drift.errors import InputError
from drift.outputs import lacks_room
from tee4ehr.workspace import records

RENAME_LOCK = "rename.lock"
REPLACED = "replaced"
"""Holds KIND/NAME between the two renames that replace it."""
PENDING, ARRIVING = "pending", "arriving.json"
"""A workspace for work that isn't whole yet, and the list of what is on its way out of there."""


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """A folder that is locked while in use, and gone afterwards."""
    try:
        with FileLock(parent / "sweep.lock"):
            _sweep(parent)
            scratch = Path(tempfile.mkdtemp(prefix="work-", dir=parent))
            lock = FileLock(scratch / "lock")
            lock.acquire()
        try:
            yield scratch
        finally:
            with FileLock(parent / "sweep.lock"):
                lock.release()
                _clear(scratch)
    except (OSError, duckdb.Error, InputError) as error:
        if not lacks_room(error):
            raise
        raise no_room(parent.parent) from error


def no_room(root: Path | None) -> InputError:
    return InputError(
        f"The disk that holds {root or 'the workspace'} has no room for this, so nothing was changed. "
        "Free some space, or set TEE4EHR_HOME to a folder on another disk."
    )


def put_in_place(new: Path, target: Path, scratch: Path) -> None:
    """If this stops halfway, clearing `scratch` brings back what `target` held."""
    if target.exists():
        aside = scratch / REPLACED / target.parent.name
        aside.mkdir(parents=True)
        target.rename(aside / target.name)
    new.rename(target)
    if (scratch / REPLACED).exists():
        (scratch / REPLACED).rename(scratch / "old")


def any_in_use(parent: Path) -> bool:
    """Clears what killed processes left, and tells whether a living one is writing."""
    sweep(parent)
    return any(parent.glob("work-*"))


def sweep(parent: Path) -> None:
    if any(parent.glob("work-*")):
        with FileLock(parent / "sweep.lock"):
            _sweep(parent)


def _sweep(parent: Path) -> None:
    for left in parent.glob("work-*"):
        if not _in_use(left):
            _clear(left)


def _clear(scratch: Path) -> None:
    if (scratch / ARRIVING).exists():
        _take_back(scratch)
    for old in list(scratch.glob(f"{REPLACED}/*/*")):
        target = scratch.parents[1] / old.parent.name / old.name
        if not target.exists():
            old.rename(target)
    if (scratch / records.IN_DOUBT).exists():
        with FileLock(scratch.parent / RENAME_LOCK):
            records.release(scratch)
    shutil.rmtree(scratch, ignore_errors=True)


def _take_back(scratch: Path) -> None:
    with FileLock(scratch.parent / RENAME_LOCK):
        for folder, name in reversed(json.loads((scratch / ARRIVING).read_bytes())):
            held, target = scratch / PENDING / folder / name, scratch.parents[1] / folder / name
            if target.exists() and not held.exists():
                target.rename(held)
        (scratch / ARRIVING).unlink()


def _in_use(scratch: Path) -> bool:
    try:
        with FileLock(scratch / "lock", blocking=False):
            return False
    except Timeout:
        return True
