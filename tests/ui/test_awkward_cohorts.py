"""Cohorts at the edges train, open on every page, and never get a score that they can't bear."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tee4ehr.analysis.monitoring import monitor
from tee4ehr.analysis.prepare import prepare
from tee4ehr.cli import cli
from tee4ehr.cohort import Variable
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common import tasks
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.workspace import Workspace
from tests.made_up import LABS, SETTINGS, random_draft
from tests.ui.similar_views import SIMILAR_VIEWS, follow

STAYS = 90
TOO_FEW = "too few outcomes"
SCORE = re.compile(r"(?<!Next event )(AUROC|AUPRC)\W+(of\W+)?[01]\.\d")


@pytest.fixture(autouse=True)
def patient_pages(monkeypatch):
    monkeypatch.setattr(tasks, "PATIENCE", 60)


def dated(variables=SETTINGS.variables, **columns):
    draft = random_draft(stays=STAYS)
    patients = draft.patients.assign(admitted=pd.date_range("2020", "2021-12", periods=STAYS), **columns)
    return replace(draft, patients=patients, settings=SETTINGS.model_copy(update={"variables": variables}))


def ready(draft):
    workspace = Workspace.open()
    cohort = workspace.add_cohort("made-up", draft)
    model = train(workspace, cohort, "model", Options(epochs=1, settings={"baseline": False}))
    prepare(workspace, model, cohort, methods=["tsne"])
    return model, monitor(workspace, model, cohort)


def words(app):
    kinds = ("markdown", "caption", "info", "warning", "header", "subheader")
    texts = [element.value for kind in kinds for element in getattr(app.main, kind)]
    texts += [f"{metric.label} {metric.value}" for metric in app.metric]
    return "\n".join([*texts, *(table.value.to_string() for table in app.table)]).replace("\\", "")


def every_page(visit):
    seen = {}
    for name in PAGES:
        app = visit(name)
        seen[name] = words(app)
        for view in SIMILAR_VIEWS[1:] if name == "Similar patients" else ():
            seen[name] += words(follow(app, **view))
    return seen


def said(*command):
    result = CliRunner().invoke(cli, command, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return " ".join((result.stdout + result.stderr).split())


@pytest.mark.slow
def test_no_events(visit, refusal):
    ready(dated(tuple(each.model_copy(update={"event": False}) for each in SETTINGS.variables)))
    seen = every_page(visit)
    assert "reads no events" in seen["Attention"]
    assert "reads the values alone" in seen["Models"]
    assert "reads no events" in refusal("attention", "model", "made-up")
    assert "s00" in said("neighbors", "model", "made-up", "s0003")
    assert "no events" in refusal("train", "made-up", "--name", "other", "--self-supervised")


@pytest.mark.slow
def test_one_variable_with_few_and_unknown_outcomes(visit, command):
    outcome = np.select([np.arange(STAYS) % 9 == 0, np.arange(STAYS) % 3 == 1], [1, np.nan], 0)
    draft = dated((Variable(name="A"),), outcome=outcome)
    _, result = ready(replace(draft, observations=draft.observations.assign(variable="A")))
    seen = every_page(visit)
    assert not SCORE.search("\n".join(seen.values()))
    for page in ("Home", "Similar patients", "Drift", "Models"):
        assert TOO_FEW in seen[page], page

    for text in (
        said("train", "made-up", "--name", "other", "--epochs", "2"),
        *(said(name, "model", "made-up") for name in ("evaluate", "card", "monitor")),
    ):
        assert TOO_FEW in text and not SCORE.search(text)
    scores = command("evaluate", "model", "made-up")
    assert scores["too_few"] and scores["next_event_auroc"] is None
    assert [scores[name] for name in ("auroc", "auprc", "f1", "neighbor_auroc")] == [None] * 4

    assert "10 of 60 (16.7%)" in seen["Home"]
    assert sum(period.rows for period in result.periods) == STAYS
    assert sum(period.known_outcomes for period in result.periods) == 60
    near = command("neighbors", "model", "made-up", "s0003", "-k", STAYS)["neighbors"]
    assert sum(each["outcome"] is None for each in near) == 30


@pytest.mark.slow
def test_thousands_of_rare_variables(visit, command, tmp_path):
    rare = [f"rare {number}" for number in range(3000)]
    draft = dated((*(Variable(name=name) for name in rare), *SETTINGS.variables))
    ids = np.resize(draft.patients["patient_id"], len(rare))
    once = pd.DataFrame({"patient_id": ids, "hour": 3.0, "variable": rare, "value": 1.0, "known_hour": 3.0})
    model, _ = ready(replace(draft, observations=pd.concat([draft.observations, once])))
    assert set(model.card.inputs.variables) == {*LABS, "pulse"}
    assert "reads the 6 variables that most training stays have" in every_page(visit)["Models"]

    (tmp_path / "new.csv").write_text("patient_id,time,variable,value\nx,1,A,1\nx,2,B,1\nx,3,rare 2999,1\n")
    near = command("neighbors", "model", "made-up", "--file", tmp_path / "new.csv")["neighbors"]
    assert max(each["pattern_similarity"] or 0 for each in near) > 0.3
