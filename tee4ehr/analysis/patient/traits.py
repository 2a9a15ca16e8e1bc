"""The traits in which a patient and their neighbors can be compared, and when two count as alike or different."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from drift.tables import as_text, find_column
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.summary import FRESH_VITAL, amount, latest_values
from tee4ehr.cohort import Events, Stays, Variable

ALIKE, APART = 0.5, 1.0
"""Gaps between two normal scores of a value, or between the roots of two counts."""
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

    def alike(self, gap: float) -> bool:
        """What everyone shares is no match, nor is a panel that the patient never had."""
        return gap <= ALIKE and self.by_chance > 0 and (self.kind != ORDERING or self.values[0] > 0)

    def differs(self, gap: float) -> bool:
        return gap >= APART

    def text(self, position: int) -> str:
        """One of the values, without the unit."""
        value = self.values[position]
        if pd.isna(value):
            return ""
        return str(value) if self.kind == LEVEL else f"{value}×" if self.kind == ORDERING else amount(value)


def recorded_traits(pool: Pool, patient: Patient, found: pd.DataFrame, stays: Stays) -> list[Trait]:
    order = np.searchsorted(stays.rows, found["row"])
    return [*_ordering(pool, patient, stays, order), *value_traits(pool, patient, stays, order)]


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
            Trait(ORDERING, panel, "", counts, np.sqrt(counts) - np.median(everyone), chance, panel=ORDERING)
        )
    return found


def _orders(events: Events, stays: int, labs: list[Variable]) -> pd.DataFrame:
    """How often each stay had something of each panel."""
    fired = pd.DataFrame(events.marks.T).groupby(np.array([lab.panel or lab.title for lab in labs])).any().T
    return fired.groupby(events.stay).sum().reindex(range(stays), fill_value=0).astype(int)


def value_traits(pool: Pool, patient: Patient, stays: Stays, order: np.ndarray) -> list[Trait]:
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
        quantity = concept.concept.quantity if concept else variable.name
        found.append(
            Trait(
                VALUE,
                variable.title,
                variable.unit,
                latest[index].to_numpy(),
                score,
                chance,
                panel=variable.panel,
                quantity=quantity,
            )
        )
    return found


def admission_traits(answer: Answer) -> list[Trait]:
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
        found.append(Trait(kind, described.label or name, described.unit, values, scores, chance, panel=FACT))
    return found


def _normal_scores(values: np.ndarray, everyone: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of both, by their mid-ranks among everyone."""
    ranked = np.sort(everyone)

    def scores(numbers: np.ndarray) -> np.ndarray:
        rank = (np.searchsorted(ranked, numbers) + np.searchsorted(ranked, numbers, side="right")) / 2
        return np.where(np.isnan(numbers), np.nan, ndtri((rank + 0.5) / (len(ranked) + 1)))

    return scores(values), scores(ranked)
