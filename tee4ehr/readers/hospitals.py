"""What the cohorts from hospitals' databases have in common: the task, the inputs, and when dates are kept."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from tee4ehr.cohort import Column, Draft, Settings, Variable
from tee4ehr.cohort.cautions import BY_THE_DAY
from tee4ehr.readers import assembly
from tee4ehr.readers.protocol import Reading

WINDOW, DIED = 24.0, "died in hospital"
PERSON = {"age": Column(label="Age", unit="years", input=True), "sex": Column(label="Sex", input=True)}
MIMIC_CREDIT = "MIMIC-IV: Johnson et al., MIT Laboratory for Computational Physiology, on PhysioNet."
SYNTHEA_CREDIT = "Simulated with Synthea, by the MITRE Corporation."
SHIFTED = "The dates were shifted to hide them, so none is kept and drift has no periods to compare."
ON_THE_WALL = "admitted_local"


def settings(
    stays: pd.DataFrame, columns: dict[str, Column], variables: Iterable[Variable], **own: Any
) -> Settings:
    """For predicting death in hospital from the first day, with those of the columns that the stays have."""
    there = {name: column for name, column in columns.items() if name in stays}
    return Settings(variables=tuple(variables), columns=there, window=WINDOW, outcome_label=DIED, **own)


def assemble(
    records: assembly.RawRecords, stays: pd.DataFrame, reading: Reading, known: Settings, no_dates: str = ""
) -> Draft:
    """Of the listed stays alone. `admitted_local`, the time on the wall, is stored as `admitted`.

    Dates are left out where `no_dates` says why, and where they lie in the future.
    """
    if ON_THE_WALL in stays and BY_THE_DAY not in records.ledger.cautions:
        # Conversions fill in midnight where they have only the date.
        midnight = stays[ON_THE_WALL] == stays[ON_THE_WALL].dt.normalize()
        records.ledger.cautions += [BY_THE_DAY] * bool(2 * midnight.sum() > len(stays))
    draft = assembly.assemble(records, stays, reading, known, listed_only=True)
    if reading.as_written:
        return draft
    if ON_THE_WALL in (patients := draft.patients):
        admitted = patients[ON_THE_WALL].fillna(patients["admitted"])
        draft = replace(draft, patients=patients.drop(columns=ON_THE_WALL).assign(admitted=admitted))
    note = no_dates or SHIFTED * _are_shifted(stays)
    return assembly.without_dates(draft, note) if note else draft


def _are_shifted(stays: pd.DataFrame) -> bool:
    """Whether more stays lie in the future than slips of the pen would put there."""
    next_year = pd.Timestamp.now() + pd.Timedelta(days=366)
    return "admitted" in stays and bool((stays["admitted"] > next_year).mean() > 0.05)
