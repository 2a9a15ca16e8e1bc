import os
import subprocess
import sys
import time

import psutil
import pytest

from drift.errors import InputError
from tee4ehr.workspace.jobs import STOPPED, find_job, running_jobs, start_job
from tee4ehr.workspace.store import Workspace


@pytest.fixture
def workspace(home):
    return Workspace(home)


def ended(job):
    deadline = time.monotonic() + 60
    while (status := job.status()).state == "running":
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return status


def command_process(job):
    while not (children := psutil.Process(job.pid).children()):
        time.sleep(0.01)
    return children[0]


def state_seen_by_another_server(home, topic):
    code = f"""
from tee4ehr.workspace.jobs import find_job
from tee4ehr.workspace.store import Workspace
print(find_job(Workspace.open({str(home)!r}), {topic!r}).status().state)"""
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def importing(folder, name="one"):
    return ["import", str(folder), "--name", name]


def test_runs_its_commands_in_order_in_its_own_workspace(tmp_path, tiny_p12):
    workspace = Workspace(tmp_path / "elsewhere")
    job = start_job(workspace, "topic", "Two imports", [importing(tiny_p12), importing(tiny_p12, "two")])
    assert find_job(workspace, "topic") == job
    assert running_jobs(workspace) == [job]
    assert (ended(job).state, job.status().fraction) == ("done", 1)
    assert workspace.names("cohort") == ["one", "two"]
    assert running_jobs(workspace) == []


def test_a_refusal_is_shown_stops_the_rest_and_is_not_stored(workspace, tmp_path, tiny_p12):
    job = start_job(workspace, "topic", "Import", [importing(tmp_path / "Jane-Roe"), importing(tiny_p12)])
    status = ended(job)
    assert status.state == "failed"
    assert "Jane-Roe" in status.message
    assert workspace.names("cohort") == []
    stored = [file.read_bytes() for file in workspace.root.rglob("*") if file.is_file()]
    assert stored
    assert not any(b"Jane-Roe" in content for content in stored)


def test_one_job_to_a_topic_until_it_is_cancelled(workspace, tiny_p12):
    def plan(inputs):
        (inputs / "upload.txt").write_text("private")
        return [importing(tiny_p12)]

    job = start_job(workspace, "topic", "Import", plan)
    command = command_process(job)
    command.suspend()
    with pytest.raises(InputError, match="still running"):
        start_job(workspace, "topic", "Again", [])
    assert state_seen_by_another_server(workspace.root, "topic") == "running"

    job.cancel()
    assert job.status().state == "cancelled"
    assert not psutil.wait_procs([command], timeout=1)[1] or command.status() == psutil.STATUS_ZOMBIE
    assert not list(workspace.root.rglob("upload.txt"))
    assert ended(start_job(workspace, "topic", "Again", [])).state == "done"


def test_fails_when_its_command_dies(workspace, tiny_p12):
    job = start_job(workspace, "topic", "Import", [importing(tiny_p12)])
    command_process(job).kill()
    assert ended(job).state == "failed"
    assert "tee4ehr import" in job.status().message


def test_fails_when_its_own_process_dies(workspace, tiny_p12):
    job = start_job(workspace, "topic", "Import", [importing(tiny_p12)])
    psutil.Process(job.pid).kill()
    assert (ended(job).state, job.status().message) == ("failed", STOPPED)
    assert state_seen_by_another_server(workspace.root, "topic") == "failed"


def test_a_reused_process_number_is_not_taken_for_the_job(workspace):
    job = start_job(workspace, "topic", "Nothing", [])
    ended(job)
    (job.folder / "progress.jsonl").unlink()
    record = job.folder / "job.json"
    record.write_text(record.read_text().replace(str(job.pid), str(os.getpid())))
    assert find_job(workspace, "topic").status().state == "failed"


def test_the_demo_starts_none():
    with pytest.raises(InputError, match="read-only"):
        start_job(Workspace.demo(), "topic", "Nothing", [])
