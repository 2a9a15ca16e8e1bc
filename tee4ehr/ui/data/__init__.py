"""The pieces of the Data page."""

import pandas as pd
import streamlit as st

from drift.text import count
from tee4ehr.analysis.importing.append import stored_options
from tee4ehr.analysis.words import words_for
from tee4ehr.api.requests import DownloadRequest
from tee4ehr.cohort import Cohort
from tee4ehr.readers.downloads import SOURCES, downloaded
from tee4ehr.ui.common import catalog
from tee4ehr.ui.common.jobs import job_button
from tee4ehr.ui.common.parts import fold
from tee4ehr.ui.common.results import map_button, start_preparing
from tee4ehr.ui.common.sharing import download_button
from tee4ehr.ui.common.shell import PAGES, Page, choose, link, simulated_mark
from tee4ehr.ui.common.text import caveat, literal, outcome_sentence
from tee4ehr.ui.data.define import show_definition
from tee4ehr.ui.data.identifiers import offer_removal


def cohort_list(page: Page) -> None:
    cohorts = catalog.cohorts(page.workspace)
    for message in cohorts.damaged:
        st.warning(literal(message))
    if not cohorts.items:
        st.info("There is no cohort yet. Download public data, or import your own.")
    chosen = page.cohort and page.cohort.name
    for cohort in sorted(cohorts.items.values(), key=lambda cohort: cohort.name != chosen):
        with st.container(border=True):
            _cohort_card(page, cohort)
            offer_removal(page, cohort)


def download_list(page: Page) -> None:
    for name, source in SOURCES.items():
        with st.container(border=True):
            st.markdown(f"**{literal(source.title)}**")
            caveat(literal(source.notice), literal(source.credit))
            arrived = (
                page.workspace.find("cohort", name) if source.cohort else downloaded(page.workspace, name)
            )
            if not arrived:
                job_button(
                    page,
                    f"Download {name} ({source.size})",
                    DownloadRequest(source=name),
                    key=f"download-{name}",
                )
                continue
            st.badge("Downloaded", icon=":material/check:", color="green")
            if not source.cohort:
                link("Drift", "Choose it on the Drift page")
            elif name in catalog.models(page.workspace).items:
                _offer_map(page, name)


def _offer_map(page: Page, name: str) -> None:
    """For a download that comes with a model of the same name."""
    st.caption("A trained model comes with it.")
    if st.button("Open its map", key=f"open-{name}", type="primary", on_click=choose, args=(name, name)):
        with page.plain_errors():
            start_preparing(page, catalog.models(page.workspace).items[name], page.workspace.cohort(name))
            st.switch_page(PAGES["Patient map"][0])


def _cohort_card(page: Page, cohort: Cohort) -> None:
    """One line, unless it is the one in use."""
    manifest, in_use = cohort.manifest, page.cohort is not None and page.cohort.name == cohort.name
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(literal(cohort.name), anchor=False, width="content")
        if cohort.settings.simulated:
            simulated_mark()
        st.markdown(count(len(cohort), words_for(cohort).stay), width="stretch")
        if not in_use:
            st.button("Use this cohort", key=f"use-{cohort.name}", on_click=choose, args=(cohort.name,))
            return
        st.badge("In use", icon=":material/check:")
    st.markdown(outcome_sentence(cohort))
    for caution in manifest.cautions:
        st.warning(literal(caution))
    with page.plain_errors():
        map_button(page)
    parts = [count(len(cohort.settings.variables), "variable")]
    parts += [f"{count(sum(manifest.dropped.values()), 'row')} left out on import"] * bool(manifest.dropped)
    parts += [count(len(manifest.notes), "note")] * bool(manifest.notes)
    with fold(f"Details: {', '.join(parts)}", "details"):
        _details(cohort)


def _details(cohort: Cohort) -> None:
    manifest, settings = cohort.manifest, cohort.settings
    if settings.title or settings.credit:
        st.caption(literal(". ".join(filter(None, [settings.title, settings.credit]))))
    if cohort.defined:
        show_definition(cohort)
    lines = [f"{count(manifest.observations, 'observation')} and {count(manifest.events, 'event')}."]
    lines += [f"{count(rows, 'row')} left out: {why}" for why, rows in manifest.dropped.items()]
    st.markdown("\n".join(f"- {literal(line)}" for line in [*lines, *manifest.notes]))
    variables = [
        {"Variable": variable.title, "Unit": variable.unit, "Group": variable.panel, "Event": variable.event}
        for variable in settings.variables
    ]
    st.dataframe(pd.DataFrame(variables), hide_index=True)
    if manifest.mapping:
        download_button(
            "Save its mapping",
            stored_options(cohort.records).as_mapping,
            "mapping.json",
            "application/json",
            [],
            key=f"mapping-{cohort.name}",
            type="tertiary",
        )
