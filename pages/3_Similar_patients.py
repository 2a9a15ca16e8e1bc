import streamlit as st

from tee4ehr.analysis.neighbors import neighbors
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.ui import similar
from tee4ehr.ui.results import require_results
from tee4ehr.ui.selections import selections
from tee4ehr.ui.shell import start_page

results = require_results(start_page("Similar patients"))
picked = selections(results.cohort)

patient, summary, small_map = st.columns(3)
with patient:
    row = similar.choose_stay(results, picked)
    similar.describe_stay(results, row)
found = neighbors(
    Pool(results.model, results.cohort, None, results.embeddings), Patient.at(results.cohort, row)
)
with summary:
    similar.what_happened(results, found)
with small_map:
    similar.draw_locator(results, picked, row, found)
similar.draw_rasters(results, row, found)
similar.list_neighbors(results, found)
