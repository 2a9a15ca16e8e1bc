"""Which patient. The address holds a key for them, and one that leads nowhere opens nobody else."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from drift.errors import InputError
from tee4ehr.analysis.lookup import find_stay, ids_like, linked_stay, opening_stay, stay_key
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common import audit
from tee4ehr.ui.common.selections import selections
from tee4ehr.ui.common.sharing import keep_found, kept
from tee4ehr.ui.common.text import as_field, literal
from tee4ehr.ui.similar_patients import new_patient

SEARCH, REFUSAL, SHOWN = "patient-search", "patient-refusal", "patient-shown"


def choose_patient(results: Prepared, place: DeltaGenerator, notices: DeltaGenerator) -> Patient | None:
    cohort, words = results.cohort, words_for(results.cohort)
    key = _keep_stay(results)
    patient = None
    if uploaded := new_patient.held(cohort, key):
        patient = uploaded.patient
    elif key and (row := linked_stay(cohort, key)) is not None:
        patient, selections(cohort).stay = Patient.at(cohort, row), row
    if st.session_state.get(SHOWN, key) != key:
        st.session_state["future"] = False  # It is asked for anew for each patient.
    if patient is not None:
        audit.note("opened", [patient.id], "a new patient's file" if patient.new else None)
    _fill_search(key, patient)
    place.text_input(
        f"{words.patient.capitalize()} id",
        key=SEARCH,
        placeholder="A new patient" if uploaded else getattr(patient, "id", None),
        icon=":material/search:",
        on_change=_search,
        args=(results,),
    )
    if refusal := st.session_state.get(REFUSAL):
        audit.note("offered by a search", ids_like(cohort, st.session_state[SEARCH]))
        notices.error(literal(refusal))
    elif patient is None and str(kept("stay")).startswith(new_patient.PREFIX):
        notices.warning("**The new patient is no longer here,** since nothing is stored. Enter them again.")
    elif patient is None:
        notices.warning(f"**The link's {words.stay} isn't in this cohort.** Type an id above.")
    return patient


def open_stay(cohort: Cohort, row: int) -> None:
    """For a widget's callback."""
    new_patient.forget_typed(cohort)
    st.session_state["stay"] = stay_key(cohort, row)


def _keep_stay(results: Prepared) -> str | None:
    cohort, last = results.cohort, selections(results.cohort).stay

    def find(key: str) -> str | None:
        return key if new_patient.held(cohort, key) or linked_stay(cohort, key) is not None else None

    return keep_found("stay", find, stay_key(cohort, opening_stay(results) if last is None else last), str)[0]


def _fill_search(key: str | None, patient: Patient | None) -> None:
    """A refusal, and an id that is being typed, outlast the reruns that background work brings."""
    state, shown = st.session_state, "" if patient is None or patient.new else patient.id
    if SEARCH not in state or state.get(SHOWN) != key:
        state.pop(REFUSAL, None)
    state[SHOWN] = key
    if REFUSAL not in state and state.get(SEARCH) != shown:
        state[SEARCH] = shown


def _search(results: Prepared) -> None:
    st.session_state.pop(REFUSAL, None)
    if st.session_state[SEARCH].strip():
        try:
            open_stay(results.cohort, find_stay(results, st.session_state[SEARCH]))
        except InputError as error:
            st.session_state[REFUSAL] = error.worded(as_field)
