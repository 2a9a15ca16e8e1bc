"""The patient that a question is about: a stay of a cohort, or one from a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from drift.errors import InputError
from tee4ehr.cohort import Cohort, Events, Settings, Stays
from tee4ehr.training.inputs.alignment import Alignment
from tee4ehr.training.inputs.lengths import check_stays
from tee4ehr.training.models import Model

if TYPE_CHECKING:
    from tee4ehr.training.inputs.batching import Batcher


@dataclass(frozen=True, eq=False)
class Patient:
    """All of it is in memory, so a new patient's `cohort` needs no folder any more."""

    cohort: Cohort
    stay: Stays
    last_hour: float
    """Where the record ends."""
    among: Cohort | None = None
    """Of a new patient: the cohort whose names and units they were given."""

    @classmethod
    def of(cls, cohort: Cohort, patient_id: str) -> "Patient":
        return cls.at(cohort, cohort.row_of(patient_id))

    @classmethod
    def at(cls, cohort: Cohort, row: int) -> "Patient":
        return cls(cohort, cohort.stays([row]), float(cohort.patients["end_hour"].iloc[row]))

    @property
    def new(self) -> bool:
        return self.among is not None

    @property
    def row(self) -> int:
        return int(self.stay.rows[0])

    @property
    def facts(self) -> pd.Series:
        return self.cohort.patients.iloc[self.row]

    @property
    def id(self) -> str:
        return str(self.facts["patient_id"])

    @property
    def settings(self) -> Settings:
        return self.cohort.settings

    def alignment(self, model: Model) -> Alignment:
        """One patient's values say nothing of a scale, so a new one is read as their cohort is."""
        return model.alignment(self.cohort if self.among is None else self.among)

    def latest_hour(self, model: Model) -> float:
        """The last hour at which the model can be asked about this patient."""
        horizon, outcome = model.horizon(self.cohort), self.facts.get("outcome_hour", np.nan)
        before_outcome = max(np.ceil(outcome) - 1, 0)
        return float(np.nanmin([self.last_hour, np.inf if horizon is None else horizon, before_outcome]))

    def hour(self, model: Model, until: float | None) -> float | None:
        """The hour at which to cut every stay. None reads each to its end, as a model without a window does."""
        latest, horizon = self.latest_hour(model), model.horizon(self.cohort)
        if until is None and (self.new or horizon is not None):
            until = latest
        hour = model.horizon(self.cohort, until)
        if not self.cohort.at_risk(hour)[self.row]:
            raise InputError(
                f"The stay '{self.id}' had ended, or reached the outcome, by hour {hour:g}. "
                f"Ask about hour {latest:g} or earlier."
            )
        return hour

    def empty(self, model: Model, hour: float | None) -> bool:
        """Nothing that the model reads had been ordered or measured by the hour."""
        return not observed(self.stay, self.alignment(model), hour)[0]

    def events(self, hour: float | None, among: Cohort) -> Events:
        """With the marks of the cohort that the patient is compared with."""
        until = self.cohort.readout_hours(hour)[self.stay.rows]
        return self.stay.events(among.lab_of, len(among.labs), until)

    def own_stays(self, cohort: Cohort) -> np.ndarray:
        """Marks the stays of this person. A new patient is known by the stay's id or the person's."""
        if not self.new:
            return cohort.persons == cohort.persons[self.row]
        table = cohort.patients
        same = (table["patient_id"].str.casefold() == self.id.casefold()).to_numpy()
        if "person_id" in table and pd.notna(self.facts.get("person_id")):
            same = same | (table["person_id"].astype("str") == str(self.facts["person_id"])).to_numpy()
        return np.isin(cohort.persons, cohort.persons[same])

    def batcher(self, model: Model, hour: float | None, stays: Stays | None = None) -> "Batcher":
        """The stay, or altered copies of it, cut at the hour."""
        from tee4ehr.training.inputs.batching import Batcher
        from tee4ehr.training.inputs.encoding import encode

        inputs, until = model.card.inputs, model.horizon(self.cohort, hour)
        aligned = self.alignment(model)
        check_stays(model.card.recipe.architecture, aligned, self.cohort, self.stay, until)
        return Batcher(encode(inputs, self.cohort, stays or self.stay, until, aligned), len(inputs.variables))


def observed(stays: Stays, aligned: Alignment, hour: float | None) -> np.ndarray:
    """Marks the stays in which the model finds an order or a value by the hour."""
    until = np.inf if hour is None else hour
    ordered = (aligned.marks[stays.variable] >= 0) & (stays.hour <= until)
    measured = (aligned.positions[stays.variable] >= 0) & (stays.known <= until) & ~np.isnan(stays.value)
    return np.bincount(stays.stay[ordered | measured], minlength=len(stays)) > 0
