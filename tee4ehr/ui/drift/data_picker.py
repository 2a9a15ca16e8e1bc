"""Which table the Drift page is about, and getting its result."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

import pandas as pd
import streamlit as st
from natsort import natsorted

import drift
from drift.errors import InputError
from drift.options import Options
from drift.prepared.periods import FREQUENCY, assign_periods
from drift.result import Result
from drift.tables.files import SUFFIXES
from tee4ehr.analysis.cautions import report_cautions
from tee4ehr.analysis.monitoring import monitor_options, pair_fingerprint
from tee4ehr.analysis.monitoring.cohort_table import RESULT, TIME, cohort_options, groupings
from tee4ehr.analysis.monitoring.requests import Request, Subject
from tee4ehr.analysis.monitoring.sources import SURVEY, SURVEY_CREDIT
from tee4ehr.analysis.monitoring.uploads import Upload, add_upload, remove_upload, uploads
from tee4ehr.api.requests import DownloadRequest, DriftRequest
from tee4ehr.cohort import Cohort
from tee4ehr.readers import nhds
from tee4ehr.readers.downloads import SOURCES, downloaded
from tee4ehr.training.models import Model
from tee4ehr.ui.common import access, address, audit
from tee4ehr.ui.common.jobs import READ_ONLY, follow_job, job_button, start
from tee4ehr.ui.common.results import check_match
from tee4ehr.ui.common.sharing import keep, keep_found, keep_several, kept, opaque
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.tasks import forget_answers, with_progress
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.workspace.jobs import find_job
from tee4ehr.workspace.store import Workspace

COHORT, COMPARING = "cohort", "Comparing the periods"
STEP_3 = "Step 3 goes on, and may add findings"
CHOSEN, SETTINGS = "data", "settings"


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
    report_cautions: tuple[str, ...] = ()

    @property
    def frame(self) -> pd.DataFrame:
        return _frame(self.workspace, self.subject, self.subject.model_dump_json())


def shows_cohort() -> bool:
    """Known before the page is drawn, for the mark beside its heading."""
    return kept(CHOSEN) in (None, COHORT)


def monitored_model(page: Page) -> Model | None:
    """The sidebar's, if the page shows the cohort and the model can read it."""
    if not shows_cohort() or page.model is None or page.cohort is None or not page.cohort.eligible.any():
        return None
    return page.model if check_match(page.model, page.cohort) else None


def chosen_data(page: Page, model: Model | None) -> Data | None:
    """The pickers, and beside them the button for uploads."""
    workspace, cohort = page.workspace, page.cohort
    mine = {upload.name: upload for upload in uploads(workspace, page.user)}
    titles = {COHORT: f"Cohort {cohort.name}"} if cohort else {}
    titles[SURVEY] = "US hospital discharges, 2000 to 2010"
    for upload in mine.values():  # A list tells its entries apart by their text alone.
        numbered = (f"{upload.title} ({number})" for number in count(2))
        titles[upload.name] = next(t for t in chain([upload.title], numbered) if t not in titles.values())
    expected = shows_cohort()
    if keep_found(CHOSEN, {name: name for name in titles}.get, next(iter(titles)), str)[1]:
        address.refuse(CHOSEN, "Show other data")
    name = st.selectbox(
        "Data", titles, format_func=titles.__getitem__, key=CHOSEN, label_visibility="collapsed"
    )
    if cohort and expected != (name == COHORT):  # the user has deleted the table
        st.rerun()

    data = None
    if name in mine:
        audit.note("opened an uploaded table", source=titles[name])
        subject = Subject(kind="upload", name=name, fingerprint=name)
        data = Data(workspace, subject, titles[name], mine[name].options, upload=mine[name])
    elif name == SURVEY and downloaded(workspace, SURVEY):
        subject = Subject(kind="download", name=name, fingerprint=name)
        data = Data(workspace, subject, titles[name], nhds.OPTIONS, SURVEY_CREDIT)
    elif name == COHORT and cohort is not None:
        data = _cohort_data(workspace, cohort, model, titles[name])
    read_only = workspace.read_only
    if st.button(
        "Upload", icon=":material/upload:", disabled=read_only, help=READ_ONLY if read_only else None
    ):
        _upload(page)
    return data


