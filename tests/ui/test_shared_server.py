"""The pages on a server with sign-in. tests/browser/test_sign_in.py has the way in."""

import json
import logging
import os
from io import BytesIO
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import pytest
import streamlit as st

from drift.errors import InputError
from tee4ehr.analysis.monitoring.uploads import add_upload
from tee4ehr.api.requests import DownloadRequest
from tee4ehr.readers import ImportOptions
from tee4ehr.ui.common import tasks
from tee4ehr.ui.common.jobs import topic_of
from tee4ehr.ui.common.logs import withhold_exception_messages
from tee4ehr.ui.common.shell import PAGES
from tee4ehr.ui.data.import_wizard import state
from tee4ehr.ui.data.import_wizard.source import Source
from tee4ehr.ui.data.import_wizard.state import Wizard
from tee4ehr.workspace import Workspace, audit
from tee4ehr.workspace.access import DEMO
from tee4ehr.workspace.jobs import Job, Status, start_job
from tests.signing_in import ANN, BOB, claims, restored_environment, write_secrets  # noqa: F401


def set_option(monkeypatch, name, value):
    usual = st.get_option
    monkeypatch.setattr(st, "get_option", lambda asked: value if asked == name else usual(asked))


@pytest.fixture
def visit_as(visit, tmp_path, monkeypatch):
    def run(user, name, **options):
        monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: claims(user) if user else {})
        return visit(name, "demo", "demo", **options)

    monkeypatch.setattr(tasks, "PATIENCE", 60)
    write_secrets(tmp_path / "secrets.toml")
    set_option(monkeypatch, "secrets.files", [str(tmp_path / "secrets.toml")])
    return run


def shows_nothing(app):
    return not app.sidebar.children and [each.value for each in app.title] == ["TEE4EHR"] and not app.header


def upload(name, content=b"date,age\n2020-01-01,50\n2021-01-01,60\n"):
    file = BytesIO(content)
    file.name = name
    return file


@pytest.mark.parametrize("name", PAGES)
def test_no_page_shows_anything_to_a_stranger(visit_as, name):
    assert shows_nothing(app := visit_as(None, name))
    assert [button.label for button in app.button] == ["Sign in"]
    assert shows_nothing(visit_as("eve@example.org", name, refused=True))


@pytest.mark.parametrize(
    ("name", "address", "headers"),
    [
        ("Drift", "127.0.0.2", {}),
        ("Home", "127.0.0.1", {"X-Forwarded-For": "127.0.0.2"}),
        ("Data", "127.0.0.1", {"Host": "example.org"}),
    ],
)
def test_without_sign_in_no_page_shows_anything_beyond_loopback(visit, monkeypatch, name, address, headers):
    monkeypatch.setattr(st, "context", SimpleNamespace(headers=headers))
    set_option(monkeypatch, "server.address", address)
    assert shows_nothing(visit(name, refused=True))


def test_a_patient_is_logged_once_a_visit_and_not_shown_if_that_fails(visit_as, home):
    app = visit_as(ANN, "Similar patients")
    app.query_params["tab"] = "what-happened"
    app.run()
    opened, near = audit.entries(Workspace.open())
    assert (opened.user, opened.action, opened.source) == (ANN, "opened", "demo")
    assert opened.patients == [app.text_input(key="patient-search").value]
    assert near.patients == [cell.replace("\\", "") for cell in app.table[0].value["Patient"]]

    (home / audit.LOG).unlink()
    (home / audit.LOG).mkdir()
    app = visit_as(BOB, "Similar patients", refused=True)
    assert "audit log" in app.error[0].value
    assert not app.text_input and not app.table and not app.get("plotly_chart")


def test_the_map_is_logged_with_every_id_in_its_hover_labels(visit_as):
    app = visit_as(ANN, "Patient map").run()
    (seen,) = audit.entries(Workspace.open())
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    labels = {label.partition("<br>")[0] for trace in traces for label in trace.get("text", ())}
    assert labels and labels == set(seen.patients)


