"""Drift in a cohort: its stays as a table, and the stored result."""

from pathlib import Path

import numpy as np
import pandas as pd

import drift
from drift.errors import InputError
from drift.options import Options
from drift.periods import propose_unit
from drift.progress import Progress, part, silent
from drift.result import REVISION, Result
from tee4ehr.cohort import Cohort
from tee4ehr.workspace.store import Workspace, content_key

RESULT = "drift.json"
TIME = "admitted"
FIRST_HOURS = 24
ORDERS = "{} orders on day 1"
STAYS_PER_PERIOD = 100
CODE_LISTS = {
    "icd9": "ICD-9 diagnoses",
    "icd9-procedure": "Procedures",
    "icd10": "Diagnoses",
    "text": "Items",
}


def has_dates(cohort: Cohort) -> bool:
    return TIME in cohort.patients and bool(cohort.patients[TIME].notna().any())


def cohort_table(cohort: Cohort) -> pd.DataFrame:
    """A row per stay: its columns, a list per code system, and each panel's orders on the first day."""
    patients, columns = cohort.patients, cohort.settings.columns
    table = patients.drop(columns=["patient_id", "end_hour", "outcome_hour"], errors="ignore")
    for system, name in CODE_LISTS.items():
        if slots := [slot for slot, column in columns.items() if column.codes == system]:
            listed = patients[slots].astype("str").fillna("")
            table = table.drop(columns=slots)
            table[name] = [";".join(codes) for codes in listed.to_numpy()]
    return table.join(_orders(cohort))


def cohort_options(cohort: Cohort) -> Options:
    """How `cohort_table` is read unless the user says otherwise."""
    settings, patients = cohort.settings, cohort.patients
    systems = {column.codes for column in settings.columns.values()}
    return Options(
        time=TIME,
        period=propose_unit(patients[TIME], STAYS_PER_PERIOD) if has_dates(cohort) else None,
        outcome="outcome" if patients["outcome"].notna().any() else None,
        outcome_label=settings.outcome_label,
        person="person_id" if "person_id" in patients else None,
        codes=tuple(f"{name}:{system}" for system, name in CODE_LISTS.items() if system in systems),
        numbers=(ORDERS.format("*"),) if settings.events else (),
        titles={name: settings.column_title(name) for name in settings.columns},
    )


def cohort_drift(workspace: Workspace, cohort: Cohort, progress: Progress = silent) -> Result:
    """The drift over the dates of admission, computed once."""
    if not has_dates(cohort):
        raise InputError(f"The cohort '{cohort.name}' has no admission dates.")

    def compute(folder: Path) -> None:
        progress(0, "Counting the orders")
        result = drift.analyse(cohort_table(cohort), cohort_options(cohort), progress=part(progress, 0.3, 1))
        result.save(folder / RESULT)

    return Result.load(workspace.derived(_key(cohort), compute) / RESULT)


def stored_cohort_drift(workspace: Workspace, cohort: Cohort) -> Result | None:
    folder = workspace.find("derived", _key(cohort))
    return None if folder is None else Result.load(folder / RESULT)


def result_key(fingerprint: str, options: Options, prefix: str = "drift") -> str:
    return content_key(prefix, REVISION, fingerprint, options.model_dump(mode="json"))


def _key(cohort: Cohort) -> str:
    return result_key(cohort.fingerprint, cohort_options(cohort))


def _orders(cohort: Cohort) -> pd.DataFrame:
    """How often each panel was ordered. A variable that belongs to none is its own."""
    panel_of, panels = pd.factorize(pd.Series([each.panel or each.title for each in cohort.settings.events]))
    members = panel_of[:, None] == np.arange(len(panels))  # (marks, panels)
    counts = np.zeros((len(cohort), len(panels)))
    for stays in cohort.blocks():
        events = cohort.events(stays, FIRST_HOURS)
        np.add.at(counts, stays.rows[events.stay], events.marks @ members)
    return pd.DataFrame(counts, columns=[ORDERS.format(panel) for panel in panels])
