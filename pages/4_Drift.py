import streamlit as st

from tee4ehr.ui import drift, drift_choices, drift_methods, drift_setup
from tee4ehr.ui.shell import start_page

page = start_page("Drift", mark=drift_choices.shows_cohort())
model = drift_choices.monitored_model(page)

with (toolbar := st.container(horizontal=True, vertical_alignment="center")):
    data = drift_choices.chosen_data(page, model)
    options = drift_setup.chosen_options(data) if data else None

if data is None:
    drift_choices.what_is_missing(page)
    st.stop()

if options is None:
    drift_setup.first_questions(data)
elif result := drift_choices.result_of(page, data, options):
    with toolbar:
        drift.report_button(data, result)
    drift.verdicts(result)
    drift.sentences(page, data, result)
    drift_methods.methods(page, data, result)
drift_choices.footer(data)