def _cohort_data(workspace: Workspace, cohort: Cohort, model: Model | None, title: str) -> Data | None:
    """It opens on a date or a site. A fact about the patient, such as their sex, waits to be chosen."""
    settings, offered = cohort.settings, groupings(cohort)
    keep("by", offered, next((name for name in offered if name not in settings.inputs), None))
    by = st.selectbox(
        "Compare by",
        offered,
        index=None if st.session_state["by"] is None else 0,
        format_func=lambda name: "By admission date" if name == TIME else f"By {settings.column_title(name)}",
        key="by",
        placeholder="Compare by",
        label_visibility="collapsed",
        width=175,
    )
    if by is None:
        return None
    period = cohort_options(cohort, by).period
    if period is not None:
        keep("period", FREQUENCY, period, str)
        period = st.selectbox(
            "Period",
            FREQUENCY,
            format_func=str.capitalize,
            key="period",
            label_visibility="collapsed",
            width=110,
        )
    options = (
        cohort_options(cohort, by, period) if model is None else monitor_options(model, cohort, by, period)
    )
    if period is None and not workspace.read_only and (order := _stated_order(cohort, by)):
        options = options.model_copy(update={"order": order})
    if model is None:
        subject = Subject(kind="cohort", name=cohort.name, fingerprint=cohort.fingerprint)
    else:
        fingerprint = pair_fingerprint(model, cohort)
        subject = Subject(
            kind="cohort", name=cohort.name, fingerprint=fingerprint, model=model.name, periods=options
        )
    cautions = () if model is None else report_cautions(model, cohort)
    return Data(workspace, subject, title, options, settings.credit, settings.simulated, None, cautions)


def _stated_order(cohort: Cohort, by: str) -> tuple[str, ...]:
    """Groups become periods once the user has put them all in order."""
    if not (groups := _groups(cohort, cohort.fingerprint, by)):
        return ()
    with st.popover("Order"):
        keep_several("order", groups, spell=partial(opaque, secret=cohort.fingerprint))
        order = st.multiselect(
            "Their order in time, if they have one",
            groups,
            key="order",
            placeholder="Pick all, from the earliest on",
        )
    return tuple(order) if len(order) == len(groups) else ()


@st.cache_resource(max_entries=32, show_spinner=False)
def _groups(_cohort: Cohort, fingerprint: str, by: str) -> list[str]:
    """Empty where the column's labels have an order of their own."""
    with suppress(InputError):  # The analysis says what is wrong with it.
        periods = assign_periods(_cohort.patients[by])
        return [] if periods.ordered else natsorted(periods.labels)
    return []


def what_is_missing(page: Page) -> None:
    if shows_cohort() and page.cohort is not None:
        choose = "Choose a column to compare by, upload" if groupings(page.cohort) else "Upload"
        st.info(f"This cohort has no admission dates and no sites. {choose} a table, or choose other data.")
        return
    source = SOURCES[SURVEY]
    st.info(f"**{literal(source.title)}.** It is a download of {source.size}. {literal(SURVEY_CREDIT)}")
    job_button(page, f"Download {SURVEY}", DownloadRequest(source=SURVEY), key="download-survey")


def settings_key(data: Data, options: Options) -> str:
    """Settings can name patients' values, so an address holds only the key of their result."""
    key = Request(subject=data.subject, options=options).key
    _settings(key)[:] = [options]
    return key


def options_under(data: Data, key: str) -> Options | None:
    """Undoes `settings_key`, if the key is one of this table."""
    folder = data.workspace.find("derived", key)
    stored = [_stored(folder).options] if folder and (folder / RESULT).is_file() else _settings(key)
    return next((each for each in stored if Request(subject=data.subject, options=each).key == key), None)


