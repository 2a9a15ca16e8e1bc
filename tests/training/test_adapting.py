"""Adapting a model, with planted truths."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from drift.errors import InputError
from drift.progress import silent
from drift.statistics.auroc import auroc
from tee4ehr.api.requests import AdaptRequest
from tee4ehr.api.workspace import Workspace
from tee4ehr.cohort import Draft, Settings, Variable
from tee4ehr.training.adapting import methods
from tee4ehr.training.adapting.rule import Judge
from tee4ehr.training.adapting.stays import LocalStays
from tee4ehr.training.models.adaptation import METHODS
from tee4ehr.training.options import Options
from tee4ehr.workspace.pending import commit, pending

TINY = {"layers": 1, "baseline": False, "tree_weight": 0, "guide_weight": 0, "learning_rate": 0.02}
NAMES = ("Lactate", "Sodium", "Potassium")


def hospital(seed, stays, *, shift=0.0, cause=0, names=NAMES, **settings):
    """One variable's value sets the odds. Each person has two stays."""
    rng = np.random.default_rng(seed)
    level, ids = rng.normal(size=(stays, 3)), np.array([f"h{seed}-{stay:05}" for stay in range(stays)])
    patients = {
        "patient_id": ids,
        "person_id": [f"p{seed}-{stay // 2:05}" for stay in range(stays)],
        "end_hour": 60.0,
        "outcome": rng.random(stays) < expit(2 * level[:, cause] - 1 + shift),
        "site": np.where(np.arange(stays) < stays // 4 * 2, "South", "North"),
    }
    observations = {
        "patient_id": ids.repeat(3),
        "hour": rng.integers(0, 3, 3 * stays) * 1.0,
        "variable": np.tile(names, stays),
        "value": (level * [0.5, 4, 0.4] + [2.5, 140, 4.2]).ravel(),
    }
    variables = tuple(Variable(name=name, unit="mmol/L") for name in names)
    settings = Settings(variables=variables, **{"window": 24} | settings)
    return Draft(pd.DataFrame(patients), pd.DataFrame(observations), settings)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workspace = Workspace.open(tmp_path_factory.mktemp("parent"))
    workspace.add_cohort("first", hospital(0, 1000, credit="By the first.", window=48))
    workspace.train("first", "parent", epochs=4, settings=TINY)
    return workspace.root


@pytest.fixture
def workspace(trained, home, monkeypatch):
    monkeypatch.setattr(methods, "RETRAINING", TINY | {"epochs": 3})
    return Workspace.open(shutil.copytree(trained, home))


def risks(workspace, model, cohort):
    return workspace.study(model, cohort).embeddings()["risk"].to_numpy()


@pytest.mark.slow
def test_an_unchanged_hospital_keeps_the_model_under_its_own_names(workspace, command):
    workspace.add_cohort("local", hospital(1, 400, names=("lactic acid", "Na", "K"), outcome_label="expired"))
    found = command("adapt", "parent", "local", "--name", "new", "--test", "site=South")
    assert (found["method"], found["parent"]) == ("none", "parent")
    assert found["held_out"]["stays"] == (workspace.cohort("local").patients["site"] == "South").sum()
    assert np.array_equal(risks(workspace, "new", "local"), risks(workspace, "parent", "local"))
    assert "whose outcome has another name" in workspace.model("new").card.cautions[-1]


@pytest.mark.slow
def test_shifted_odds_are_recalibrated_and_the_model_outlives_its_parent(workspace):
    local = workspace.add_cohort("local", hospital(2, 600, shift=-1.3, credit="By the second."))
    with workspace.scratch() as scratch:
        request = AdaptRequest(model="parent", cohort="local", name="new")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("tee4ehr.api.study.Study.prepare", lambda *_, **__: None)
            request.answer(pending(workspace, scratch), silent)
        commit(workspace, scratch)
    first = workspace.cohort("first")
    seen = workspace.model("parent").seen(first)
    workspace.deletion("model", "parent").carry_out()
    model = workspace.model("new")
    assert model.card.adaptation.method == "recalibrated"
    assert risks(workspace, "new", "local").mean() == pytest.approx(local.outcomes.mean(), rel=0.12)
    assert model.card.credit == "By the second. By the first."
    assert np.array_equal(model.seen(first), seen)
    assert np.array_equal(model.seen(local), model.roles(local) != "test")

    person = first.patients["person_id"][seen].iloc[0]
    erasure = workspace.forgetting("first", person)
    erasure.carry_out()
    assert erasure.models == ["new"]
    rosters = list((workspace.root / "rosters").glob("*.parquet"))
    assert sorted(len(pd.read_parquet(each)) for each in rosters) == [600, 998]
    assert not any(each in (model.folder / "model.json").read_text() for each in ("h0-", "h2-", "p0-"))
    workspace.deletion("cohort", "first", with_models=True).carry_out()
    assert not any(each.exists() for each in rosters)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "epochs", "method"), [(1e-5, 3, "retrained"), (0.02, 1, "fine-tuned")])
