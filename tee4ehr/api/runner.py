"""The process behind a background job: `python -m tee4ehr.api.runner PROGRESS INPUTS`.

It answers the request among its inputs, appends its progress to a file, and says on standard output why it failed.
"""

import json
import os
import shutil
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.api.requests import read_request
from tee4ehr.api.workspace import Workspace
from tee4ehr.workspace.jobs import REQUEST, commit_lock, packed
from tee4ehr.workspace.pending import commit, pending


def answer(inputs: Path, log: Path, note: Progress, done: Callable[[str], None]) -> InputError | None:
    """Answers the request. An unforeseen exception's words can quote a patient, so only its type and place are told."""
    try:
        request, workspace = read_request((inputs / REQUEST).read_bytes()), Workspace.open()
        lock = commit_lock(log.parent)
        with workspace.scratch() as scratch, ExitStack() as held:

            def progress(fraction: float, message: str) -> None:
                if request.commits_itself and fraction == 1:
                    held.enter_context(lock)
                note(fraction, message)

            said = request.answer(pending(workspace, scratch) if request.whole else workspace, progress)
            with lock:
                commit(workspace, scratch)
                done(said or "")
        return None
    except InputError as error:
        return error
    except OSError as error:
        return InputError(str(error))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return InputError(
            f"It stopped unexpectedly: {type(error).__name__} in {Path(place.filename).name}, line {place.lineno}."
        )


def main(log: Path, inputs: Path) -> None:
    last: tuple[int, str, str] | None = None

    def note(fraction: float, message: str, state: str = "running") -> None:
        nonlocal last
        if (step := (int(fraction * 100), message, state)) != last:
            last = step
            with log.open("a", encoding="utf-8") as file:
                print(json.dumps({"state": state, "fraction": fraction, "message": message}), file=file)

    def done(said: str) -> None:
        shutil.rmtree(inputs, ignore_errors=True)
        note(1, said, "done")

    # Neither what a library prints nor a worker process may get hold of the pipe.
    with os.fdopen(os.dup(1), "wb") as pipe, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        if error := answer(inputs, log, note, done):
            shutil.rmtree(inputs, ignore_errors=True)
            note(0, "Failed", "failed")
            pipe.write(packed(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
