"""The Drift page: its background job, its timeline and its uploads."""

import json
from io import BytesIO

import psutil
import pytest
from streamlit.testing.v1 import AppTest

from drift import Options
from tee4ehr.analysis.monitoring.requests import Request, Subject
from tee4ehr.analysis.monitoring.uploads import add_upload
from tee4ehr.locations import app_folder
from tee4ehr.ui.common.sharing import opaque
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.ui.common.text import literal
from tee4ehr.ui.drift.data_picker import _settings
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.jobs import running_jobs
from tests.made_up import random_draft


@pytest.fixture
def workspace(home):
    workspace = Workspace.open()
    workspace.add_cohort("ward", random_draft(stays=80))
    yield workspace
    for job in running_jobs(workspace):
        job.forget()


def load(**query):
    """A new session, as after a reload."""
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page(PAGES["Drift"][0])
    app.query_params.update(query)
    assert not app.run().exception
    return app


def test_a_job_survives_a_reload_can_be_cancelled_and_fails_when_it_dies(workspace):
    app = load(cohort="ward")
    assert "Choose a column to compare by" in app.info[0].value and not running_jobs(workspace)
    app.selectbox("by").select("unit").run()
    (job,) = running_jobs(workspace)
    psutil.Process(job.pid).suspend()

    app = load(**app.query_params)
    assert running_jobs(workspace) == [job]
    app.button("drift-cancel").click().run()
    assert job.status().state == "cancelled"

    load(**app.query_params).button("drift-again").click().run()
    (job,) = running_jobs(workspace)
    runner = psutil.Process(job.pid)
    runner.kill()
    while job.status().state == "running":
        pass
    app = load(**app.query_params)
    assert "failed" in app.error[0].value
    assert not app.button("drift-retry").click().run().error and running_jobs(workspace)


def test_a_cohorts_groups_become_periods_once_all_are_in_order(workspace, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "tee4ehr.ui.drift.data_picker.result_of", lambda page, data, options: asked.append(options)
    )
    app = load(cohort="ward", by=opaque("unit"))
    app.multiselect("order").set_value(["surgical"]).run()
    app.multiselect("order").set_value(["surgical", "medical"]).run()
    load(**app.query_params)
    assert [each.order for each in asked] == [(), (), *[("surgical", "medical")] * 2]


def test_a_link_keeps_an_uploads_settings_and_tab_and_says_when_the_upload_is_gone(workspace):
    request = export(workspace, 2020, steps=1)
    request.answer(workspace)
    link = dict(load(data=request.subject.name, tab="in-words").query_params)
    export(workspace, 2020, steps=1, where=("age=40..",))
    app = load(**link)
    assert "2020: 200 rows" in timeline(app)["html"] and app.subheader[0].value == "What was read"
    workspace.remove("table", request.subject.name)
    assert "The link's table isn't here" in load(**link).warning[0].value


def test_a_link_to_a_missing_cohort_says_so(workspace):
    assert "The link's cohort isn't here" in load(cohort=opaque("gone")).warning[0].value


def export(workspace, first_year, **options):
    """An upload in which the ages rise in the second year."""
    rows = (f"{first_year + row // 200},{30 + row % 40 + 25 * (row // 200)}" for row in range(400))
    file = BytesIO("\n".join(["year,age", *rows]).encode())
    file.name = "export.csv"
    upload = add_upload(workspace, file)
    upload.remember(Options(time="year", **options))
    subject = Subject(kind="upload", name=upload.name, fingerprint=upload.name)
    return Request(subject=subject, options=upload.options)


def timeline(app):
    return json.loads(app.get("bidi_component")[0].proto.json)


def test_a_second_upload_of_the_same_name_shows_its_own_results(workspace):
    requests = [export(workspace, year, steps=1) for year in (2010, 2020)]
    for request in requests:
        request.answer(workspace)
    app = load(data=requests[1].subject.name).run()
    assert app.selectbox("data").options[-2:] == ["export.csv", "export.csv (2)"]
    assert "2021: 200 rows" in timeline(app)["html"]
    assert "2011: 200 rows" in timeline(app.selectbox("data").select_index(2).run())["html"]


def test_the_timeline_and_its_evidence_show_while_step_3_goes_on(workspace):
    request = export(workspace, 2020)
    app = load(data=request.subject.name)
    psutil.Process(running_jobs(workspace)[0].pid).suspend()
    assert not app.get("bidi_component")

    finding = request.early.answer(workspace).findings[0]
    app = load(data=request.subject.name, lane=timeline(app.run())["lanes"][0])
    assert "Step 3 goes on" in app.get("progress")[0].proto.text
    assert literal(finding.text) in [each.value for each in app.markdown]


def _settings_form(stored):
    import pandas as pd

    from drift import Options
    from tee4ehr.analysis.monitoring.requests import Subject
    from tee4ehr.ui.drift.data_picker import Data
    from tee4ehr.ui.drift.settings_form import _form
    from tee4ehr.workspace import Workspace

    class Table(Data):
        frame = pd.DataFrame(
            {
                "year": [2020, 2021] * 30,
                "age": range(30, 90),
                "days": [1, 2, 9] * 20,
                "ward": list("ABCD") * 15,
            }
        )

    subject = Subject(kind="upload", name="ranges", fingerprint="ranges")
    _form(Table(Workspace.open(), subject, "A table", None), Options(**stored))


def chosen(app):
    return _settings(app.session_state["settings"])[0]


@pytest.mark.parametrize("outcome", ["days=2..", "age=..50", "days=9"])
def test_the_settings_keep_stored_ranges(home, outcome):
    stored = {
        "time": "year",
        "outcome": outcome,
        "outcome_label": "stayed",
        "where": ("ward=A,B", "age=40..", "age=..80"),
    }
    app = AppTest.from_function(_settings_form, args=(stored,), default_timeout=60).run()
    app.button[0].click().run()
    assert not app.exception and chosen(app).model_dump(include=set(stored)) == stored


def test_the_settings_take_follow_up_labels_and_the_case_mix(home):
    stored = {"time": "year", "outcome": "days=2.."}
    app = AppTest.from_function(_settings_form, args=(stored,), default_timeout=60).run()
    ticked = app.multiselect("drift-ranges-case mix")
    assert set(ticked.value) == {"age", "ward"}
    ticked.unselect("ward")
    app.selectbox("drift-ranges-Follow up").select("days")
    app.number_input("drift-ranges-horizon").set_value(30)
    app.text_area("drift-ranges-labels").set_value("ward=Unit\nward:A=Acute")
    options = chosen(app.button[0].click().run())
    assert (options.at_admission, options.follow_up, options.horizon) == (("age",), "days", 30)
    assert (options.title("ward"), options.label("ward", "A")) == ("Unit", "Acute")


def test_labels_are_groups_until_all_are_put_in_order(home):
    app = AppTest.from_function(_settings_form, args=({"time": "ward"},), default_timeout=60).run()
    for picked, order in [("DC", ()), ("DCAB", tuple("DCAB"))]:
        app.multiselect("drift-ranges-sequence-ward").set_value(list(picked))
        assert chosen(app.button[0].click().run()).order == order


def _captions():
    from drift.report.wording import Caption
    from tee4ehr.ui.drift.captions import explained

    explained("Trained up to St. Mary")
    explained(Caption("Adjusted on St. Mary", "More"))


def test_a_caption_is_not_cut_inside_a_name():
    shown = [each.value.replace("\\", "") for each in AppTest.from_function(_captions).run().caption]
    assert shown == ["Trained up to St. Mary", "Adjusted on St. Mary"]
