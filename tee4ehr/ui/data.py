"""The pieces of the Data page."""

from functools import partial
from pathlib import Path, PureWindowsPath

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from drift.errors import InputError
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.readers.downloads import SOURCES, downloaded
from tee4ehr.ui import shelf
from tee4ehr.ui.jobs import follow_job, job_button
from tee4ehr.ui.results import start_preparing
from tee4ehr.ui.shell import PAGES, Page, choose, link, simulated_mark
from tee4ehr.ui.text import count, literal, outcome_sentence
from tee4ehr.workspace.jobs import Command, start_job

FORMATS = """
- **PhysioNet 2012**: `set-a`, `set-b` or `set-c`, with the outcome files
- **PhysioNet 2019**: `training_setA` or `training_setB`
- **Event sequences** in EasyTPP's JSON: one file, or train, dev and test
"""
PROTOCOLS = {
    "landmark": "Landmark: predict sepsis from the first 12 hours",
    "published": "Published: read each record to its end",
}


def cohort_list(page: Page) -> None:
    cohorts = shelf.cohorts(page.workspace)
    for message in cohorts.damaged:
        st.warning(literal(message))
    if not cohorts.items:
        st.info("There is no cohort yet. Download public data, or import your own.")
    for cohort in cohorts.items.values():
        with st.container(border=True):
            _cohort_card(cohort, in_use=page.cohort is not None and page.cohort.name == cohort.name)


def download_list(page: Page) -> None:
    for name, source in SOURCES.items():
        with st.container(border=True):
            st.markdown(f"**{literal(source.title)}**")
            st.caption(f"{literal(source.notice)} {literal(source.credit)}")
            arrived = (
                page.workspace.find("cohort", name) if source.cohort else downloaded(page.workspace, name)
            )
            if not arrived:
                job_button(
                    page, f"Download {name} ({source.size})", ["download", name], key=f"download-{name}"
                )
                continue
            st.badge("Downloaded", icon=":material/check:", color="green")
            if not source.cohort:
                link("Drift", "Choose it on the Drift page")
            elif name in shelf.models(page.workspace).items:
                _offer_map(page, name)


def import_form(page: Page) -> None:
    running = follow_job(page, "import", key="import")
    with st.form("import-form"):
        st.caption(f"The format is recognised from the files, which stay on this computer.\n{FORMATS}")
        path = st.text_input("Folder or archive on this computer")
        files = st.file_uploader("Or choose the files", accept_multiple_files=True)
        name = st.text_input("Name of the new cohort").strip()
        protocol = st.selectbox(
            "Protocol, for PhysioNet 2019",
            list(PROTOCOLS),
            format_func=lambda protocol: PROTOCOLS[protocol],
            help="Where a record ends gives sepsis away, so use the published one only to compare with papers.",
        )
        submitted = st.form_submit_button("Import", type="primary", disabled=running)
    if submitted:
        with page.plain_errors():
            if bool(path.strip()) == bool(files):
                raise InputError("Either give a folder or archive, or choose files.")
            shelf.check_new_name(page.workspace, "cohort", name)
            start_job(
                page.workspace, "import", f"Import {name}", partial(_import_plan, path, files, name, protocol)
            )
            st.rerun()


def save_upload(file: UploadedFile, folder: Path) -> Path:
    path = folder / PureWindowsPath(file.name).name  # Drops any folders, with either kind of slash.
    try:
        with path.open("xb") as copy:
            copy.write(file.getbuffer())
    except FileExistsError as error:
        raise InputError(f"Two of the files are called {path.name}. Keep one of them.") from error
    except OSError as error:
        raise InputError(f"{path.name} couldn't be stored: {error.strerror}.") from error
    return path


def _import_plan(
    path: str, files: list[UploadedFile], name: str, protocol: str, inputs: Path
) -> list[Command]:
    for file in files:
        save_upload(file, inputs)
    # File managers copy a path with quotes around it.
    source = inputs if files else path.strip().strip("\"'")
    # Landmark is the default, and the other formats refuse a protocol.
    options = [] if protocol == "landmark" else [f"--protocol={protocol}"]
    return [["import", f"--name={name}", *options, "--", str(source)]]


def _offer_map(page: Page, name: str) -> None:
    """For a download that comes with a model of the same name."""
    st.caption("A trained model comes with it, so there is nothing to train.")
    if st.button("Open its map", key=f"open-{name}", type="primary", on_click=choose, args=(name, name)):
        with page.plain_errors():
            start_preparing(
                page.workspace, shelf.models(page.workspace).items[name], page.workspace.cohort(name)
            )
            st.switch_page(PAGES["Patient map"][0])


def _cohort_card(cohort: Cohort, in_use: bool) -> None:
    manifest, settings = cohort.manifest, cohort.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(literal(cohort.name), anchor=False, width="content")
        if settings.simulated:
            simulated_mark()
        st.space("stretch")
        if in_use:
            st.badge("In use", icon=":material/check:")
        else:
            st.button("Use this cohort", key=f"use-{cohort.name}", on_click=choose, args=(cohort.name,))
    facts = [
        count(len(cohort), words_for(cohort).stay),
        count(manifest.observations, "observation"),
        count(manifest.events, "event"),
    ]
    st.markdown(" · ".join(facts) + "  \n" + outcome_sentence(cohort))
    if settings.title or settings.credit:
        st.caption(literal(". ".join(filter(None, [settings.title, settings.credit]))))
    with st.expander(count(len(settings.variables), "variable")):
        variables = [
            {
                "Variable": variable.title,
                "Unit": variable.unit,
                "Group": variable.panel,
                "Event": variable.event,
            }
            for variable in settings.variables
        ]
        st.dataframe(pd.DataFrame(variables), hide_index=True)
    if manifest.dropped:
        with st.expander(f"{count(sum(manifest.dropped.values()), 'row')} left out on import"):
            st.markdown("\n".join(f"- {rows:,}: {literal(why)}" for why, rows in manifest.dropped.items()))
