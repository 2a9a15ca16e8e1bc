import streamlit as st

from tee4ehr.ui.common.results import require_results
from tee4ehr.ui.common.sharing import keep
from tee4ehr.ui.common.shell import start_page
from tee4ehr.ui.similar_patients import headline, neighbor_tabs, new_patient, patient_tabs
from tee4ehr.ui.similar_patients.controls import ask

TABS = [
    "Side by side",
    "Why these?",
    "Can I trust it?",
    "Two models",
    "On the map",
    "All values",
    "Expected next",
    "Attention",
]

page = start_page("Similar patients")
results = require_results(page)

with page.plain_errors():
    question = ask(results)
    new_patient.what_was_read(results)
    patient, risk, answer = st.columns(3, border=True, gap="xsmall")
    with patient, st.container(gap="xxsmall"):
        headline.patient_card(question)
    with answer, st.container(gap="xxsmall"):
        found, checked = headline.answer_card(page.study, question)

    tabs = TABS + ["Diagnoses"] * any(each.diagnoses for each in results.cohort.settings.columns.values())
    opened = keep("tab", tabs, tabs[0], lambda name: str(tabs.index(name)))
    with st.tabs(tabs, key="tab", on_change="rerun")[tabs.index(opened)], page.plain_errors():
        match opened:
            case "All values":
                patient_tabs.all_values(question)
            case "Expected next":
                patient_tabs.next_labs(question)
            case "Attention":
                patient_tabs.attention(question)
            case "Diagnoses":
                patient_tabs.discharge_diagnoses(question)
            case _ if found is None:
                st.caption("This shows once there are neighbors.")
            case "Side by side":
                neighbor_tabs.side_by_side(question, found)
            case "Why these?":
                neighbor_tabs.why_these(question, found)
            case "Can I trust it?":
                neighbor_tabs.can_i_trust_it(found, checked)
            case "Two models":
                neighbor_tabs.two_models(page.workspace, question, found)
            case "On the map":
                neighbor_tabs.on_the_map(question, found)

    with risk, st.container(gap="xxsmall"):  # last, because its first use loads the network
        headline.risk_card(question)
