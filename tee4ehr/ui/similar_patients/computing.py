"""What the page computes. Passes over the cohort run in threads, and are shared by all tabs."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from tee4ehr.analysis.embeddings import result_key
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.trust import Trust, in_ranges, trust_of
from tee4ehr.api.study import Study
from tee4ehr.training.models import Model
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.similar_patients.controls import Question
from tee4ehr.ui.similar_patients.earlier_hours import earlier_hours

Result = TypeVar("Result")


def pool_for(study: Study, question: Question) -> Pool | None:
    """None while it is being computed. Moving the slider fills no disk: nothing is stored."""
    model, cohort, hour = study.model, study.cohort, question.hour
    if model is question.results.model and hour == model.horizon(cohort):
        return Pool(model, cohort, hour, question.results.embeddings)
    earlier = earlier_hours(study)
    return with_progress(
        "pool" if model.name == question.results.model.name else "rival-pool",
        f"{result_key('pool', model, cohort, hour)}/{model.folder}/{cohort.folder}",
        f"Reading every {question.words.stay}" + ("" if hour is None else f" up to hour {hour:g}"),
        lambda progress: earlier.pool(study, hour, progress),
    )


def trust_in(found: Answer) -> tuple[Trust | None] | None:
    """None while it is being computed."""
    pool, search = found.pool, found.search
    return with_progress(
        "trust",
        f"trust/{pool.embeddings.key}/{search}/{in_ranges(found)}",
        "Checking on held-out patients",
        lambda progress: (trust_of(found, progress),),
    )


def of_patient(question: Question, compute: Callable[[Model, Patient, float | None], Result]) -> Result:
    """Remembers each function's last result, in this tab's session only."""
    model, patient = question.results.model, question.patient
    slot, key = (
        f"last-{compute.__name__}",
        (model.fingerprint, patient.cohort.fingerprint, patient.row, question.hour),
    )
    if st.session_state.get(slot, (None,))[0] != key:
        st.session_state[slot] = key, compute(model, patient, question.hour)
    return st.session_state[slot][1]
