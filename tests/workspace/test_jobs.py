import os
import subprocess
import sys
import time

import psutil
import pytest

from drift.errors import InputError
from tee4ehr.api.requests import ImportRequest
from tee4ehr.api.runner import answer
from tee4ehr.readers import ImportOptions
from tee4ehr.ui.common.text import as_field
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


def state_seen_by_another_server(home, topic):
    code = f"""
from tee4ehr.api.requests import ImportRequest
from tee4ehr.api.runner import answer
from tee4ehr.readers import ImportOptions
from tee4ehr.ui.common.text import as_field
from tee4ehr.workspace.jobs import find_job
from tee4ehr.workspace.store import Workspace
print(find_job(Workspace.open({str(home)!r}), {topic!r}).status().state)"""
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def importing(folder, name="one", **options):
    return ImportRequest(path=folder, name=name, options=ImportOptions(**options))


@pytest.mark.slow
def test_answers_its_request_in_its_own_workspace(tmp_path, tiny_p12):
    workspace = Workspace(tmp_path / "elsewhere")
    job = start_job(workspace, "topic", "Import", importing(tiny_p12, window=12))
    assert find_job(workspace, "topic") == job
    assert running_jobs(workspace) == [job]
    assert (ended(job).state, job.status().fraction) == ("done", 1)
    assert workspace.cohort("one").settings.window == 12
    assert running_jobs(workspace) == []


@pytest.mark.slow
def test_a_refusal_is_shown_and_is_neither_stored_nor_in_the_command_line(workspace, tmp_path):
    job = start_job(workspace, "topic", "Import", importing(tmp_path / "Jane-Roe"))
    assert "Jane-Roe" not in " ".join(psutil.Process(job.pid).cmdline())
    status = ended(job)
    assert status.state == "failed"
    assert "Jane-Roe" in status.message
    assert workspace.names("cohort") == []
    stored = [file.read_bytes() for file in workspace.root.rglob("*") if file.is_file()]
    assert stored
    assert not any(b"Jane-Roe" in content for content in stored)


@pytest.mark.slow
def test_a_refusal_names_the_field_of_the_page(workspace, tiny_p12):
    status = ended(start_job(workspace, "topic", "Import", importing(tiny_p12, time_zone="UTC")))
    assert status.error.worded(as_field).startswith("“Time zone” doesn't apply")


def test_an_unforeseen_error_is_told_by_its_place_alone(home, tmp_path, monkeypatch):
    monkeypatch.setattr(ImportRequest, "answer", lambda request, *_: {}[request.name])
    (tmp_path / "request.json").write_text(importing(tmp_path, "Jane-Roe").model_dump_json())
    told = str(answer(tmp_path, tmp_path / "log", print, print))
    assert "KeyError in test_jobs.py" in told and "Jane-Roe" not in told


@pytest.mark.slow
def test_one_job_to_a_topic_until_it_is_cancelled(workspace, tiny_p12):
    def request(inputs):
        (inputs / "upload.txt").write_text("private")
        return importing(tiny_p12)

    job = start_job(workspace, "topic", "Import", request)
    process = psutil.Process(job.pid)
    process.suspend()
    with pytest.raises(InputError, match="still running"):
        start_job(workspace, "topic", "Again", request)
    assert state_seen_by_another_server(workspace.root, "topic") == "running"

    job.cancel()
    assert job.status().state == "cancelled"
    assert not psutil.wait_procs([process], timeout=5)[1]
    assert not list(workspace.root.rglob("upload.txt")) and not list(workspace.root.rglob("request.json"))
    assert ended(start_job(workspace, "topic", "Again", request)).state == "done"


@pytest.mark.slow
def test_fails_when_its_own_process_dies(workspace, tiny_p12):
    job = start_job(workspace, "topic", "Import", importing(tiny_p12))
    psutil.Process(job.pid).kill()
    assert (ended(job).state, job.status().message) == ("failed", STOPPED)
    assert state_seen_by_another_server(workspace.root, "topic") == "failed"


@pytest.mark.slow
def test_a_reused_process_number_is_not_taken_for_the_job(workspace, tmp_path):
    job = start_job(workspace, "topic", "Nothing", importing(tmp_path / "missing"))
    ended(job)
    (job.folder / "progress.jsonl").unlink()
    record = job.folder / "job.json"
    record.write_text(record.read_text().replace(str(job.pid), str(os.getpid())))
    assert find_job(workspace, "topic").status().state == "failed"


def test_the_demo_starts_none(tmp_path):
    with pytest.raises(InputError, match="read-only"):
        start_job(Workspace.demo(), "topic", "Nothing", importing(tmp_path / "missing"))
