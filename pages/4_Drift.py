import streamlit as st

from tee4ehr.ui.common.shell import start_page
from tee4ehr.ui.drift import data_picker, findings, method_tabs, settings_form, timeline, watch

page = start_page("Drift", mark=data_picker.shows_cohort())
watching = watch.chosen(page)
model = None if watching else data_picker.monitored_model(page)

with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
    watch.switch(page)
    data = None if watching else data_picker.chosen_data(page, model)
    options = settings_form.chosen_options(data) if data else None

if watching:
    watch.history(page)
    st.stop()

if data is None:
    data_picker.what_is_missing(page)
    st.stop()

if options is None:
    settings_form.first_questions(data)
else:
    with st.container():  # What follows keeps its place when the progress bar goes.
        result = data_picker.result_of(page, data, options)
    if result:
        with toolbar:
            findings.report_button(data, result)
        timeline.picture(page, data, result)
        method_tabs.methods(page, data, result)
data_picker.footer(data)
