"""Work of several steps that is stored whole or not at all.

It writes to a workspace of its own inside the scratch folder, through which the user's shows.
"""

import json
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from drift.errors import InputError
from tee4ehr.cohort.task import RECORDS
from tee4ehr.workspace.scratch import ARRIVING, PENDING, RENAME_LOCK, REPLACED
from tee4ehr.workspace.store import FOLDERS, ROSTERS, Workspace

IN_ORDER = (RECORDS, ROSTERS, FOLDERS["derived"], FOLDERS["cohort"], FOLDERS["model"])
"""Whoever finds a cohort or a model finds all that belongs to it."""

AnyWorkspace = TypeVar("AnyWorkspace", bound=Workspace)


def pending(workspace: AnyWorkspace, scratch: Path) -> AnyWorkspace:
    """What is stored in it goes with `scratch`, unless it is committed."""
    return type(workspace)(scratch / PENDING, workspace.shipped)


def commit(workspace: Workspace, scratch: Path) -> None:
    """If this stops halfway, clearing `scratch` takes it all back. No cohort or model is replaced."""
    held = scratch / PENDING
    arriving = [(path.parent.name, path.name) for name in IN_ORDER for path in (held / name).glob("*")]
    with FileLock(workspace.folder("scratch") / RENAME_LOCK):
        for kind in ("cohort", "model"):
            for name in workspace.own_names(kind):
                if (FOLDERS[kind], name) in arriving:
                    raise InputError(f"Another {kind} called '{name}' was stored meanwhile, and it stays.")
        (scratch / "list").write_text(json.dumps(arriving), encoding="utf-8")
        (scratch / "list").rename(scratch / ARRIVING)
        for folder, name in arriving:
            if (target := workspace.folder(folder) / name).exists():
                (scratch / REPLACED / folder).mkdir(parents=True, exist_ok=True)
                target.rename(scratch / REPLACED / folder / name)
            (held / folder / name).rename(target)
        (scratch / ARRIVING).unlink()
