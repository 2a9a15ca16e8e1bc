"""The form that adds later files to a cohort's records."""

from pathlib import Path

import streamlit as st

from tee4ehr.api.requests import AppendRequest
from tee4ehr.readers import ImportOptions
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.jobs import follow_job, start
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat
from tee4ehr.ui.data.import_wizard.outcome import MEANINGS
from tee4ehr.ui.data.import_wizard.source import Source, source_fields

TOPIC = "append"


def follow_append(page: Page) -> bool:
    return follow_job(page, page.own(TOPIC), key=TOPIC)


def append_form(page: Page, *, busy: bool) -> None:
    cohorts = catalog.cohorts(page.workspace).items
    names = [name for name, cohort in cohorts.items() if page.workspace.owns(cohort.folder)]
    if not names:
        st.info("Later months can be added once you have imported the first.")
        return
    with st.form("append-form"):
        caveat(
            "A stay that comes again is updated.",
            "Later files are read as the first ones were. Every cohort on the same records gains the new stays.",
        )
        in_use = names.index(page.cohort.name) if page.cohort and page.cohort.name in names else 0
        name = st.selectbox("Add to the records of", names, in_use)
        source = source_fields(page, "Choose the later files")
        with st.expander("If they are written otherwise"):
            time_format = st.text_input("Time format", placeholder="As before").strip()
            words = {
                word: meaning
                for meaning in MEANINGS
                for word in st.multiselect(
                    f"Outcome words that mean {meaning}", [], accept_new_options=True, placeholder="As before"
                )
            }
        submitted = st.form_submit_button("Append", type="primary", disabled=busy)
    if submitted:
        with page.plain_errors():
            source.check()
            options = source.options().changed(time_format=time_format or None, outcome_words=words)
            start(
                page,
                page.own(TOPIC),
                f"Append to {name}",
                lambda inputs: _request(source, name, options, inputs),
            )
            st.rerun()


def _request(source: Source, cohort: str, options: ImportOptions, inputs: Path) -> AppendRequest:
    path, options = source.placed(inputs / "upload", options)
    return AppendRequest(path=path, cohort=cohort, options=options)
