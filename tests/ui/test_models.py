"""Every page with every kind of model, and the forms that start jobs."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from drift.progress import silent
from tee4ehr.analysis.prepare import prepare, stored_prepared
from tee4ehr.api.requests import AdaptRequest, ImportRequest, PrepareRequest, TrainRequest, read_request
from tee4ehr.api.workspace import Workspace
from tee4ehr.cohort import Draft, Settings, Variable
from tee4ehr.locations import app_folder
from tee4ehr.readers import ImportOptions
from tee4ehr.training.models import load_model
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.common import retries
from tee4ehr.ui.data.import_wizard import Wizard, _request
from tee4ehr.ui.data.import_wizard.source import Source
from tee4ehr.workspace.jobs import Job, Status
from tests.made_up import LABS, SETTINGS, random_draft
from tests.readers.test_recognising import eicu_zip

PAGES = ("Home", "Patient map", "Attention", "Similar patients", "Models")
MODELS = {
    "self": ("ward", {"self_supervised": True}),
    "dam": ("ward", {"variant": "dam"}),
    "tee": ("ward", {"variant": "tee"}),
    "events": ("events", {"preset": "sequences"}),
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace, draft = Workspace.open(tmp_path_factory.mktemp("kinds")), random_draft(stays=210, most_rows=12)
    workspace.add_cohort("ward", draft)
    events = draft.observations.query("variable != 'pulse'").drop_duplicates(["patient_id", "hour"])
    workspace.add_cohort(
        "events",
        Draft(
            draft.patients[["patient_id", "end_hour"]][:60],
            events[events["patient_id"] < "s0060"].drop(columns="known_hour").assign(value=np.nan),
            Settings(variables=tuple(Variable(name=name) for name in LABS)),
        ),
    )
    for name, (cohort, options) in MODELS.items():
        model = train(workspace, workspace.cohort(cohort), name, Options(epochs=1, **options))
        prepare(workspace, model, workspace.cohort(cohort), methods=["tsne"])
    return workspace


@pytest.fixture(autouse=True)
def served(home, workspace, monkeypatch):
    monkeypatch.setenv("TEE4EHR_HOME", str(workspace.root))


@pytest.fixture
def jobs(monkeypatch, tmp_path):
    """The requests that pages would have stored."""
    started = []

    def start(workspace, topic, title, request, owner):
        started.append(read_request((request(tmp_path) if callable(request) else request).model_dump_json()))

    monkeypatch.setattr("tee4ehr.ui.common.jobs.start_job", start)
    return started


def text(app):
    kinds = ("markdown", "caption", "info", "warning", "error", "subheader")
    shown = [each.value for kind in kinds for each in app.main.get(kind)]
    return " ".join([*shown, *(each.help for each in app.main.caption)]).replace("\\", "")


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "said", "unsaid"),
    [
        ("self", ["without any outcome", "comes from a probe", "look back at"], "trained on the outcome"),
        ("dam", ["no event encoder", "alike in their measurements", "earn"], "look back at|Attention shows"),
        ("tee", ["the results play no part", "look back at"], "orders and measurements"),
        (
            "events",
            ["gives no risk", "timing of their events"],
            r"\blabs?\b|\bhours\b|panel|had the outcome|stays",
        ),
    ],
)
def test_the_pages_say_what_is_true_of_the_model(visit, model, said, unsaid):
    shown = " ".join(text(visit(name, MODELS[model][0], model)) for name in PAGES)
    assert [words for words in said if words not in shown] == []
    assert not re.findall(f".{{30}}(?:{unsaid})", shown)


def test_the_map_says_which_dots_the_model_was_trained_on(visit, workspace):
    traces = json.loads(visit("Patient map", "ward", "tee").get("plotly_chart")[0].proto.spec)["data"]
    marked = {
        label.partition("<")[0]
        for trace in traces
        for label in trace.get("text", ())
        if "trained on" in label
    }
    cohort = workspace.cohort("ward")
    assert marked == set(cohort.patients["patient_id"][load_model(workspace, "tee").roles(cohort) == "train"])


@pytest.mark.parametrize(("renamed", "said"), [("A", "never measured: A."), ("ABCD", "needs 50%")])
def test_every_page_says_what_a_model_misses_in_another_cohort(visit, workspace, renamed, said):
    draft, names = random_draft(seed=1, stays=20), {name: f"new {name}" for name in renamed}
    variables = tuple(
        each.model_copy(update={"name": names.get(each.name, each.name)}) for each in SETTINGS.variables
    )
    settings = SETTINGS.model_copy(update={"variables": variables})
    observations = draft.observations.replace({"variable": names})
    workspace.add_cohort(renamed, replace(draft, observations=observations, settings=settings))
    for name in PAGES:
        assert said in text(visit(name, renamed, "tee", refused=len(renamed) > 1))


def test_the_adapt_button_starts_a_job(visit, jobs):
    app = visit("Models", "ward", "dam")
    app.session_state["tab"] = "Adapt"
    labelled(app.run().text_input, "Name of the adapted").set_value("local")
    app.session_state["tab"] = "Adapt"
    labelled(app.button, "Adapt").click().run()
    assert jobs == [AdaptRequest(model="dam", cohort="ward", name="local")]


def test_models_side_by_side(visit, workspace):
    app = visit("Models", "ward", "tee")
    app.session_state["tab"] = "Side by side"
    app.run().session_state["tab"] = "Side by side"
    app.multiselect("beside").set_value(["dam", "self"]).run()
    table = next(each.value for each in app.table if "Hours read" in each.value)
    assert table["Model"].tolist() == ["tee", "dam", "self"]
    assert "that none of these models saw" in text(app)
    assert all(
        sentence in text(app)
        for sentence in workspace.study("tee", "ward").card(["dam", "self"]).side_by_side.verdict
    )


def test_a_finished_run_opens_its_own_card(visit, workspace, monkeypatch):
    waiting = [
        Job(workspace.root / "jobs" / "gone", "Train dam", 0, None, {"cohort": "ward", "model": "dam"})
    ]
    monkeypatch.setattr(Job, "status", lambda job: Status("done", 1, ""))
    monkeypatch.setattr("tee4ehr.ui.common.jobs.find_job", lambda *_: waiting.pop() if waiting else None)
    app = visit("Models", "events", "events")
    assert (app.session_state["cohort"], app.session_state["model"]) == ("ward", "dam")
    assert "Train dam: finished" in app.success[0].value and "**dam** learnt" in text(app)
    assert not app.selectbox("model-picker").select("tee").run().success


def test_a_failed_run_is_tried_again_as_it_was_asked(visit, jobs, workspace, monkeypatch):
    job = Job(workspace.root / "jobs" / "gone", "Train", 0, None)
    monkeypatch.setattr(Job, "status", lambda job: Status("failed"))
    monkeypatch.setattr("tee4ehr.ui.common.jobs.find_job", lambda *_: job if jobs else None)
    app = visit("Models", "ward", "tee")
    labelled(app.text_input, "Name").set_value("twice")
    labelled(app.button, "Train").click().run().button("train-retry").click().run()
    assert [each.name for each in jobs] == ["twice", "twice"]


@pytest.mark.parametrize(("state", "checks"), [("done", 1), ("failed", 60)])
def test_a_request_is_let_go_though_no_page_follows_its_job(workspace, monkeypatch, state, checks):
    due, job = [], Job(workspace.root / "jobs" / "gone", "Import", 0, None)
    monkeypatch.setattr(retries, "_check_later", lambda *given: due.append(given))
    monkeypatch.setattr(retries, "find_job", lambda *_: job)
    monkeypatch.setattr(Job, "status", lambda job: Status(state))
    retries.remember(workspace, "import", lambda inputs: None, None)
    for _ in range(checks):
        assert retries.recall(workspace, "import")
        retries._check(*due.pop())
    assert retries.recall(workspace, "import") is None and not due


@pytest.mark.parametrize("gone", ["cohort", "model"])
def test_what_a_link_misses_is_not_called_no_model(gone):
    app = AppTest.from_file(app_folder() / "app.py", default_timeout=60).switch_page("pages/5_Models.py")
    app.query_params.update({"cohort": "ward", gone: "gone"})
    shown = text(app.run())
    assert f"link's {gone} isn't here" in shown and "no model yet" not in shown


def _task_that_fails_once():
    import streamlit as st

    from drift.errors import InputError
    from tee4ehr.ui.common.shell import Page
    from tee4ehr.ui.common.tasks import with_progress

    tries = st.session_state.setdefault("tries", [])

    def work(progress):
        tries.append(1)
        if len(tries) == 1:
            raise InputError("Not this time.")
        return len(tries)

    with Page.plain_errors():
        st.text(with_progress("slot", "fails once", "Working", work))


def test_a_failed_task_is_tried_again_and_its_answer_is_kept(monkeypatch):
    monkeypatch.setattr("tee4ehr.ui.common.tasks.PATIENCE", 60)
    app = AppTest.from_function(_task_that_fails_once, default_timeout=60).run()
    assert app.error and app.run().error and not app.button[0].click().run().error
    assert app.run().text[0].value == "2" and not app.button


@pytest.mark.slow
def test_the_form_starts_a_job_that_trains_what_was_chosen(visit, jobs, workspace):
    app = visit("Models", "ward", "tee")
    labelled(app.text_input, "Name").set_value("chosen")
    labelled(app.number_input, "Epochs").set_value(1)
    for label, choice in {"Variant": "tee-ae+dam", "Pretrained": "self", "Device": "auto"}.items():
        labelled(app.selectbox, label).set_value(choice)
    labelled(app.text_area, "Hold out").set_value("unit=nowhere")
    assert "No row has" in labelled(app.button, "Train").click().run().error[0].value and not jobs
    labelled(app.text_area, "Hold out").set_value("")
    labelled(app.button, "Train").click().run()
    jobs[0].answer(workspace, silent)
    assert stored_prepared(workspace, workspace.model("chosen"), workspace.cohort("ward"))
    card = load_model(Workspace.open(), "chosen").card
    assert (card.variant, card.pretrained, len(card.history)) == ("[TEE w AE]+DAM", "self", 1)


@pytest.mark.parametrize(("name", "outcomes"), [("Data", 30), ("Patient map", 0), ("Attention", 2)])
def test_one_button_leads_from_a_new_cohort_to_its_map(visit, jobs, monkeypatch, home, name, outcomes):
    monkeypatch.setenv("TEE4EHR_HOME", str(home))
    draft = random_draft(stays=60, most_rows=5)
    patients = draft.patients.assign(outcome=np.arange(60) < outcomes if outcomes else np.nan)
    Workspace.open().add_cohort("physionet2012", replace(draft, patients=patients))
    visit(name, "physionet2012", None).button(key="to-map").click().run()
    options = Options(self_supervised=outcomes < 10)
    assert jobs == [TrainRequest(cohort="physionet2012", name="physionet2012-2", options=options)]


def test_the_form_passes_on_what_to_hold_out(visit, jobs):
    app = visit("Models", "ward", "tee")
    labelled(app.text_input, "Name").set_value("later")
    labelled(app.text_area, "Hold out").set_value("age=50..\n\n age=..70 ")
    labelled(app.button, "Train").click().run()
    assert jobs[0].options.test == ("age=50..", "age=..70")


def test_the_import_wizard_passes_its_choices_on(visit, jobs, tiny_p12, monkeypatch):
    monkeypatch.setattr("tee4ehr.ui.common.tasks.PATIENCE", 60)
    app = visit("Data")
    labelled(app.text_input, "Or a file").set_value(str(tiny_p12))
    labelled(app.button, "Preview").click().run()
    assert app.metric[0].value == "80"
    labelled(app.number_input, "Observation window").set_value(12).run()
    labelled(app.text_input, "Name").set_value("new")
    labelled(app.button, "Import").click().run()
    assert jobs == [ImportRequest(path=tiny_p12, name="new", options=ImportOptions(window=12))]


@pytest.mark.slow
def test_the_import_wizard_recognises_a_zip_and_changes_the_visits(visit, jobs, tmp_path, monkeypatch):
    monkeypatch.setattr("tee4ehr.ui.common.tasks.PATIENCE", 60)
    app = visit("Data")
    labelled(app.text_input, "Or a file").set_value(str(eicu_zip(tmp_path / "export.zip")))
    labelled(app.button, "Preview").click().run()
    assert any("Read as **eICU**" in each.value for each in app.markdown)
    assert labelled(app.multiselect, "Visits").options == ["admit: 3", "readmit: 1"]
    labelled(app.multiselect, "Visits").set_value([]).run()
    assert "No visit is of a kind" in app.error[0].value
    labelled(app.multiselect, "Visits").set_value(["admit"]).run()
    assert app.metric[0].value == "3"
    labelled(app.text_input, "Name").set_value("new")
    labelled(app.button, "Import").click().run()
    assert jobs[0].options.visits == ("admit",)


def test_the_import_wizard_imports_with_the_labels_that_it_previewed(tmp_path):
    options = ImportOptions(labels=tmp_path / "sepsis.parquet")
    assert _request(Wizard(Source(tmp_path, []), options), "new", tmp_path).options.labels == options.labels


def test_a_download_leads_to_its_map_without_training(visit, jobs, monkeypatch, home):
    monkeypatch.setenv("TEE4EHR_HOME", str(home))
    assert visit("Home", None, None).session_state["model"] == "demo"
    Workspace.open().add_cohort("physionet2012", random_draft())
    app = visit("Data", "demo", "demo")
    app.button(key="open-physionet2012").click().run()
    assert jobs == [PrepareRequest(model="physionet2012", cohort="physionet2012")]
    assert (app.title[0].value, app.session_state["model"]) == ("Patient map", "physionet2012")


@pytest.mark.slow
def test_the_card_follows_the_threshold_the_score_and_the_groups(visit, workspace):
    app = visit("Models", "demo", "demo", flow="open", inputs="open", groups="open")
    app.selectbox(key="score").select("age")
    app.selectbox(key="by").select("unit")
    app.slider(key="threshold").set_value(12.5).run()
    card = workspace.study("demo", "demo").card(against="age", threshold=0.125, by="unit")
    cells = " ".join(table.value.to_csv() for table in app.table).replace("\\", "")
    found = card.at_threshold
    assert card.against.verdict in text(app) and app.query_params["threshold"] in ("12.5", ["12.5"])
    assert found.decision.alerts_per_100.text(".1f") in cells
    assert found.groups[0].measures["sensitivity"].text(".0%") in cells
