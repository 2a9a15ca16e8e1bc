"""The Similar patients page: links, filters, the hidden future, awkward stays, and the work that it waits for."""

import json
import subprocess
import sys
from base64 import b64decode
from concurrent.futures import CancelledError
from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest

from tee4ehr.analysis.comparison.sentences import UNSTEADY
from tee4ehr.analysis.lookup import stay_key
from tee4ehr.analysis.prepare import prepare
from tee4ehr.cohort import Column
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common import tasks
from tee4ehr.ui.common.sharing import opaque
from tee4ehr.workspace import Workspace
from tests.made_up import SETTINGS, random_draft
from tests.ui.similar_views import SIMILAR_VIEWS, TABS, follow

EMPTY, LATE, NO_UNIT, PATIENT, DIES_EARLY = 0, 2, 3, 4, 6


def draft(window=48):
    made = random_draft(stays=40)
    made.patients.loc[NO_UNIT, "unit"] = None
    made.patients["codes"] = "I10"
    rows = made.observations
    columns = SETTINGS.columns | {"codes": Column(codes="icd10")}
    settings = SETTINGS.model_copy(update={"window": window, "columns": columns})
    return replace(
        made, observations=rows[(rows["patient_id"] != "s0002") | (rows["hour"] > 12)], settings=settings
    )


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """In the cohort `other`, one patient has another future after hour 12."""
    workspace, other = Workspace.open(tmp_path_factory.mktemp("similar")), draft()
    other.patients.loc[PATIENT, ["outcome", "end_hour", "codes"]] = [False, 90.0, "E11"]
    other.patients.loc[DIES_EARLY, ["outcome", "outcome_hour"]] = [True, 29.5]
    later = (other.observations["patient_id"] == "s0004") & (other.observations["hour"] > 12)
    other.observations.loc[later, ["variable", "value"]] = ["E", 7.0]
    options = {"epochs": 1, "settings": {"baseline": False}}
    for name, made in (("made-up", draft()), ("other", other), ("whole", draft(None))):
        cohort = workspace.add_cohort(name, made)
        if name != "other":
            variant = {"variant": "tee+dam-ae"} if name == "whole" else {}
            model = train(workspace, cohort, name, Options(**options, **variant))
        prepare(workspace, model, cohort, methods=["tsne"])
    return workspace


@pytest.fixture
def open_stay(visit, home, workspace, monkeypatch):
    monkeypatch.setenv("TEE4EHR_HOME", str(workspace.root))
    monkeypatch.setattr(tasks, "PATIENCE", 60)

    def run(row, cohort="made-up", **link):
        model = "whole" if cohort == "whole" else "made-up"
        stay = row if isinstance(row, str) else stay_key(workspace.cohort(cohort), row)
        return visit("Similar patients", cohort, model, stay=stay, **link)

    return run


def said(app):
    kinds = ("markdown", "caption", "info", "warning", "header")
    return "\n".join(each.value for kind in kinds for each in getattr(app.main, kind)).replace("\\", "")


@pytest.mark.parametrize("cohort", ["made-up", "whole"])
@pytest.mark.slow
def test_every_view_opens(open_stay, cohort):
    app = open_stay(5, cohort)
    assert len(app.tabs) == 5
    for view in SIMILAR_VIEWS:
        follow(app, **view, hour="24" if view.get("part") == "models" else "inf")
        assert len(app.tabs[TABS.index(view["tab"])].children) > 0
        assert " of 10 similar stays had the outcome" in app.header[0].value
    assert app.get("plotly_chart") and UNSTEADY in said(app)


@pytest.mark.slow
def test_nothing_of_the_patients_future_shows_until_asked_for(open_stay):
    def seen(app):
        charts = [json.loads(each.proto.spec) for each in app.get("plotly_chart")]
        tables = [each.value.to_dict() for each in app.table]
        text = [
            each.value
            for each in (*app.tabs[TABS.index(app.query_params.get("tab", TABS[0]))].markdown, *app.header)
        ]
        return charts, tables, text, app.select_slider[0].options

    apps = [open_stay(PATIENT, cohort, hour="12") for cohort in ("made-up", "other")]
    for view in (
        {"tab": "their-course"},
        {"tab": "why-these", "view": "orders"},
        {"tab": "this-patient"},
        {"tab": "research", "part": "next"},
    ):
        first, second = (seen(follow(app, **view, future="off")) for app in apps)
        assert first == second and "The record ends" not in said(apps[0]), view
        first, second = (seen(follow(app, future="on")) for app in apps)
        assert first != second, view
    assert "Known only later] Had the outcome: **yes**" in said(apps[0])
    assert "**at hour 48**, not at hour 12" in said(follow(apps[0], part="map"))
    apps[0].text_input(key="patient-search").set_value("s0005").run()
    assert not apps[0].toggle(key="future").value


