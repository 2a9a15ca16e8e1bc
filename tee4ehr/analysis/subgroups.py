"""Named sets of stays, and what happened to them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from drift.errors import InputError
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.cohort import Cohort

EVERYONE_ELSE = "Everyone else"
BY_RISK = ("Highest-risk fifth", "Lowest-risk fifth")
BY_LABS = ("Fifth with most labs", "Fifth with fewest labs")
LONGEST_NAME = 40


@dataclass(frozen=True, eq=False)
class Outline:
    """The shape that was drawn round a subgroup. It means something on that one map only."""

    map: str
    x: tuple[float, ...]
    y: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Subgroup:
    name: str
    rows: np.ndarray
    """Ascending rows of the cohort's patient table."""
    outline: Outline | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def overlap(self, other: "Subgroup") -> int:
        return len(np.intersect1d(self.rows, other.rows))


@dataclass(frozen=True)
class Outcomes:
    """Of the stays whose outcome is `known`, the `positive` ones had it."""

    positive: int
    known: int

    @classmethod
    def among(cls, cohort: Cohort, rows: np.ndarray) -> "Outcomes":
        outcomes = cohort.outcomes[rows]
        return cls(int((outcomes == 1).sum()), int(np.isfinite(outcomes).sum()))

    def sentence(self, label: str) -> str:
        if not self.known:
            return "No outcome is recorded"
        return f"{self.positive:,} of {self.known:,} {label} ({self.positive / self.known:.1%})"


def everyone_else(group: Subgroup, embeddings: Embeddings) -> Subgroup:
    return Subgroup(EVERYONE_ELSE, np.setdiff1d(embeddings.rows, group.rows))


def suggested_pair(embeddings: Embeddings) -> tuple[Subgroup, Subgroup]:
    """The two ends of the cohort by risk or, for a model that gives none, by the number of labs."""
    has_risk = np.isfinite(embeddings.risk).all()
    score, (high, low) = (embeddings.risk, BY_RISK) if has_risk else (embeddings.counts.sum(axis=1), BY_LABS)
    ranked = embeddings.rows[np.argsort(score, kind="stable")]
    fifth = max(len(ranked) // 5, 1)
    return Subgroup(high, np.sort(ranked[-fifth:])), Subgroup(low, np.sort(ranked[:fifth]))


def middle_stay(group: Subgroup, embeddings: Embeddings) -> int:
    """The row of the member nearest to the subgroup's mean embedding."""
    members = np.isin(embeddings.rows, group.rows)
    vectors = embeddings.vectors[members]
    return int(embeddings.rows[members][np.linalg.norm(vectors - vectors.mean(axis=0), axis=1).argmin()])


def checked_name(name: str, taken: Iterable[str]) -> str:
    """The name without stray spaces. One that is in use is refused, so that no subgroup is overwritten."""
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the subgroup a name of 1 to {LONGEST_NAME} characters.")
    if name.casefold() in {other.casefold() for other in (*taken, EVERYONE_ELSE, *BY_RISK, *BY_LABS)}:
        raise InputError(f"A subgroup called '{name}' exists. Choose another name.")
    return name
