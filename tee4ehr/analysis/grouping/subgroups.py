"""Named sets of stays, and what happened to them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from drift.errors import InputError
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.cohort import Cohort

EVERYONE_ELSE, REST = "Everyone else", "rest"
BY_RISK = ("Highest-risk fifth", "Lowest-risk fifth")
BY_LABS = ("Fifth with most events", "Fifth with fewest events")
LONGEST_NAME = 40

Verdict = Literal["", "stable", "indistinct", "unstable"]
DOUBTS: dict[Verdict, str] = {
    "indistinct": "An indistinct cluster returns when people are resampled, but no gap from the next can be shown: "
    "it may be a mere slice of a continuum.",
    "unstable": "An unstable cluster gets other members when people are resampled, so don't rely on it.",
}
"""The worst last."""


@dataclass(frozen=True, eq=False)
class Outline:
    """The shape that was drawn round a subgroup. It means something on that one map only."""

    map: str
    x: tuple[float, ...]
    y: tuple[float, ...]

    def holds(self, places: np.ndarray) -> np.ndarray:
        """Which of (n, 2) places lie inside: a ray from them crosses the outline an odd number of times."""
        (x, y), inside = places.T.astype(float, order="C"), np.zeros(len(places), dtype=bool)
        for x1, y1, x2, y2 in zip(self.x, self.y, np.roll(self.x, 1), np.roll(self.y, 1), strict=True):
            level = np.flatnonzero((y1 > y) != (y2 > y))
            inside[level] ^= x[level] < x1 + (y[level] - y1) * (x2 - x1) / (y2 - y1)
        return inside


@dataclass(frozen=True, eq=False)
class Subgroup:
    name: str
    rows: np.ndarray
    """Ascending rows of the cohort's patient table."""
    outline: Outline | None = None
    origin: str = ""
    """How it was made, in words."""
    descriptive: bool = False
    """Whether it was picked by the very orders that are compared, as on the map, and so differs by construction."""
    key: str = ""
    """Stands for it in a link, and says nothing about it."""
    verdict: Verdict = ""
    """On the suggested cluster that it is, or is made from."""

    @property
    def title(self) -> str:
        """The name after a cluster's doubt, whatever it was renamed to. A legend would cut off an ending."""
        mark = doubt_mark(self.verdict)
        return self.name if mark in self.name else mark + self.name

    def __len__(self) -> int:
        return len(self.rows)

    def overlap(self, other: "Subgroup") -> int:
        return len(np.intersect1d(self.rows, other.rows))

    def within(self, rows: np.ndarray) -> "Subgroup":
        return replace(self, rows=self.rows[np.isin(self.rows, rows)])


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
    rest = embeddings.rows[~np.isin(embeddings.rows, group.rows)]
    return Subgroup(EVERYONE_ELSE, rest, None, f"Not in {group.name}", group.descriptive, REST, doubt(group))


def doubt(*groups: Subgroup) -> Verdict:
    """The worst of their verdicts, which what is made from them inherits. Stability isn't inherited."""
    return next((each for each in reversed(DOUBTS) if any(group.verdict == each for group in groups)), "")


def doubt_mark(verdict: Verdict) -> str:
    return f"{verdict.capitalize()}: " * (verdict in DOUBTS)


def doubt_notes(groups: Iterable[Subgroup]) -> list[str]:
    """They name no group, so a report may hold them."""
    verdicts = {group.verdict for group in groups}
    return [
        f"A group here rests on an {each} cluster. {text}"
        for each, text in DOUBTS.items()
        if each in verdicts
    ]


def suggested_pair(embeddings: Embeddings) -> tuple[Subgroup, Subgroup]:
    """The two ends of the cohort by risk or, for a model that gives none, by the number of labs."""
    has_risk = np.isfinite(embeddings.risk).all()
    score, (high, low) = (embeddings.risk, BY_RISK) if has_risk else (embeddings.counts.sum(axis=1), BY_LABS)
    ranked = embeddings.rows[np.argsort(score, kind="stable")]
    fifth = max(len(ranked) // 5, 1)
    origin = "Ranked by predicted risk" if has_risk else "Ranked by the number of labs"
    return (
        Subgroup(high, np.sort(ranked[-fifth:]), None, origin, True, "high"),
        Subgroup(low, np.sort(ranked[:fifth]), None, origin, True, "low"),
    )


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


def fitting_name(*names: str) -> str:
    """The first that is short enough, else the last. A name that is cut could describe another group."""
    return next((name for name in names if len(name) <= LONGEST_NAME), names[-1])


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """`wanted`, with a number after it if it is in use. Where it has to be cut, that shows."""
    used = {name.casefold() for name in (*taken, EVERYONE_ELSE, *BY_RISK, *BY_LABS)}
    wanted = " ".join(wanted.split())
    endings = ["", *(f" ({number})" for number in range(2, len(used) + 3))]
    names = (
        fitting_name(wanted + ending, f"{wanted[: LONGEST_NAME - len(ending) - 1].rstrip()}…{ending}")
        for ending in endings
    )
    return next(name for name in names if name.casefold() not in used)
