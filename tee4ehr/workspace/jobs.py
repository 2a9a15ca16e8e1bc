"""Background jobs: requests that a process of their own answers, with their progress on disk.

A job's folder holds its title, its owner, its process id and its progress. Requests and error messages can name a
patient, so they are never written there: the request lies among the job's inputs, which go when it ends.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

import psutil
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from drift.errors import InputError, Option
from drift.options import Frozen
from tee4ehr.workspace.scratch import sweep
from tee4ehr.workspace.store import Sources, Workspace, content_key

State = Literal["running", "done", "failed", "cancelled"]

RECORD, PROGRESS, REQUEST = "job.json", "progress.jsonl", "request.json"
STOPPED = "It stopped before it had finished. Try again."
DYING = 5
"""Seconds to wait for killed processes."""
LONGEST_PART = 800
"""Of an error, in characters, so that it fits in a pipe that nobody is reading yet."""


class Work(Frozen):
    """What a job is asked to do."""

    whole: ClassVar[bool] = True
    """Nothing of it is stored until all of it is done."""
    commits_itself: ClassVar[bool] = False
    """It changes the workspace straight after it reports a progress of 1, and from then on can't be cancelled."""

    @property
    def subject(self) -> Sources:
        """The cohort and the model that a page opens afterwards."""
        return {}


class Record(BaseModel):
    format_version: Literal[1] = 1
    title: str
    pid: int
    owner: str | None = None
    subject: Sources = {}


@dataclass(frozen=True)
class Status:
    state: State
    fraction: float = 0.0
    message: str = "Starting"
    error: InputError | None = None
    """Why it failed, for a page to word."""


@dataclass
class _Child:
    """A runner that this process started. It tells why it failed through a pipe."""

    process: subprocess.Popen[bytes]
    told: bytes | None = None

    def why(self) -> InputError | None:
        if self.told is None:
            self.told = self.process.communicate()[0]
        return _unpacked(self.told)


_children: dict[Path, _Child] = {}


@dataclass(frozen=True)
class Job:
    folder: Path
    title: str
    pid: int
    owner: str | None
    """The signed-in user who started it."""
    subject: Sources = field(default_factory=dict, compare=False)

    def status(self) -> Status:
        alive = self._alive()  # Asked first: a runner writes its last line before it exits.
        last = self._last_line()
        if last.state in ("done", "cancelled") or (last.state == "running" and alive):
            return last
        with _lock(self.folder):
            error = (self._child and self._child.why()) or InputError(STOPPED)
        return Status("failed", last.fraction, str(error), error)

    def cancel(self) -> None:
        if self.status().state != "running":
            return
        with commit_lock(self.folder):
            if self._last_line().state != "running":
                return
            _kill(self.pid)
            with (self.folder / PROGRESS).open("a", encoding="utf-8") as file:
                print(json.dumps({"state": "cancelled", "message": "Cancelled"}), file=file)
        shutil.rmtree(_inputs(self.folder), ignore_errors=True)
        sweep(self.folder.parents[1] / "scratch")

    def forget(self) -> None:
        """Stops the job if it runs, and removes every trace of it."""
        self.cancel()
        if child := self._child:
            child.why()
            del _children[self.folder]
        for folder in (self.folder, _inputs(self.folder)):
            shutil.rmtree(folder, ignore_errors=True)

    @property
    def _child(self) -> _Child | None:
        child = _children.get(self.folder)
        return child if child and child.process.pid == self.pid else None

    def _alive(self) -> bool:
        if self._child:
            return self._child.process.poll() is None
        try:  # The number may have passed to another program.
            return str(self.folder / PROGRESS) in psutil.Process(self.pid).cmdline()
        except psutil.Error:
            return False

    def _last_line(self) -> Status:
        with suppress(FileNotFoundError):
            for line in reversed((self.folder / PROGRESS).read_text(encoding="utf-8").splitlines()):
                with suppress(json.JSONDecodeError):  # The last one may be half written.
                    return Status(**json.loads(line))
        return Status("running")


