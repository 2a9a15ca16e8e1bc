"""Which table the Drift page is about, and getting its result."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

import drift
from drift.options import Options
from drift.result import Result
from tee4ehr.analysis.drift import RESULT, cohort_options, has_dates
from tee4ehr.analysis.drift_requests import Request, Subject
from tee4ehr.analysis.drift_sources import SURVEY, SURVEY_CREDIT
from tee4ehr.analysis.drift_uploads import Upload, add_upload, remove_upload, uploads
from tee4ehr.readers import nhds
from tee4ehr.readers.downloads import SOURCES, downloaded
from tee4ehr.ui.jobs import READ_ONLY, follow_job, job_button
from tee4ehr.ui.shell import Page
from tee4ehr.ui.text import literal
from tee4ehr.ui.threads import forget_answers, in_thread
from tee4ehr.workspace.jobs import Command, find_job, start_job
from tee4ehr.workspace.store import Workspace

COHORT, COMPARING = "cohort", "Comparing the periods"
CHOSEN, PICKER = "drift-data", "drift-data-picker"
SUFFIXES = [
    "csv",
    "tsv",
    "txt",
    "gz",
    "bz2",
    "xz",
    "zip",
    "xlsx",
    "xlsm",
    "xlsb",
    "xls",
    "ods",
    "parquet",
    "pq",
]


@dataclass(frozen=True)
class Data:
    workspace: Workspace
    subject: Subject
    title: str
    options: Options | None
    """How it is read until the user says otherwise. A new upload has none."""
    credit: str = ""
    simulated: bool = False
    upload: Upload | None = None

    @property
    def frame(self) -> pd.DataFrame:
        return _frame(self.workspace, self.subject, self.subject.fingerprint)


def shows_cohort() -> bool:
    """Known before the page is drawn, for the mark beside its heading."""
    return _chosen() == COHORT


def chosen_data(page: Page) -> Data | None:
    """The picker, and beside it the button for uploads."""
    mine = {upload.name: upload for upload in uploads(page.workspace)}
    titles = {COHORT: f"Cohort {page.cohort.name}"} if page.cohort else {}
    titles |= {SURVEY: "US hospital discharges, 2000 to 2010"} | {
        name: each.title for name, each in mine.items()
    }
    if _chosen() not in titles:
        _choose(next(iter(titles)))
        st.rerun()
    name = st.session_state[PICKER] = st.session_state[CHOSEN] = _chosen()
    st.selectbox(
        "Data",
        list(titles),
        format_func=titles.__getitem__,
        key=PICKER,
        on_change=lambda: _choose(st.session_state[PICKER]),
        label_visibility="collapsed",
    )
    read_only = page.workspace.read_only
    if st.button(
        "Upload a table", icon=":material/upload:", disabled=read_only, help=READ_ONLY if read_only else None
    ):
        _upload(page)

    workspace, cohort = page.workspace, page.cohort
    if name in mine:
        subject = Subject(kind="upload", name=name, fingerprint=name)
        return Data(workspace, subject, titles[name], mine[name].options, upload=mine[name])
    if name == SURVEY and downloaded(workspace, SURVEY):
        subject = Subject(kind="download", name=name, fingerprint=name)
        return Data(workspace, subject, titles[name], nhds.OPTIONS, SURVEY_CREDIT)
    if name == COHORT and cohort is not None and has_dates(cohort):
        subject, settings = (
            Subject(kind="cohort", name=cohort.name, fingerprint=cohort.fingerprint),
            cohort.settings,
        )
        return Data(
            workspace, subject, titles[name], cohort_options(cohort), settings.credit, settings.simulated
        )
    return None


def what_is_missing(page: Page) -> None:
    if shows_cohort():
        st.info(
            "This cohort has no admission dates, so it has no timeline. Upload a table, or choose other data."
        )
        return
    source = SOURCES[SURVEY]
    st.info(f"**{literal(source.title)}.** It is a download of {source.size}. {literal(SURVEY_CREDIT)}")
    job_button(page, f"Download {SURVEY}", ["download", SURVEY], key="download-survey")


def result_of(page: Page, data: Data, options: Options, key: str = "drift") -> Result | None:
    """The stored result. Until there is one, a background job computes it, and its progress shows here."""
    request, workspace = Request(subject=data.subject, options=options), page.workspace
    if folder := workspace.find("derived", request.key):
        with page.plain_errors():
            return _stored(folder)
        return None
    if workspace.read_only:  # The demo has nowhere to keep a job.
        with page.plain_errors():
            return in_thread(request.key, COMPARING, partial(drift.analyse, data.frame, options))
        return None

    def plan(inputs: Path) -> list[Command]:
        (inputs / "request.json").write_text(request.model_dump_json(), encoding="utf-8")
        return [["drift-request", str(inputs / "request.json")]]

    job = find_job(workspace, request.key)
    state = job.status().state if job else None
    if state == "done" and workspace.find("derived", request.key):
        st.rerun()
    if state in (None, "done") or (state == "cancelled" and st.button("Start again", key=f"{key}-again")):
        with page.plain_errors():
            start_job(workspace, request.key, COMPARING, plan)
    follow_job(page, request.key, key=key, announce=False)
    return None


def footer(data: Data) -> None:
    if data.credit:
        st.caption(literal(data.credit))
    if data.upload is not None:
        with st.popover("Remove this table", icon=":material/delete:", type="tertiary"):
            st.write("This deletes the workspace's copy and its results. Your own file stays.")
            st.button("Remove", type="primary", on_click=_remove, args=(data,))


def _remove(data: Data) -> None:
    assert data.upload is not None
    if data.options and (
        job := find_job(data.workspace, Request(subject=data.subject, options=data.options).key)
    ):
        job.forget()
    remove_upload(data.workspace, data.upload)
    _frame.clear()
    _stored.clear()
    forget_answers()


@st.dialog("Upload a table")
def _upload(page: Page) -> None:
    st.write("One row per stay or case, with a date or a period. It stays in the workspace on this computer.")
    if file := st.file_uploader("CSV (also compressed), Excel or Parquet", type=SUFFIXES):
        with page.plain_errors():
            with st.spinner("Reading the table"):
                _choose(add_upload(page.workspace, file).name)
            st.rerun()


def _chosen() -> str:
    return st.session_state.get(CHOSEN, st.query_params.get("data", COHORT))


def _choose(name: str) -> None:
    st.session_state[CHOSEN] = name


@st.cache_resource(max_entries=8, show_spinner=False)
def _stored(folder: Path) -> Result:
    return Result.load(folder / RESULT)


@st.cache_resource(max_entries=2, show_spinner="Reading the table")
def _frame(_workspace: Workspace, _subject: Subject, fingerprint: str) -> pd.DataFrame:
    return _subject.open(_workspace).frame
