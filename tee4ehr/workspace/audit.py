"""The audit log: who was shown which patients. It is the only log that may name one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from threading import Lock

from pydantic import BaseModel, ValidationError

from drift.errors import InputError
from tee4ehr.workspace.store import Workspace

LOG = "audit.jsonl"
_writing = Lock()


class Entry(BaseModel):
    time: datetime
    user: str
    action: str
    source: str
    """The cohort, or the uploaded file."""
    patients: list[str]


def record(workspace: Workspace, user: str, action: str, source: str, patients: Sequence[str] = ()) -> None:
    """Call it before showing them: what can't be recorded is refused. The demo has no patients, and no log."""
    if workspace.root is None:
        return
    entry = Entry(time=datetime.now(UTC), user=user, action=action, source=source, patients=list(patients))
    try:
        workspace.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = workspace.root / LOG
        with _writing, open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            if path.stat().st_mode & 0o077:  # as after a restore, or a rotation
                path.chmod(0o600)
            log.seek(max(log.tell() - 1, 0))
            torn = log.read(1) not in (b"", b"\n")  # by a full disk
            log.write(b"\n" * torn + entry.model_dump_json().encode() + b"\n")
    except OSError as error:
        raise InputError(
            f"The audit log can't be written ({error.strerror}), so no patient is shown. Tell whoever runs this server."
        ) from error


def entries(workspace: Workspace, user: str | None = None, patient: str | None = None) -> Iterator[Entry]:
    """Oldest first. A torn line is passed over: its patients were never shown."""
    if workspace.root is None or not (workspace.root / LOG).exists():
        return
    with (workspace.root / LOG).open("rb") as log:
        for line in log:
            with suppress(ValidationError):
                entry = Entry.model_validate_json(line)
                if (user or entry.user).lower() == entry.user.lower() and patient in (None, *entry.patients):
                    yield entry
