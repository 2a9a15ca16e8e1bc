"""The cohorts in the workspace, and how to add one."""

import streamlit as st

from tee4ehr.ui import guide
from tee4ehr.ui.data import cohort_list, download_list
from tee4ehr.ui.jobs import READ_ONLY
from tee4ehr.ui.shell import start_page

under_way = guide.held()
page = start_page("Data", heading="Import your data" if under_way else None, mark=False)
if under_way:
    guide.show_guide(page, under_way)
    st.stop()

busy = guide.follow_import(page)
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
            guide.source_form(page, busy=busy)
