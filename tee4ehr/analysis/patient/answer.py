"""Who was like this patient, and what happened to them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.statistics.intervals import wilson
from tee4ehr.analysis.demographics import demographics
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.neighbors import Search, neighbors
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.cohort import Stays


@dataclass(frozen=True, eq=False)
class Answer:
    pool: Pool
    patient: Patient
    search: Search
    found: pd.DataFrame
    """The neighbors, with the `outcome_hour` and `end_hour` that came next, and any `age`, `sex` and `unit`."""
    near: Outcomes
    everyone: Outcomes
    """Of all other stays that were still in hospital at the hour."""

    @cached_property
    def stays(self) -> Stays:
        """The neighbors' observations."""
        return self.pool.cohort.stays(self.found["row"])

    @cached_property
    def others(self) -> np.ndarray:
        """The rows that `everyone` counts."""
        return _others(self.pool, self.patient)


def answer(pool: Pool, patient: Patient, search: Search | None = None) -> Answer:
    search, cohort = search or Search(), pool.cohort
    found = neighbors(pool, patient, search)
    rows, others = found["row"].to_numpy(), _others(pool, patient)
    theirs = cohort.patients.iloc[rows].reset_index(drop=True)
    facts = {fact: theirs[name] for fact, name in demographics(cohort).items()}
    after = theirs.reindex(columns=["outcome_hour", "end_hour"]).assign(**facts)
    near, everyone = Outcomes.among(cohort, rows), Outcomes.among(cohort, others)
    return Answer(pool, patient, search, found.join(after), near, everyone)


def _others(pool: Pool, patient: Patient) -> np.ndarray:
    return pool.rows[~patient.own_stays(pool.cohort)[pool.rows]]


def rival_answer(first: Answer, rival: Pool) -> Answer:
    """The same search, at the same hour, in the whole of another model's embedding."""
    if rival.hour != first.pool.hour:
        raise InputError(
            f"The model '{rival.model.name}' reads only {rival.hour:g} hours. Compare at that hour or earlier."
        )
    return answer(rival, first.patient, replace(first.search, match="both"))


def interval(outcomes: Outcomes) -> tuple[float, float] | None:
    """Wilson's 95% interval of the rate."""
    if not outcomes.known:
        return None
    low, high = np.clip(wilson(np.array(outcomes.positive / outcomes.known), np.array(outcomes.known)), 0, 1)
    return float(low), float(high)
