"""The cohorts in the workspace, and how to add one."""

import streamlit as st

from tee4ehr.ui.common.erasing import delete_cohort_form, forget_form, tell_what_went
from tee4ehr.ui.common.jobs import READ_ONLY
from tee4ehr.ui.common.parts import kept_tabs
from tee4ehr.ui.common.shell import start_page
from tee4ehr.ui.data import cohort_list, download_list, import_wizard
from tee4ehr.ui.data.append import append_form, follow_append
from tee4ehr.ui.data.define import define_form

under_way = import_wizard.held()
page = start_page("Data", heading="Import your data" if under_way else None, mark=False)
if under_way and under_way.owner == page.user:
    import_wizard.show_wizard(page, under_way)
    st.stop()

with st.container():  # The tabs keep their place when a message comes or goes.
    import_wizard.offer_to_go_on(page)
    tell_what_went()
    busy = import_wizard.follow_import(page)
    appending = follow_append(page)
if page.workspace.read_only:
    cohort_list(page)
    st.info(READ_ONLY)
    st.stop()

have, own, public, later, question, erase = kept_tabs(
    "tab", ["Cohorts", "Import your own", "Download public data", "Append", "New question", "Erase data"]
)
with have:
    cohort_list(page)
with own:
    import_wizard.source_form(page, busy=busy)
with public:
    download_list(page)
with later:
    append_form(page, busy=appending)
with question, page.plain_errors():
    define_form(page)
with erase:
    cohort, person = st.columns(2, gap="large")
    with cohort:
        st.subheader("Delete a cohort", anchor=False)
        delete_cohort_form(page)
    with person:
        st.subheader("Forget a person", anchor=False)
        forget_form(page)
