"""Where a watch is kept: one file for each model and cohort."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from drift.errors import InputError, Option
from tee4ehr.analysis.watching.records import Watch
from tee4ehr.workspace import Workspace, content_key
from tee4ehr.workspace.store import Kind

FOLDER = "watches"


def stored_watch(workspace: Workspace, model: str, cohort: str) -> Watch | None:
    file = workspace.root and workspace.root / FOLDER / _name(model, cohort)
    if not (file and file.exists()):
        return None
    try:
        return Watch.model_validate_json(file.read_bytes())
    except ValidationError as error:
        raise InputError(
            f"The watch of '{model}' on '{cohort}' is damaged, or comes from a newer version. Start it anew with ",
            Option("restart"),
            ".",
        ) from error


def save_watch(workspace: Workspace, watch: Watch) -> None:
    with workspace.replacing(workspace.folder(FOLDER) / _name(watch.model, watch.cohort)) as draft:
        draft.write_text(watch.model_dump_json(), encoding="utf-8")


def one_at_a_time(workspace: Workspace) -> FileLock:
    """Two runs at once would both call a finding new."""
    return FileLock(workspace.folder("scratch") / "watch.lock")


def watch_files(workspace: Workspace, kind: Kind, name: str) -> list[Path]:
    """Those of a model or of a cohort, damaged or not."""
    found = (workspace.root / FOLDER).glob(f"*{content_key(kind, name)}*.json") if workspace.root else ()
    return sorted(found)


def remove_watches(workspace: Workspace, kind: Kind, name: str) -> None:
    with one_at_a_time(workspace):
        for file in watch_files(workspace, kind, name):
            with suppress(FileNotFoundError):
                file.unlink()


def _name(model: str, cohort: str) -> str:
    return f"{content_key('model', model)}-{content_key('cohort', cohort)}.json"
