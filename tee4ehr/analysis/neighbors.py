"""The stays nearest to a patient's, by exact Euclidean distance in the embedding."""

import numpy as np
import pandas as pd

from drift.errors import InputError
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.cohort import Cohort


def neighbors(embeddings: Embeddings, cohort: Cohort, patient_id: str, k: int = 10) -> pd.DataFrame:
    """The `k` nearest stays, nearest first. The same person's stays are never among them."""
    if k < 1:
        raise InputError("Ask for at least one neighbor.")
    row = cohort.row_of(patient_id)
    if not cohort.eligible[row]:
        raise InputError(f"The stay '{patient_id}' ended or reached the outcome inside the model's window.")
    own = np.searchsorted(embeddings.rows, row)
    distance = np.linalg.norm(embeddings.vectors - embeddings.vectors[own], axis=1)
    others = np.flatnonzero(cohort.persons[embeddings.rows] != cohort.persons[row])
    nearest = others[np.argsort(distance[others], kind="stable")[:k]]
    rows = embeddings.rows[nearest]
    return pd.DataFrame(
        {
            "patient_id": cohort.patients["patient_id"].array[rows],
            "row": rows,
            "distance": distance[nearest],
            "pattern_similarity": pattern_similarity(embeddings.counts[own], embeddings.counts[nearest]),
            "outcome": cohort.outcomes[rows],
            "risk": embeddings.risk[nearest],
        }
    )


def pattern_similarity(counts: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The cosine between lab-density vectors (eq. 13), along the last axis. NaN for a stay without labs."""
    counts, others = counts.astype(float), others.astype(float)
    with np.errstate(invalid="ignore"):
        cosine = np.vecdot(counts, others) / np.sqrt(np.vecdot(counts, counts) * np.vecdot(others, others))
    return np.minimum(cosine, 1)
