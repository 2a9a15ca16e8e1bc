"""Reads the outcome files."""

from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import as_numbers, read_table
from tee4ehr.cohort import Settings
from tee4ehr.readers.physionet2012.dictionary import HOURS, SETTINGS, UNKNOWN

COLUMNS = {
    "recordid": "patient_id",
    "inhospitaldeath": "outcome",
    "sapsi": "saps",
    "sofa": "sofa",
    "lengthofstay": "length_of_stay",
    "survival": "survival",
}


def stay_times(settings: Settings, patients: pd.DataFrame) -> pd.DataFrame | None:
    """The records stop at hour 48, and the outcome files give the hospital stay's end and the death in whole days."""
    if settings.title != SETTINGS.title or not {"length_of_stay", "survival"} <= set(patients):
        return None
    hours = (24 * patients[["length_of_stay", "survival"]]).clip(lower=HOURS)
    return hours.set_axis(["end_hour", "outcome_hour"], axis="columns")


def read_outcomes(files: list[Path]) -> pd.DataFrame:
    outcomes = pd.concat(map(_read, files)).drop_duplicates()
    repeated = outcomes["patient_id"][outcomes["patient_id"].duplicated()]
    if len(repeated):
        raise InputError(f"The outcome files disagree about the stay {repeated.iloc[0]}.")
    return outcomes


def _read(file: Path) -> pd.DataFrame:
    table = read_table(file)
    table.columns = table.columns.str.lower().str.replace(r"[\W_]", "", regex=True)
    if not {"recordid", "inhospitaldeath"} <= set(table.columns):
        raise InputError(f"{file.name} needs the columns RecordID and In-hospital_death.")
    table = table.filter(items=list(COLUMNS)).rename(columns=COLUMNS).dropna(subset="patient_id")
    numbers = table.apply(as_numbers)
    unreadable = table.where(numbers.isna()).stack().dropna()
    if len(unreadable):
        raise InputError(f"{file.name} has '{unreadable.iloc[0]}' where a number belongs.")
    if "survival" in numbers:
        numbers["survival"] = numbers["survival"].where(numbers["survival"] >= 0)
    return numbers.replace(UNKNOWN, np.nan).assign(patient_id=numbers["patient_id"].map("{:.0f}".format))
