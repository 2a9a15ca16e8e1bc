"""A new patient, typed or from a file. They live in this browser tab's session, and in no workspace or cache."""

import secrets
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import streamlit as st

from drift.errors import InputError
from tee4ehr.analysis.patient.new_patient import NewPatient, read_new_patient
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.cohort import Cohort
from tee4ehr.ui.common.access import dialog
from tee4ehr.ui.common.sharing import csv_button, kept
from tee4ehr.ui.common.text import as_field, literal
from tee4ehr.ui.common.uploads import save_upload
from tee4ehr.ui.similar_patients import grid
from tee4ehr.ui.similar_patients.hour_picker import HOUR, LATEST
from tee4ehr.ui.similar_patients.wording import text_table
from tee4ehr.workspace.access import served_workspace

LARGEST_FILE = 20  # MB
MOST_LISTED = 200
FIND = "Find similar stays"
PREFIX = "new-"
"""Of the random key that stands for a new patient in the address."""


def held(cohort: Cohort, key: str | None) -> NewPatient | None:
    """Only the latest is held."""
    return st.session_state.get(_key(cohort), {}).get(key)


def forget_typed(cohort: Cohort) -> None:
    st.session_state.pop(_key(cohort, "typed"), None)


def offer(results: Prepared, shown: Patient | None) -> None:
    if not served_workspace().read_only and st.button("New patient", icon=":material/person_add:"):
        _enter(results.cohort, shown)


def what_was_read(results: Prepared) -> None:
    """Stands above the risk."""
    if (new := held(results.cohort, kept("stay"))) is None:
        return
    count, *others = [*new.notes, *new.cautions(results.model)]
    box = st.warning if new.account.unread else st.info
    box("\n".join([f"**{literal(count)}**", *(f"- {literal(sentence)}" for sentence in others)]))
    with st.expander("Each value, and how it was read"):
        table = new.account.table.sort_values("read", kind="stable")
        shown = table.drop(columns=["read", "how"]).head(MOST_LISTED).astype("str").fillna("")
        text_table(
            shown.rename(columns=lambda name: name.replace("_", " ").capitalize()), "values-read", table
        )


@dialog("New patient", width="large")
def _enter(cohort: Cohort, shown: Patient | None) -> None:
    typing, uploading = st.tabs(["Type or paste", "Upload a file"])
    with typing:
        _typed(cohort)
    with uploading:
        _uploaded(cohort, shown)


def _typed(cohort: Cohort) -> None:
    cells, facts = st.session_state.get(_key(cohort, "typed")) or (grid.blank_grid(cohort), {})
    with st.form("new_patient-form", border=False, enter_to_submit=False):
        facts = grid.fact_fields(cohort, facts)
        st.caption(
            "Fill in the values that you have, or paste rows of time, variable, value and unit from a spreadsheet. "
            "A time is hours since admission, a clock time or a timestamp; a row without one has that of the "
            "row above, or hour 0. Nothing is stored."
        )
        cells = grid.value_grid(cells)
        sent = st.form_submit_button(FIND, type="primary")

    def read(scratch: Path) -> NewPatient:
        rows, file, table = grid.typed_rows(cohort, cells), scratch / "grid.csv", scratch / "facts.csv"
        if rows.empty:
            raise InputError("Enter at least one value.")
        rows.to_csv(file, index=False)
        pd.DataFrame([facts]).to_csv(table, index=False)
        new = read_new_patient(cohort, file, None, table if facts else None, scratch)
        st.session_state[_key(cohort, "typed")] = cells, facts
        return new

    if sent:
        _hold(cohort, read)


def _uploaded(cohort: Cohort, shown: Patient | None) -> None:
    st.caption(
        "A table with the columns `time` (a timestamp, a clock time, or hours since admission), `variable` and "
        "`value`, a wide table, one PhysioNet record, or a patient's FHIR Bundle. Facts such as the age may be rows "
        "of a table. The file is not stored."
    )
    file = st.file_uploader("Observations", max_upload_size=LARGEST_FILE)
    with st.expander("Facts at admission, or one stay of several"):
        columns = literal(", ".join(["admitted", *cohort.settings.inputs]))
        facts = st.file_uploader(f"A table with the columns {columns}", max_upload_size=LARGEST_FILE)
        which = st.text_input("Which stay, if the file holds several").strip()
    with st.container(horizontal=True):
        sent = st.button(FIND, type="primary", disabled=file is None)
        if cohort.settings.simulated and shown is not None and not shown.new:
            csv_button(_example(shown), "simulated-patient", label="A simulated file to try")
    if sent and file:
        _hold(
            cohort,
            lambda scratch: read_new_patient(
                cohort,
                save_upload(file, scratch / "file"),
                which or None,
                save_upload(facts, scratch / "facts") if facts else None,
                scratch,
            ),
        )


def _hold(cohort: Cohort, read: Callable[[Path], NewPatient]) -> None:
    try:
        with served_workspace().scratch() as scratch:
            new = read(scratch)
    except InputError as error:
        st.error(literal(error.worded(as_field)))
    else:
        key = PREFIX + secrets.token_hex(4)
        st.session_state.update({_key(cohort): {key: new}, "stay": key, HOUR: LATEST})
        st.rerun()


def _example(patient: Patient) -> pd.DataFrame:
    table = patient.cohort.observations([patient.row]).rename(columns={"hour": "time"})
    return table.drop(columns="known_hour").assign(patient_id="simulated-patient")


def _key(cohort: Cohort, what: str = "read") -> str:
    return f"new_patient-{what}-for-{cohort.fingerprint}"
