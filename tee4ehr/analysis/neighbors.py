"""The stays nearest to a patient's, by exact Euclidean distance in the embedding."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import Filter, as_text, find_column
from tee4ehr.analysis.patient.pool import Match, Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.cohort import Cohort


@dataclass(frozen=True)
class Search:
    k: int = 10
    match: Match = "both"
    same: tuple[str, ...] = ()
    """Columns in which a neighbor must equal the patient."""
    where: tuple[str, ...] = ()
    """Conditions that a neighbor must meet, on what is known at admission."""

    def __post_init__(self) -> None:
        if not isinstance(self.k, Integral) or self.k < 1:
            raise InputError("Ask for a whole number of neighbors, and at least one.")

    def allows(self, cohort: Cohort, patient: Patient) -> np.ndarray:
        """Marks the stays that pass the filters. The same person's stays never do."""
        allowed = ~patient.own_stays(cohort)
        for name in self.same:
            column = _admission_column(cohort, name)
            own = as_text(pd.Series([patient.facts.get(column.name)], dtype=object)).str.casefold().iloc[0]
            if pd.isna(own):
                raise InputError(f"This patient's '{column.name}' is unknown, so no stay can share it.")
            allowed &= (as_text(column).str.casefold() == own).to_numpy()
        return allowed & self.in_ranges(cohort, cohort.patients)

    def in_ranges(self, cohort: Cohort, table: pd.DataFrame) -> np.ndarray:
        """Marks the rows that meet `where`, in the cohort's patient table or a new patient's."""
        met = np.ones(len(table), dtype=bool)
        for condition in self.conditions(cohort):
            met &= condition.met(table)
        return met

    def conditions(self, cohort: Cohort) -> list[Filter]:
        conditions = [Filter.parse(cohort.described, text) for text in self.where]
        for condition in conditions:
            _admission_column(cohort, condition.column)
        return [condition.checked(cohort.patients) for condition in conditions]

    def strata(self, cohort: Cohort) -> np.ndarray:
        """Stays that agree in the columns of `same` share a number. It is -1 where one of those is unknown."""
        if not self.same:
            return np.zeros(len(cohort), dtype=int)
        levels = [as_text(_admission_column(cohort, name)).str.casefold() for name in self.same]
        return cohort.patients.groupby(levels).ngroup().fillna(-1).to_numpy(dtype=int)


def neighbors(pool: Pool, patient: Patient, search: Search | None = None) -> pd.DataFrame:
    """Nearest first. There are fewer than `k` where the filters leave fewer."""
    search, cohort, embedded = search or Search(), pool.cohort, pool.embeddings
    own = pool.position(patient)
    distance = pool.distances(own.vector, search.match)
    others = np.flatnonzero(search.allows(cohort, patient)[pool.rows])
    nearest = others[np.argsort(distance[others], kind="stable")[: search.k]]
    rows = pool.rows[nearest]
    return pd.DataFrame(
        {
            "patient_id": cohort.patients["patient_id"].array[rows],
            "row": rows,
            "distance": distance[nearest],
            "pattern_similarity": pattern_similarity(own.counts, embedded.counts[nearest]),
            "outcome": cohort.outcomes[rows],
            "risk": embedded.risk[nearest],
        }
    )


def pattern_similarity(counts: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cosine between lab-density vectors (eq. 13), along the last axis. NaN for a stay without labs."""
    counts, others = counts.astype(float), others.astype(float)
    with np.errstate(invalid="ignore"):
        cosine = np.vecdot(counts, others) / np.sqrt(np.vecdot(counts, counts) * np.vecdot(others, others))
    return np.minimum(cosine, 1)


def admission_columns(cohort: Cohort) -> list[str]:
    """What a search may filter on. Any other column could tell how a stay ended."""
    places = (name for name in ("site", "hospital") if name in cohort.patients)
    return list(dict.fromkeys([*cohort.settings.inputs, *places]))


def _admission_column(cohort: Cohort, name: str) -> pd.Series:
    found, known = find_column(cohort.patients, name), admission_columns(cohort)
    if found not in known:
        raise InputError(f"Filter on what is known at admission: {', '.join(known) or 'here, nothing'}.")
    return cohort.patients[found]
