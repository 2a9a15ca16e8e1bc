"""What a patient and each neighbor have in common, and where they differ, in the record's own terms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.salience import varied
from tee4ehr.analysis.patient.summary import with_unit
from tee4ehr.analysis.patient.traits import (
    ORDERING,
    VALUE,
    Trait,
    admission_traits,
    recorded_traits,
    value_traits,
)
from tee4ehr.analysis.words import Words, words_for

NAMED = 3
COLUMNS = ("ordering_matches", "ordering_differs", "values_match", "values_differ")
MOST_ALIKE, MOST_DIFFERENT = 6, 3
RARE, FAR = 2.0, 1.5
"""The normal score of a rare value, and a gap that must not go unseen."""


@dataclass(frozen=True, eq=False)
class Traits:
    alike: list[Trait]
    different: list[Trait]
    neighbors: list[str]
    """Their ids, nearest first."""
    outcomes: np.ndarray
    outcome_label: str
    words: Words
    reason: str = ""
    """Why there is no trait. Empty where there is."""

    @property
    def table(self) -> pd.DataFrame:
        """A row for each trait and neighbor."""
        rows = [
            (trait.name, trait.kind, trait.unit, alike, neighbor, trait.values[0], value, gap)
            for alike, chosen in ((True, self.alike), (False, self.different))
            for trait in chosen
            for neighbor, value, gap in zip(self.neighbors, trait.values[1:], trait.gaps, strict=True)
        ]
        return pd.DataFrame(
            rows, columns=["trait", "kind", "unit", "alike", "patient_id", "own", "theirs", "gap"]
        )


def compare_traits(answer: Answer) -> Traits:
    """Alike are those in which the neighbors are closest to the patient, against what chance would give."""
    pool, found = answer.pool, answer.found
    compared = (
        [*recorded_traits(pool, answer.patient, found, answer.stays), *admission_traits(answer)]
        if len(found)
        else []
    )
    gaps = pd.DataFrame([trait.gaps for trait in compared], dtype=float)
    gaps = gaps[gaps.notna().mean(axis="columns") >= 0.5]
    chance = pd.Series([trait.by_chance for trait in compared], dtype=float)[gaps.index]
    panel = pd.Series([trait.panel or trait.name for trait in compared])
    quantity = pd.Series([f"{trait.kind} {trait.quantity or trait.name}" for trait in compared])
    usual = gaps.median(axis="columns")
    near = np.array([compared[index].alike(gap) for index, gap in usual.items()], dtype=bool)
    apart = np.array([compared[index].differs(gap) for index, gap in usual.items()], dtype=bool)
    closer = gaps.rsub(chance, axis="index").fillna(0).mean(axis="columns")
    alike = varied(closer[near], panel, quantity, MOST_ALIKE)
    different = varied(gaps.fillna(0).mean(axis="columns")[apart], panel, quantity, MOST_DIFFERENT)
    if len(gaps) and gaps[0].max() >= FAR and (widest := int(gaps[0].idxmax())) not in different:
        different = [*different[: MOST_DIFFERENT - 1], widest]  # The nearest neighbor is the one who is read.
        alike = [index for index in alike if index != widest]
    reason = "There is nothing to compare by then." if len(found) else "There are no neighbors to compare."
    return Traits(
        [compared[index] for index in alike],
        [compared[index] for index in different],
        found["patient_id"].tolist(),
        found["outcome"].to_numpy(dtype=float),
        pool.cohort.settings.outcome_label,
        words_for(pool.cohort),
        "" if alike or different else reason,
    )


def unmatched_values(answer: Answer) -> list[Trait]:
    """The patient's rare latest values that lie far from every neighbor's, the farthest first."""
    order = np.searchsorted(answer.stays.rows, answer.found["row"])
    rare = [
        trait
        for trait in value_traits(answer.pool, answer.patient, answer.stays, order)
        if abs(trait.scores[0]) >= RARE and np.isfinite(trait.gaps).any() and np.nanmin(trait.gaps) >= FAR
    ]
    return sorted(rare, key=lambda trait: -np.nanmin(trait.gaps))


def likeness(pool: Pool, patient: Patient, found: pd.DataFrame) -> pd.DataFrame:
    """For each neighbor, a list of phrases in each of `COLUMNS`. The patient's figure comes first.

    Of the matches, those most unusual in the cohort are named, since anyone shares the usual.
    """
    compared = recorded_traits(pool, patient, found, pool.cohort.stays(found["row"]))
    kinds = [[trait for trait in compared if trait.kind == kind] for kind in (ORDERING, VALUE)]
    rows = [[each for kind in kinds for each in _phrases(kind, other + 1)] for other in range(len(found))]
    return pd.DataFrame(rows, columns=list(COLUMNS), index=found.index)


def _phrases(compared: list[Trait], other: int) -> tuple[list[str], list[str]]:
    def gap(trait: Trait) -> float:
        return abs(trait.scores[0] - trait.scores[other])

    def phrases(chosen: list[Trait]) -> list[str]:
        return [
            with_unit(f"{each.name} {each.text(0)} and {each.text(other)}", each.unit)
            for each in chosen[:NAMED]
        ]

    alike = [trait for trait in compared if trait.alike(gap(trait))]
    alike.sort(key=lambda trait: -abs(trait.scores[0] + trait.scores[other]))
    apart = sorted((trait for trait in compared if trait.differs(gap(trait))), key=gap, reverse=True)
    return phrases(alike), phrases(apart)
