"""A second core changes nothing but the time."""

import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
import torch

from tee4ehr.training.loop.step import TrainingBatch, step, total_loss
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import Recipe
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace, threads
from tests.made_up import random_draft, stored, untrained, whole_batch


@pytest.fixture
def cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return lambda count: monkeypatch.setattr(threads, "_cores", lambda: count)


@pytest.mark.slow
def test_a_seed_gives_the_same_model_on_one_core_and_on_two(tmp_path, cores):
    workspace, found = Workspace(tmp_path), []
    cohort = workspace.add_cohort("ward", random_draft(stays=120))
    for count in (1, 2):
        cores(count)
        options = Options(epochs=2, settings={"dropout": 0.1, "batch_size": 16})
        found.append(train(workspace, cohort, f"on-{count}", options).fingerprint)
    assert found[0] == found[1]


def test_a_step_in_two_threads_has_the_gradients_of_one_backward_pass(tmp_path_factory, cores):
    cores(2)
    cohort = stored(random_draft(), tmp_path_factory)
    inputs, network = untrained(cohort)
    batch = whole_batch(inputs, cohort, (48.0, 20.0))
    loss = sum(total_loss(network.eval(), Recipe(), network(batch), batch))
    plain = torch.autograd.grad(loss, list(network.parameters()))
    with threads.second_thread() as beside:
        step(network, Recipe(), TrainingBatch(batch, None), beside, lambda: None)
    torch.testing.assert_close([weight.grad for weight in network.parameters()], list(plain))


def test_pairs_keep_their_order_and_large_items_run_here(cores):
    cores(2)
    large = np.random.default_rng(0).random(41) < 0.3
    done = list(threads.in_pairs(lambda item: (item, threading.get_ident()), range(41), large.__getitem__))
    here = np.array([thread == threading.get_ident() for _, thread in done])
    assert [item for item, _ in done] == list(range(41))
    assert here[large].all() and not here.all()


def test_background_work_reports_in_the_callers_thread_and_stops_when_closed(cores):
    cores(2)
    relay, heard = threads.Relay(), []
    finish = relay.start(lambda: relay(0.5, "Half") or threading.get_ident())
    relay.follow(lambda *report: heard.append((*report, threading.get_ident())))
    assert heard == [(0.5, "Half", threading.get_ident())] and finish() != threading.get_ident()
    relay.close()
    with pytest.raises(CancelledError):
        relay.start(lambda: relay(1, "Late"))()
