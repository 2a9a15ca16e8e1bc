"""A job's work is stored whole or not at all."""

import shutil
from pathlib import Path

import psutil
import pytest

from drift.errors import InputError
from tee4ehr.api.requests import TrainRequest
from tee4ehr.api.workspace import Workspace
from tee4ehr.training.options import Options
from tee4ehr.workspace.jobs import start_job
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
