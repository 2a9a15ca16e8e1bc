"""What a patient and each neighbor have in common, and where they differ, in the record's own terms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from drift.tables import as_text, find_column
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.salience import varied
from tee4ehr.analysis.patient.summary import FRESH_VITAL, amount, latest_values, with_unit
from tee4ehr.analysis.words import Words, words_for
from tee4ehr.cohort import Events, Stays, Variable

NAMED = 3
ALIKE, APART = 0.5, 1.0
"""Gaps between two normal scores of a value, or between the roots of two counts."""
COLUMNS = ("ordering_matches", "ordering_differs", "values_match", "values_differ")
MOST_ALIKE, MOST_DIFFERENT = 6, 3
VALUE, ORDERING, FACT, LEVEL = "value", "ordering", "fact", "level"


@dataclass(frozen=True, eq=False)
class Trait:
    """Its arrays have the patient first, and then each neighbor."""

    kind: str
    """A latest `VALUE`, the `ORDERING` of a panel, or a numeric `FACT` or a `LEVEL` known at admission."""
    name: str
    unit: str
    values: np.ndarray
    scores: np.ndarray
    """How far above the usual each lies; for a level, whether it isn't the patient's. NaN where it is unknown."""
    by_chance: float
    """The mean gap between the patient and any stay."""
    panel: str = ""
    quantity: str = ""

    @property
    def gaps(self) -> np.ndarray:
        """Between the patient and each neighbor."""
        return np.abs(self.scores[1:] - self.scores[0])

    def text(self, position: int) -> str:
        """One of the values, without the unit."""
        value = self.values[position]
        if pd.isna(value):
            return ""
        return str(value) if self.kind == LEVEL else f"{value}×" if self.kind == ORDERING else amount(value)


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


def traits(answer: Answer) -> Traits:
    """Alike are those in which the neighbors are closest to the patient, against what chance would give."""
    pool, found = answer.pool, answer.found
    compared = [*_recorded(pool, answer.patient, found, answer.stays), *_facts(answer)] if len(found) else []
    gaps = pd.DataFrame([trait.gaps for trait in compared], dtype=float)
    gaps = gaps[gaps.notna().mean(axis="columns") >= 0.5]
    chance = pd.Series([trait.by_chance for trait in compared], dtype=float)[gaps.index]
    panel = pd.Series([trait.panel or trait.name for trait in compared])
    quantity = pd.Series([f"{trait.kind} {trait.quantity or trait.name}" for trait in compared])
    apart = gaps.median(axis="columns") >= (ALIKE + APART) / 2
    closer = gaps.rsub(chance, axis="index").fillna(0).mean(axis="columns")
    had = pd.Series([trait.kind != ORDERING or trait.values[0] > 0 for trait in compared], dtype=bool)
    alike = varied(closer[~apart & had[gaps.index]], panel, quantity, MOST_ALIKE)
    different = varied(gaps.fillna(0).mean(axis="columns")[apart], panel, quantity, MOST_DIFFERENT)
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


def likeness(pool: Pool, patient: Patient, found: pd.DataFrame) -> pd.DataFrame:
    """For each neighbor, a list of phrases in each of `COLUMNS`. The patient's figure comes first.

    Of the matches, those most unusual in the cohort are named, since anyone shares the usual.
    """
    compared = _recorded(pool, patient, found, pool.cohort.stays(found["row"]))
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

    alike = [
        trait
        for trait in compared
        if gap(trait) <= ALIKE and trait.by_chance > 0 and (trait.kind != ORDERING or trait.values[0] > 0)
    ]
    alike.sort(key=lambda trait: -abs(trait.scores[0] + trait.scores[other]))
    apart = sorted((trait for trait in compared if gap(trait) >= APART), key=gap, reverse=True)
    return phrases(alike), phrases(apart)


def _recorded(pool: Pool, patient: Patient, found: pd.DataFrame, stays: Stays) -> list[Trait]:
    order = np.searchsorted(stays.rows, found["row"])
    return [*_ordering(pool, patient, stays, order), *_values(pool, patient, stays, order)]


def _ordering(pool: Pool, patient: Patient, stays: Stays, order: np.ndarray) -> list[Trait]:
    cohort, labs = pool.cohort, pool.cohort.labs
    own = _orders(patient.events(pool.hour, cohort), 1, labs)
    orders = pd.concat([own, _orders(cohort.events(stays, pool.hour), len(stays), labs).iloc[order]])
    panels, found = np.array([lab.panel or lab.title for lab in labs]), []
    for panel in orders.columns[orders.any()]:
        counts = orders[panel].to_numpy()
        everyone = np.sqrt(pool.embeddings.counts[:, panels == panel].max(axis=1), dtype=float)
        chance = float(np.abs(everyone - np.sqrt(counts[0])).mean())
        found.append(
            Trait(ORDERING, panel, "", counts, np.sqrt(counts) - np.median(everyone), chance, ORDERING)
        )
    return found


def _orders(events: Events, stays: int, labs: list[Variable]) -> pd.DataFrame:
    """How often each stay had something of each panel."""
    fired = pd.DataFrame(events.marks.T).groupby(np.array([lab.panel or lab.title for lab in labs])).any().T
    return fired.groupby(events.stay).sum().reindex(range(stays), fill_value=0).astype(int)


def _values(pool: Pool, patient: Patient, stays: Stays, order: np.ndarray) -> list[Trait]:
    """A vital that is no longer being measured is not compared."""
    model, hour = pool.model, pool.hour
    own = latest_values(model, patient, patient.stay, hour).assign(stay=-1)
    table = pd.concat([own, latest_values(model, patient, stays, hour)])
    if hour is not None:
        table = table[~table["vital"] | (hour - table["hour"] <= FRESH_VITAL)]
    latest, scores = (
        table.pivot(index="stay", columns="variable", values=name).reindex([-1, *order])
        for name in ("latest", "score")
    )
    positions, found = patient.alignment(model).positions, []
    for index in scores.columns[scores.iloc[0].notna()]:
        variable, scale = patient.settings.variables[index], model.card.inputs.scales[positions[index]]
        score, anyone = scores[index].to_numpy(), scale(scale.quantiles)
        chance = float(np.abs(anyone - score[0]).mean()) if len(anyone) else 0.0
        concept = variable.match()
        kind = variable.panel, concept.concept.quantity if concept else variable.name
        found.append(
            Trait(VALUE, variable.title, variable.unit, latest[index].to_numpy(), score, chance, *kind)
        )
    return found


def _facts(answer: Answer) -> list[Trait]:
    """What is known at admission. A column that the search holds equal is no finding."""
    cohort, found = answer.pool.cohort, []
    fixed = {find_column(cohort.patients, name) for name in answer.search.same}
    for name in cohort.settings.inputs:
        own, column = answer.patient.facts.get(name), cohort.patients[name]
        if name in fixed or pd.isna(own):
            continue
        described = cohort.settings.columns[name]
        everyone, theirs = column.iloc[answer.others].dropna(), column.iloc[answer.found["row"]]
        if everyone.empty:
            continue
        if pd.api.types.is_numeric_dtype(column) and everyone.nunique() > 2:
            values = np.append(pd.to_numeric(own, errors="coerce"), theirs.to_numpy(float, na_value=np.nan))
            kind, (scores, anyone) = FACT, _normal_scores(values, everyone.to_numpy(float))
        else:
            texts = as_text(pd.Series([own, *theirs], dtype=object))
            levels, level = everyone.value_counts(), texts.iloc[0].casefold()
            same = (as_text(levels.index.to_series()).str.casefold() == level).to_numpy()
            scores = np.where(texts.isna(), np.nan, APART * (texts.str.casefold() != level))
            kind, values, anyone = LEVEL, texts.to_numpy(), APART * (~same).repeat(levels)
        chance = float(np.abs(anyone - scores[0]).mean())
        found.append(Trait(kind, described.label or name, described.unit, values, scores, chance, FACT))
    return found


def _normal_scores(values: np.ndarray, everyone: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of both, by their mid-ranks among everyone."""
    ranked = np.sort(everyone)

    def scores(numbers: np.ndarray) -> np.ndarray:
        rank = (np.searchsorted(ranked, numbers) + np.searchsorted(ranked, numbers, side="right")) / 2
        return np.where(np.isnan(numbers), np.nan, ndtri((rank + 0.5) / (len(ranked) + 1)))

    return scores(values), scores(ranked)
