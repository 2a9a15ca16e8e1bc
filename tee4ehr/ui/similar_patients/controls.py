"""The row of controls, and the question that they ask."""

from dataclasses import dataclass

import streamlit as st

from tee4ehr.analysis.neighbors import Search
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import Words, words_for
from tee4ehr.ui.common.parts import keep_switch
from tee4ehr.ui.similar_patients import hour_picker, new_patient, patient_picker, search_picker


@dataclass(frozen=True)
class Question:
    results: Prepared
    patient: Patient
    hour: float | None
    search: Search
    future: bool
    """Whether to show what happened to the patient after the hour."""

    @property
    def words(self) -> Words:
        return words_for(self.results.cohort)

    @property
    def empty(self) -> bool:
        return self.patient.empty(self.results.model, self.hour)


def ask(results: Prepared) -> Question | None:
    """Draws the controls, and what they have to say. There is no question where a link's patient isn't here."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        who, when, typed = st.container(width=140), st.container(), st.container(width=76)
        more = st.container(horizontal=True, width="content")
    notices = st.container()
    patient = patient_picker.choose_patient(results, who, notices)
    if patient is not None:
        future = keep_switch("future")
        until = hour_picker.choose_hour(results, patient, future, when, typed, notices)
        with more:
            search = search_picker.choose_search(results, patient, notices)
    with more:
        new_patient.offer(results, patient)
    if patient is None:
        return None
    hour = patient.hour(results.model, until)
    return Question(results, patient, hour, search, future or hour is None)