def test_an_import_logs_the_ids_that_it_shows_and_is_let_go_at_sign_out(visit_as, monkeypatch):
    rows = [f"s{n},{hour},K,4.{n}" for n in range(6) for hour in (1, 30)]
    file = upload("labs.csv", "\n".join(["patient_id,time,variable,value", *rows, rows[-1]]).encode())
    own, other = (
        Wizard(Source(None, [file], uploads_only=True), ImportOptions(), user, {"map"}) for user in (ANN, BOB)
    )
    monkeypatch.setattr(state, "_open", {each.id: (each, Timer(1, print)) for each in (own, other)})
    app = visit_as(ANN, "Data")
    app.session_state[state.KEY] = own.id
    app.run()
    logged = {each.action: each.patients for each in audit.entries(Workspace.open())}
    assert logged["shown in an import's first rows"] == ["s0", "s1"]
    assert logged["shown as left out of an import"] == ["s5"]

    assert shows_nothing(next(each for each in app.button if each.label == "Sign out").click().run())
    assert list(state._open) == [other.id] and not own.source.files and other.source.files
    assert shows_nothing(visit_as(ANN, "Data"))


def test_no_path_is_asked_for_or_read(visit_as, tmp_path):
    assert [each.key for each in visit_as(ANN, "Data").text_input] == ["define-name"]
    (tmp_path / "elsewhere.csv").write_text("patient_id\n1\n")
    for options in (
        {"patients": tmp_path / "elsewhere.csv"},
        {"patients": Path("../x")},
        {"labels": tmp_path},
    ):
        wizard = Wizard(Source(None, [upload("labs.csv")], uploads_only=True), ImportOptions(**options))
        with (
            pytest.raises(InputError, match="only the files"),
            wizard.opened(Workspace.open(), wizard.options),
        ):
            pass


def test_an_uploaded_table_is_offered_to_its_owner_alone(visit_as):
    add_upload(Workspace.open(), upload("own.csv"), ANN)
    assert "own.csv" in visit_as(ANN, "Drift").selectbox(key="data").options
    assert "own.csv" not in visit_as(BOB, "Drift").selectbox(key="data").options


def test_a_job_speaks_to_its_owner_alone(visit_as, monkeypatch):
    for topic in (f"import {ANN}", topic_of(DownloadRequest(source="nhds"))):
        start_job(Workspace.open(), topic, "Private title", DownloadRequest(source="nothing"), ANN)

    def said(app):
        bars = [bar.proto.text for bar in app.get("progress")]
        return " ".join(bars + [each.value for each in (*app.error, *app.caption)])

    for stage, button in (("running", "Cancel"), ("failed", "Dismiss")):
        monkeypatch.setattr(Job, "status", lambda job, stage=stage: Status(stage, 0.5, "Private message"))
        own, other = visit_as(ANN, "Data", refused=stage == "failed"), visit_as(BOB, "Data")
        assert said(own).count("Private message") == 2 and button in [each.label for each in own.button]
        assert "Private" not in said(other) and button not in [each.label for each in other.button]
        assert ("A colleague" in said(other)) == (stage == "running")


def test_a_callback_does_nothing_once_access_has_ended(visit_as, monkeypatch, tmp_path):
    job = start_job(Workspace.open(), f"append {ANN}", "Append", DownloadRequest(source="nothing"), ANN)
    monkeypatch.setattr(Job, "status", lambda job: Status("done"))
    app = visit_as(ANN, "Data")
    write_secrets(tmp_path / "secrets.toml", allowed_users=[BOB])
    assert shows_nothing(app.button(key="append-dismiss").click().run())
    assert job.folder.exists()


@pytest.mark.slow
def test_the_demo_takes_no_new_patient(visit):
    def offered():
        app = visit("Similar patients", "demo", "demo")
        return "New patient" in [each.label for each in app.button]

    assert offered()
    os.environ[DEMO] = "1"
    assert not offered()


def test_the_servers_log_has_an_exceptions_place_but_not_its_words(caplog):
    withhold_exception_messages()
    patient = "-".join(["Jane", "Roe"])
    try:
        {}[patient]
    except KeyError as error:
        logging.getLogger("server").exception("It failed: %s", error)
    assert "KeyError" in caplog.text and Path(__file__).name in caplog.text
    assert patient not in caplog.text