def test_another_outcome_gets_a_deeper_method(workspace, monkeypatch, rate, epochs, method):
    monkeypatch.setitem(methods.FINE_TUNING, "learning_rate", rate)
    monkeypatch.setitem(methods.RETRAINING, "epochs", epochs)
    local = workspace.add_cohort("local", hospital(3, 400, cause=1, window=12))
    before = risks(workspace, "parent", "local")
    found = (study := workspace.study("parent", "local")).adapt("new")
    assert found.method == method
    ours, theirs = found.held_out["auroc"]
    assert ours > 0.75 > 0.65 > theirs
    held_out = found.model.roles(local) == "test"
    assert auroc(local.outcomes[held_out], risks(workspace, "new", "local")[held_out]) == pytest.approx(ours)
    assert len(found.figure().data) == 3 and "(untouched" in found._repr_html_()
    assert np.allclose(study.embeddings(until=11)["risk"], before, atol=0.1), "the parent has changed"


def test_folds_keep_people_together_and_leave_out_the_parents(workspace):
    old, new = hospital(0, 1000), hospital(4, 200)
    both = replace(
        old,
        patients=pd.concat([old.patients, new.patients]),
        observations=pd.concat([old.observations, new.observations]),
    )
    cohort, parent = workspace.add_cohort("grown", both), workspace.model("parent")
    local = LocalStays.of(parent, cohort, Options())
    parts = [*local.folds(0), local.held_out]
    assert np.array_equal(np.sort(np.concatenate(parts)), np.flatnonzero(~parent.seen(cohort)))
    assert sum(len(set(cohort.persons[each])) for each in parts) == (~parent.seen(cohort)).sum() / 2


def test_what_cannot_be_adapted_is_refused(workspace, refusal):
    few = hospital(5, 60, shift=-3)
    workspace.add_cohort("few", few)
    workspace.add_cohort("blank", replace(few, patients=few.patients.drop(columns="outcome")))
    workspace.train("blank", "riskless", epochs=1, settings=TINY)
    for model, cohort, said in [
        ("parent", "few", "too few outcomes"),
        ("parent", "blank", "has no outcomes"),
        ("riskless", "first", "gives no risk"),
    ]:
        assert said in refusal("adapt", model, cohort, "--name", "new")
    assert "simulated patients" in workspace.model("demo").why_not_adaptable(workspace.cohort("first"))
    with pytest.raises(InputError, match="another name"):
        workspace.study("parent", "first").adapt("parent", force=True)


def chosen(rng, stays, shift, noise):
    """The deeper methods see the true log odds with one noise, and the simpler two with another."""
    truth = rng.normal(-2.9, 1.3, stays)
    simple = truth + rng.normal(0, noise, stays)
    found = [simple + shift, simple, *(truth + rng.normal(0, 0.3, (2, stays)))]
    judge = Judge(1.0 * (rng.random(stays) < expit(truth)), np.arange(stays))
    candidates = judge.candidates(dict(zip(METHODS, map(expit, found), strict=True)))
    return next(each.method for each in candidates if each.adequate)


@pytest.mark.parametrize(
    ("shift", "noise", "right"), [(0, 0.3, {"none"}), (0.8, 0.3, {"recalibrated"}), (0, 1.5, METHODS[2:])]
)
def test_the_rule_follows_the_truth_and_not_noise(shift, noise, right):
    rng = np.random.default_rng(0)
    assert np.mean([chosen(rng, 800, shift, noise) in right for _ in range(100)]) >= 0.85