def result_of(page: Page, data: Data, options: Options, key: str = "drift") -> Result | None:
    """The stored result. Until there is one, a background job computes it, and its progress shows here.

    While the job is at step 3, this is the result of the other steps.
    """
    request, workspace = Request(subject=data.subject, options=options), page.workspace
    if folder := workspace.find("derived", request.key):
        with page.plain_errors():
            return _stored(folder)
        return None
    if workspace.read_only:  # The demo has nowhere to keep a job.
        with page.plain_errors():
            if request.early is None:
                return _in_memory(data, request, key, COMPARING)
            so_far = _in_memory(data, request.early, f"{key}-early", COMPARING)
            return so_far and (_in_memory(data, request, key, STEP_3) or so_far)
        return None

    job = find_job(workspace, request.key)
    state = job.status().state if job else None
    if state == "done" and workspace.find("derived", request.key):
        st.rerun()
    stopped = state == "cancelled" or (job and state == "failed" and job.owner != page.user)
    asked = DriftRequest(question=request)
    if state in (None, "done") or (stopped and st.button("Start again", key=f"{key}-again")):
        with page.plain_errors():
            start(page, request.key, COMPARING, asked)
    find_early = partial(workspace.find, "derived", request.early.key) if request.early else None
    if find_early and (folder := find_early()):
        follow_job(page, request.key, key=key, announce=False, title=STEP_3, again=asked)
        with page.plain_errors():
            return _stored(folder)
        return None
    follow_job(page, request.key, key=key, announce=False, wake=find_early, again=asked)
    return None


def _in_memory(data: Data, request: Request, slot: str, message: str) -> Result | None:
    frame = data.frame
    return with_progress(
        slot, request.key, message, lambda progress: drift.analyse(frame, request.options, progress=progress)
    )


def footer(data: Data) -> None:
    if data.credit:
        caveat("Source and licence", literal(data.credit))
    if data.upload is not None:
        if said := data.upload.left_out.sentences:
            st.caption(literal(" ".join(said)))
        with st.popover("Remove this table", icon=":material/delete:", type="tertiary"):
            st.write("This deletes the workspace's copy and its results. Your own file stays.")
            st.button("Remove", type="primary", on_click=_remove, args=(data,))


@access.guarded
def _remove(data: Data) -> None:
    assert data.upload is not None
    if data.options and (
        job := find_job(data.workspace, Request(subject=data.subject, options=data.options).key)
    ):
        job.forget()
    remove_upload(data.workspace, data.upload)
    _frame.clear()
    _stored.clear()
    _settings.clear()
    address.excuse(CHOSEN, SETTINGS)
    forget_answers()


@access.dialog("Upload a table")
def _upload(page: Page) -> None:
    where = "on the server, and no colleague sees it" if page.user else "in the workspace on this computer"
    st.write("One row per stay, with a date or a period.")
    caveat(
        f"It stays {where}.",
        "Names, addresses, birth dates, identifying numbers and free text are not stored.",
    )
    with st.expander("Sheet, encoding and columns to keep"):
        sheet = st.text_input("Sheet", placeholder="All that have the same columns").strip() or None
        encoding = st.text_input("Encoding", placeholder="Detected, or one such as cp1250").strip() or None
        wanted = st.text_input(
            "Store although they identify people", placeholder="Columns, with commas between"
        )
    if file := st.file_uploader("CSV (also compressed), Excel or Parquet", type=SUFFIXES):
        with page.plain_errors():
            with st.spinner("Reading the table"):
                names = [name.strip() for name in wanted.split(",") if name.strip()]
                st.session_state[CHOSEN] = add_upload(
                    page.workspace, file, page.user, encoding, sheet, names
                ).name
            st.rerun()


@st.cache_resource(max_entries=256, show_spinner=False)
def _settings(key: str) -> list[Options]:
    """Those that were chosen under this key, if any. Their result may not be stored yet, or never."""
    return []


@st.cache_resource(max_entries=8, show_spinner=False)
def _stored(folder: Path) -> Result:
    return Result.load(folder / RESULT)


@st.cache_resource(max_entries=2, show_spinner="Reading the table")
def _frame(_workspace: Workspace, _subject: Subject, identity: str) -> pd.DataFrame:
    return _subject.open(_workspace).frame
