import streamlit as st

from tee4ehr.ui.common.parts import kept_tabs
from tee4ehr.ui.common.results import require_results
from tee4ehr.ui.common.shell import start_page
from tee4ehr.ui.similar_patients import headline, neighbor_tabs, new_patient
from tee4ehr.ui.similar_patients.controls import ask
from tee4ehr.ui.similar_patients.patient_tab import this_patient
from tee4ehr.ui.similar_patients.research_tab import research

TABS = [neighbor_tabs.COURSE, "What happened", "Why these?", "This patient", "Research"]

page = start_page("Similar patients")
results = require_results(page)

with page.plain_errors():
    if (question := ask(results)) is None:
        st.stop()
    with st.container(gap="xxsmall"):
        new_patient.what_was_read(results)
        headline.who(question)
        found = headline.what_happened(page.study, question)
        verdict = st.container()
    if question.empty and not question.future:
        st.stop()

    tabs = kept_tabs("tab", TABS)
    opened = st.session_state["tab"]
    with tabs[TABS.index(opened)], page.plain_errors():
        match opened:
            case "This patient":
                this_patient(question)
            case "Research":
                research(page.workspace, question, found)
            case _ if found is None:
                st.caption(neighbor_tabs.NO_NEIGHBORS)
            case neighbor_tabs.COURSE:
                neighbor_tabs.their_course(question, found)
            case "What happened":
                neighbor_tabs.what_happened(question, found)
            case "Why these?":
                neighbor_tabs.why_these(question, found)

    if found is not None:
        with verdict:  # last, so that the picture doesn't wait for the check
            headline.verdict(found)
