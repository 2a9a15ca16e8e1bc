import streamlit as st

from tee4ehr.analysis.neighbors import neighbors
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
found = neighbors(results.embeddings, results.cohort, results.cohort.patients["patient_id"].iloc[row])
with summary:
    similar.what_happened(results, found)
with small_map:
    similar.draw_locator(results, picked, row, found)
similar.draw_rasters(results, row, found)
similar.list_neighbors(results, found)
