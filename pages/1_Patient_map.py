import streamlit as st

from tee4ehr.ui import patient_map
from tee4ehr.ui.common.new_subgroup_dialog import new_subgroup_button
from tee4ehr.ui.common.results import require_results
from tee4ehr.ui.common.selections import selections
from tee4ehr.ui.common.shell import start_page
from tee4ehr.ui.common.subgroups import choosable
from tee4ehr.ui.patient_map import selection
from tee4ehr.ui.patient_map.subgroup_list import list_subgroups

page = start_page("Patient map")
results = require_results(page)
picked = selections(results.cohort)
groups = choosable(page, results)

patient_map.introduction(results)
left, right = st.columns([2, 1])
with left, page.plain_errors():
    colours, labels, layout = st.columns([5, 3, 3], gap="xsmall")
    with colours:
        colouring = patient_map.choose_colouring(results, picked, groups)
    with layout:
        method = patient_map.choose_method(picked)
    with labels:
        labelled = patient_map.choose_labels(picked)
    if method in results.maps:
        clusters = patient_map.clusters(results, labelled, method)
        with right:
            selected = selection.choose(results, picked, groups, clusters, colouring)
        with st.container(gap="xxsmall"):
            patient_map.draw_map(results, picked, groups, method, colouring, clusters or [], selected)
        with right:
            selection.show(page, results, picked, selected)
    else:
        patient_map.offer_umap(page, results)
with right:
    new_subgroup_button(page, results, picked)
    list_subgroups(page, results, picked)