def start_job(
    workspace: Workspace,
    topic: str,
    title: str,
    request: Work | Callable[[Path], Work],
    owner: str | None = None,
) -> Job:
    """Has one of `tee4ehr.api.requests` answered. There is one job to a topic at a time.

    A `request` that is a function gets a private folder for input files, which goes when the job ends.
    """
    folder = workspace.folder("jobs") / content_key("job", topic)
    inputs = _inputs(folder)
    with _lock(folder):
        if earlier := _read(folder):
            if earlier.status().state == "running":
                raise InputError(f"'{earlier.title}' is still running. Wait for it, or cancel it.")
            earlier.forget()
        for new in (folder, inputs):
            shutil.rmtree(new, ignore_errors=True)
            new.mkdir(mode=0o700, parents=True)
        try:
            stored = request if isinstance(request, Work) else request(inputs)
            (inputs / REQUEST).write_text(stored.model_dump_json(), encoding="utf-8")
            process = _launch(workspace, folder)
        except BaseException:
            shutil.rmtree(inputs)
            raise
        _children[folder] = _Child(process)
        record = Record(title=title, pid=process.pid, owner=owner, subject=stored.subject)
        (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    return Job(folder, title, process.pid, owner, record.subject)


def find_job(workspace: Workspace, topic: str) -> Job | None:
    """The latest job on a topic, whoever started it."""
    return None if workspace.root is None else _read(workspace.root / "jobs" / content_key("job", topic))


def running_jobs(workspace: Workspace) -> list[Job]:
    folders = [] if workspace.root is None else sorted((workspace.root / "jobs").glob("job-*"))
    return [job for job in map(_read, folders) if job and job.status().state == "running"]


def clear_abandoned_inputs(workspace: Workspace) -> None:
    """A runner removes its input files as it ends. This removes those of one that was killed."""
    for inputs in list((workspace.root / "uploads").glob("job-*")) if workspace.root else ():
        folder = workspace.folder("jobs") / inputs.name
        with _lock(folder):
            job = _read(folder)
            if job is None or job.status().state != "running":
                shutil.rmtree(inputs, ignore_errors=True)


def commit_lock(folder: Path) -> FileLock:
    """A runner holds it while it stores its work and says so, and so it can't be cancelled between the two."""
    return FileLock(folder.parent / "ending.lock")


def packed(error: InputError) -> bytes:
    """For the pipe. Its options stay options, so that the page can name its own fields."""
    parts = [vars(part) if isinstance(part, Option) else part[:LONGEST_PART] for part in error.args]
    return json.dumps(parts).encode()


def _unpacked(told: bytes) -> InputError | None:
    with suppress(ValueError):  # A killed runner tells nothing, or half.
        return InputError(*(part if isinstance(part, str) else Option(**part) for part in json.loads(told)))
    return None


def _kill(pid: int) -> None:
    """Returns once the runner and its workers have let go of their files."""
    doomed = []
    with suppress(psutil.NoSuchProcess):
        runner = psutil.Process(pid)
        doomed = [runner, *runner.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + DYING
    for process in doomed:
        with suppress(psutil.NoSuchProcess):  # A zombie's other threads may still be ending.
            while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                if time.monotonic() > deadline:
                    return
                time.sleep(0.01)


def _launch(workspace: Workspace, folder: Path) -> subprocess.Popen[bytes]:
    # In a checkout that was never installed, the job's Python must be told where the packages are.
    search = [str(Path(__file__).resolve().parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    runner = [sys.executable, "-P", "-m", "tee4ehr.api.runner"]
    return subprocess.Popen(
        [*runner, str(folder / PROGRESS), str(_inputs(folder))],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"TEE4EHR_HOME": str(workspace.root), "PYTHONPATH": os.pathsep.join(search)},
    )


def _read(folder: Path) -> Job | None:
    try:
        record = Record.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return None
    return Job(folder, record.title, record.pid, record.owner, record.subject)


def _inputs(folder: Path) -> Path:
    return folder.parent.parent / "uploads" / folder.name


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.parent / "jobs.lock", is_singleton=True)
