"""A job's work is stored whole or not at all."""

import shutil
from pathlib import Path

import psutil
import pytest
from filelock import Timeout

from drift.errors import InputError
from drift.progress import silent
from tee4ehr.api.requests import NOT_PREPARED, AppendRequest, TrainRequest
from tee4ehr.api.runner import answer
from tee4ehr.api.study import Study
from tee4ehr.api.workspace import Workspace
from tee4ehr.training.options import Options
from tee4ehr.workspace.jobs import REQUEST, commit_lock, start_job
from tee4ehr.workspace.pending import commit, pending
from tee4ehr.workspace.scratch import sweep
from tests.made_up import random_draft
from tests.workspace.test_accidents import contents

TRAIN = TrainRequest(cohort="ward", name="new", options=Options(epochs=1, self_supervised=True))


@pytest.fixture
def workspace(home):
    workspace = Workspace.open()
    workspace.add_cohort("ward", random_draft(stays=60, most_rows=8))
    return workspace


def store(workspace, kind, name, text):
    with workspace.create(kind, name, force=True) as folder:
        (folder / "file").write_text(text)


@pytest.mark.slow
def test_a_model_arrives_with_its_results_and_not_before(workspace, home):
    def nothing_yet(fraction, message):
        assert not [*home.glob("models/*"), *home.glob("rosters/*"), *home.glob("derived/*")], message

    with workspace.scratch() as scratch:
        TRAIN.answer(pending(workspace, scratch), nothing_yet)
        commit(workspace, scratch)
    study = workspace.study("new", "ward")
    assert study.prepared() and study.model.roster_file.parent == home / "rosters"
    assert not list(home.glob("scratch/work-*"))


def test_a_kill_after_any_step_of_the_commit_is_taken_back(workspace, home, tmp_path, monkeypatch):
    store(workspace, "derived", "map", "old")
    before, rename, killed = contents(home), Path.rename, []

    def copy_as_a_kill_leaves_it(path, target):
        rename(path, target)
        killed.append(shutil.copytree(home, tmp_path / f"killed-{len(killed)}"))

    with workspace.scratch() as scratch, monkeypatch.context() as patch:
        for kind, name in (("derived", "map"), ("derived", "scores"), ("model", "new")):
            store(pending(workspace, scratch), kind, name, "new")
        patch.setattr(Path, "rename", copy_as_a_kill_leaves_it)
        commit(workspace, scratch)
    assert len(killed) == 5 and (home / "derived/map/file").read_text() == "new"
    for copy in killed:
        sweep(copy / "scratch")
        assert contents(copy) == before


def test_a_model_that_took_the_name_meanwhile_stays(workspace, home):
    with workspace.scratch() as scratch:
        store(pending(workspace, scratch), "model", "new", "mine")
        store(pending(workspace, scratch), "derived", "scores", "mine")
        store(workspace, "model", "new", "theirs")
        with pytest.raises(InputError, match="stored meanwhile"):
            commit(workspace, scratch)
    assert (home / "models/new/file").read_text() == "theirs" and not workspace.own_names("derived")


@pytest.mark.slow
def test_cancel_after_the_model_is_trained_leaves_nothing(workspace, home):
    before, job = contents(home), start_job(workspace, "topic", "Train", TRAIN)
    runner = psutil.Process(job.pid)
    while not list(home.glob("scratch/*/pending/derived/*")):
        assert job.status().state == "running"
        psutil.wait_procs([runner], timeout=0.02)
    job.cancel()
    assert job.status().state == "cancelled"
    assert {file: content for file, content in contents(home).items() if file.parts[0] != "jobs"} == before


def answered(request, folder):
    """What the runner says when it is done."""
    (folder / REQUEST).write_text(request.model_dump_json())
    said = []
    assert answer(folder, folder / "job" / "progress", silent, said.append) is None
    return said[0]


@pytest.mark.slow
def test_a_model_stays_when_its_results_fail(workspace, tmp_path, monkeypatch):
    def out_of_memory(*_, **__):
        raise MemoryError

    monkeypatch.setattr(Study, "prepare", out_of_memory)
    assert answered(TRAIN, tmp_path) == NOT_PREPARED
    assert workspace.model("new").card.cohort == "ward"


def test_an_append_can_not_be_cancelled_once_the_records_change(home, tmp_path, monkeypatch):
    for month, first in (("may", 0), ("june", 20)):
        rows = "".join(
            f"{stay},{hour},pulse,{70 + stay}\n" for stay in range(first, first + 20) for hour in (1, 2)
        )
        (tmp_path / f"{month}.csv").write_text(f"patient_id,hour,variable,value\n{rows}")
    Workspace.open().import_data(tmp_path / "may.csv", "ward")
    append = Workspace.append

    def cancelled_at_its_end(*given, **options):
        done = append(*given, **options)
        with pytest.raises(Timeout):
            commit_lock(tmp_path / "job").acquire(timeout=0)
        return done

    monkeypatch.setattr(Workspace, "append", cancelled_at_its_end)
    assert "New stays: 20" in answered(AppendRequest(path=tmp_path / "june.csv", cohort="ward"), tmp_path)
