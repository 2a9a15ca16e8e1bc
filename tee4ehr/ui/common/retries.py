"""The requests of jobs that may have to be tried again. They can hold uploads, so none is kept for long."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

from tee4ehr.api.requests import Request
from tee4ehr.ui.common.signing_out import on_sign_out
from tee4ehr.workspace.jobs import find_job
from tee4ehr.workspace.store import Workspace

CHECK_SECONDS, AFTER_FAILURE_SECONDS = 60, 3600

Asked = Request | Callable[[Path], Request]
"""A function gets a private folder for uploads."""


@dataclass
class _Kept:
    request: Asked
    owner: str | None
    failed_seconds: int = 0


_kept: dict[tuple[Path | None, str], _Kept] = {}


def remember(workspace: Workspace, topic: str, request: Asked, owner: str | None) -> None:
    """Until its job has ended, or for an hour more if that failed, whether or not a page follows it."""
    _kept[workspace.root, topic] = kept = _Kept(request, owner)
    _check_later(workspace, topic, id(kept))


def recall(workspace: Workspace, topic: str) -> Asked | None:
    kept = _kept.get((workspace.root, topic))
    return kept.request if kept else None


def drop(workspace: Workspace, topic: str) -> None:
    _kept.pop((workspace.root, topic), None)


def drop_all() -> None:
    _kept.clear()


@on_sign_out
def _drop_own(owner: str) -> None:
    for key, kept in list(_kept.items()):
        if kept.owner == owner:
            _kept.pop(key, None)


def _check_later(workspace: Workspace, topic: str, identity: int) -> None:
    """The timer holds no request, or it would keep one that was dropped."""
    timer = Timer(CHECK_SECONDS, _check, (workspace, topic, identity))
    timer.daemon = True
    timer.start()


def _check(workspace: Workspace, topic: str, identity: int) -> None:
    kept = _kept.get((workspace.root, topic))
    if kept is None or id(kept) != identity:
        return
    state = job.status().state if (job := find_job(workspace, topic)) else None
    kept.failed_seconds += CHECK_SECONDS * (state == "failed")
    if state in ("running", "failed") and kept.failed_seconds < AFTER_FAILURE_SECONDS:
        _check_later(workspace, topic, identity)
    else:
        drop(workspace, topic)
