"""The import wizard: from a user's files to a cohort, with a look at everything before it is stored."""

from functools import partial
from pathlib import Path

import streamlit as st

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.analysis.importing import Preview
from tee4ehr.api.requests import ImportRequest
from tee4ehr.cohort.settings import VisitKind
from tee4ehr.readers import reader_for
from tee4ehr.readers.tables.outcome_words import UnplacedWords
from tee4ehr.readers.visits import NoStays
from tee4ehr.ui.common import audit, catalog
from tee4ehr.ui.common.jobs import follow_and_open, start
from tee4ehr.ui.common.sharing import download_button
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.data.import_wizard.columns import show_columns
from tee4ehr.ui.data.import_wizard.outcome import outcome_words
from tee4ehr.ui.data.import_wizard.preview import show_preview
from tee4ehr.ui.data.import_wizard.rows import show_reading, show_rows
from tee4ehr.ui.data.import_wizard.source import source_fields
from tee4ehr.ui.data.import_wizard.state import Wizard, close, held, hold, latest, leave
from tee4ehr.ui.data.import_wizard.study import show_study, show_variables
from tee4ehr.ui.data.import_wizard.visits import show_visits
from tee4ehr.workspace.store import content_key

__all__ = ["follow_import", "held", "offer_to_go_on", "show_wizard", "source_form"]

TOPIC = "import"
FORMATS = """
- **Your own export**: long or wide tables (CSV, Excel or Parquet), and a table of the stays
- **OMOP**, **FHIR**, **CLIF**, **MEDS**, **MIMIC-IV** or **eICU**: the folder, a zip of it, or its files
- **PhysioNet 2012 or 2019**, or event sequences in **EasyTPP**'s JSON
"""


def follow_import(page: Page) -> bool:
    return follow_and_open(page, TOPIC, "Data")


def offer_to_go_on(page: Page) -> None:
    if leave():
        st.info("The import that was under way is no longer held. Choose its files again.")
    elif (wizard := latest()) and wizard.owner == page.user:
        st.button("Go on with your import", on_click=hold, args=(wizard,))


def source_form(page: Page, *, busy: bool) -> None:
    shared = page.user is not None
    with st.form("import-form"):
        where = (
            "All this server's users will see the cohort." if shared else "The files stay on this computer."
        )
        caveat(f"{where} Their format is recognised.", FORMATS)
        chosen = source_fields(page, "Choose the files")
        submitted = st.form_submit_button("Preview", type="primary", disabled=busy)
    if submitted:
        with page.plain_errors():
            chosen.check()
            wizard = Wizard(chosen, chosen.options(), page.user)
            with wizard.opened(page.workspace, wizard.options) as (source, _):
                reader = reader_for(source, wizard.options)
            wizard.format, wizard.takes = reader.name, set(reader.takes)
            hold(wizard)
            st.rerun()


def show_wizard(page: Page, wizard: Wizard) -> None:
    hold(wizard)
    audit.note("previewed an import", source=wizard.source.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"Read as **{wizard.format}**. Nothing is stored until you press **Import**.")
        with st.popover("Choose other files", type="tertiary"):
            if st.button("Discard these files and choices", type="primary"):
                close(wizard)
                st.rerun()
    if "map" in wizard.takes:
        st.header("Columns", anchor=False)
        show_rows(wizard)
        if not show_columns(page.workspace, wizard):
            return
    else:
        show_reading(wizard)
    st.header("Study", anchor=False)
    study, result = st.container(), st.container()
    with result:
        st.header("What will be stored", anchor=False)
        found = _previewed(page, wizard)
    with study:
        if wizard.visits:
            show_visits(wizard)
        show_study(wizard)
        if wizard.last:
            show_variables(wizard, wizard.last)
    if found:
        with result:
            if words := found.settled.get("outcome_words"):
                outcome_words(wizard, words, [])
            audit.note("shown as left out of an import", found.example_ids, wizard.source.title)
            show_preview(found)
        _finish(page, wizard, found)


def _previewed(page: Page, wizard: Wizard) -> Preview | None:
    options = wizard.options

    def work(progress: Progress) -> Preview:
        with wizard.opened(page.workspace, options) as (path, placed):
            return page.workspace.preview(path, progress=progress, **placed.given)

    try:
        key = content_key("preview", wizard.id, options.model_dump_json())
        found = with_progress("preview", key, "Reading every row", work, questions=(UnplacedWords, NoStays))
    except (InputError, OSError) as error:
        st.error(literal(error))
        if isinstance(error, UnplacedWords):
            outcome_words(wizard, error.placed, error.words)
        if isinstance(error, NoStays):
            wizard.visits = error.kinds
        return None
    if found:
        wizard.last, wizard.visits = found, tuple(VisitKind(**each) for each in found.visits)
    if found and found.proposed_merge and options.merge is None:
        wizard.choose(merge=found.proposed_merge)
        st.rerun()
    return found


def _finish(page: Page, wizard: Wizard, found: Preview) -> None:
    with st.form("import-name", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the new cohort", width=320).strip()
        submitted = st.form_submit_button("Import", type="primary")
    download_button(
        "Save the mapping",
        partial(wizard.options.as_mapping, **found.settled),
        f"mapping-{wizard.id[:8]}.json",
        "application/json",
        type="tertiary",
    )
    if submitted:
        with page.plain_errors():
            catalog.check_new_name(page.workspace, "cohort", name)
            start(page, page.own(TOPIC), f"Import {name}", partial(_request, wizard, name))
            close(wizard)
            st.rerun()


def _request(wizard: Wizard, name: str, inputs: Path) -> ImportRequest:
    path, options = wizard.source.placed(inputs / "upload", wizard.options)
    return ImportRequest(path=path, name=name, options=options)
