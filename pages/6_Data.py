"""The cohorts in the workspace, and how to add one."""

import streamlit as st

from tee4ehr.ui.data import cohort_list, download_list, import_form
from tee4ehr.ui.jobs import READ_ONLY
from tee4ehr.ui.shell import start_page

page = start_page("Data", mark=False)
have, add = st.columns([6, 5], gap="medium")

with have:
    st.header("Cohorts", anchor=False)
    cohort_list(page)

with add:
    st.header("Add data", anchor=False)
    if page.workspace.read_only:
        st.info(READ_ONLY)
    else:
        public, own = st.tabs(["Download public data", "Import your own"], key="add-data")
        with public:
            download_list(page)
        with own:
            import_form(page)