@pytest.mark.parametrize(("row", "link"), [(EMPTY, {}), (LATE, {"hour": "12"})])
@pytest.mark.slow
def test_an_empty_record_gets_no_risk_and_no_match(open_stay, row, link):
    app = open_stay(row, **link)
    assert "This record is empty" in app.warning[0].value
    assert not app.header and not app.tabs
    if row == LATE:
        assert "Predicted risk" in said(app.number_input[0].set_value(48.0).run())
        assert "Latest" in follow(app, tab="this-patient").get("html")[0].proto.body
        drawn = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][0]["x"]
        assert np.frombuffer(b64decode(drawn["bdata"]), drawn["dtype"]).min() > 12


@pytest.mark.parametrize(
    ("key", "notice"), [("0" * 16, "isn't in this cohort"), ("new-0a", "no longer here")]
)
@pytest.mark.slow
def test_a_link_that_leads_nowhere_opens_nobody_else(open_stay, key, notice):
    app = open_stay(key).run()
    assert notice in app.warning[0].value and app.query_params["stay"] == key
    assert not app.header and not app.text_input(key="patient-search").value
    assert "Patient s0005" in said(app.text_input(key="patient-search").set_value("s0005").run())


@pytest.mark.slow
def test_filters_show_and_one_that_cannot_apply_is_said(open_stay, workspace):
    ages = {"ranges": opaque("age"), f"from-{opaque('age')}": "40", f"to-{opaque('age')}": "70"}
    app = open_stay(NO_UNIT, same=opaque("unit"), tab="what-happened", **ages)
    assert "**unit** is unknown for this patient" in said(app) and "age 40 to 70]" in said(app)
    app.text_input(key="patient-search").set_value("s0005").run()
    unit, table = workspace.cohort("made-up").patients["unit"][5], app.table[0].value
    assert f"unit: {unit}]" in said(app) and "is unknown" not in said(app)
    assert set(table["Unit"]) == {unit} and pd.to_numeric(table["Age"]).between(40, 70).all()


@pytest.mark.slow
def test_an_hour_is_typed_and_any_neighbor_opens_beside_the_patient(open_stay):
    app = open_stay(5, tab="what-happened")
    app.number_input[0].set_value(12.5).run()
    assert app.select_slider[0].value == 12.5 and app.query_params["hour"] == "12.5"
    last = app.table[0].value["Patient"].iloc[-1]
    app.selectbox(key="neighbor").select_index(10).run()
    assert f"Neighbor {last}" in said(app) and f"10. {last}" in app.get("plotly_chart")[0].proto.spec
    assert "shown in place of 99" in said(app.number_input[0].set_value(99.0).run())


@pytest.mark.slow
def test_the_hour_of_a_stay_that_left_early_does_not_tell_when(open_stay):
    app = open_stay(DIES_EARLY, "other")
    assert app.select_slider[0].value == 24 and not app.info
    assert app.number_input[0].set_value(28.0).run().select_slider[0].value == 28
    notice = app.number_input[0].set_value(40.0).run().info[0].value
    assert "24 hours is shown in place of 40" in notice and "29" not in notice
    assert "past 29 hours" in app.toggle(key="future").set_value(True).run().info[0].value


HALF_IMPORTED = """
import sys
sys.path.insert(0, sys.argv[1])
from tee4ehr.ui.common.torch_import import guard_torch_import
guard_torch_import()
import torch
assert torch.Tensor.real
"""


@pytest.mark.slow
def test_scipy_works_while_torch_is_half_imported(tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch" / "__init__.py").write_text(
        "import numpy, scipy.stats\nscipy.stats.rankdata(numpy.ones(3))\nclass Tensor: real = True\n"
    )
    subprocess.run([sys.executable, "-c", HALF_IMPORTED, tmp_path], check=True)


def test_work_stops_when_nobody_waits_and_starts_again_for_the_next_who_asks():
    task, go = tasks._Task(), Event()

    def work(progress):
        go.wait()
        progress(0.5, "Halfway")
        return "done"

    abandoned = task.join("tab", work)
    assert task.join("other tab", work) is abandoned
    task.waiting.clear()
    go.set()
    assert isinstance(abandoned.exception(), CancelledError)
    assert task.join("tab", work).result() == "done"
