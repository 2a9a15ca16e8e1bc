"""A patient's values over time, beside those of their neighbors and what came next for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.text import some
from tee4ehr.analysis.demographics import may_be_child
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.follow_up import is_death
from tee4ehr.analysis.patient.salience import relevance, varied
from tee4ehr.analysis.patient.summary import FRESH_LAB, FRESH_VITAL, latest_values
from tee4ehr.analysis.words import Words, words_for
from tee4ehr.cohort import Stays, Variable
from tee4ehr.concepts import Match

SHOWN = 6
FEWEST_FOR_MEDIAN, FEWEST_FOR_BAND = 3, 5
MOST_STEPS = 400
BAND_COLUMNS = ["hour", "neighbors", "median", "low", "high"]


@dataclass(frozen=True, eq=False)
class Trajectory:
    variable: Variable
    unit: str
    """The variable's or, where it states none, the one that its values suggest."""
    reference: tuple[float, float] | None
    """The adult reference range in that unit."""
    own: pd.DataFrame
    """The patient's `hour` and `value`, as known by the chosen hour."""
    later: pd.DataFrame
    """Those that became known after it."""
    band: pd.DataFrame
    """At each `hour`, how many `neighbors` had a fresh value, their `median`, and quartiles `low` and `high`."""
    theirs: pd.DataFrame
    """Each `neighbor`'s `hour` and `value`. A neighbor is a position in the answer's table."""


@dataclass(frozen=True, eq=False)
class Trajectories:
    panels: list[Trajectory]
    hour: float | None
    neighbors: list[str]
    """Their ids, nearest first."""
    choices: list[str]
    """The names of all variables that the patient or a neighbor had a value of by the hour."""
    words: Words
    reason: str = ""
    """Why there is no panel. Empty where there is."""

    @property
    def table(self) -> pd.DataFrame:
        """The bands, one below the other."""
        bands = [each.band.assign(variable=each.variable.name, unit=each.unit) for each in self.panels]
        table = pd.concat(bands, ignore_index=True) if bands else pd.DataFrame()
        return table.reindex(columns=["variable", "unit", *BAND_COLUMNS])


def trajectories(answer: Answer, variables: Sequence[str] = ()) -> Trajectories:
    """Of the `variables`, by name or label, or else of those that matter most for this patient."""
    cohort, now = answer.pool.cohort, np.inf if answer.pool.hour is None else answer.pool.hour
    described = cohort.settings.variables
    own, theirs = _values(answer.patient.stay), _values(answer.stays)
    theirs["neighbor"] = np.argsort(answer.found["row"].to_numpy())[theirs["stay"]]
    last = _last_hours(answer, theirs)
    theirs = theirs[theirs["hour"] <= last[theirs["neighbor"]]]
    past = pd.concat([own.assign(neighbor=-1), theirs]).query("known <= @now")

    seen = {int(index): values.to_numpy() for index, values in past.groupby("variable")["value"]}
    named = list(dict.fromkeys(_place(name, described) for name in variables))
    wanted = named or np.unique(own["variable"][own["known"] <= now]).tolist()
    matches = {index: described[index].match(seen.get(index, ())) for index in wanted}
    adult = not may_be_child(cohort, answer.patient.facts)
    references = {index: found.reference if found and adult else None for index, found in matches.items()}

    end = float(max(last.max(initial=0), 0 if np.isinf(now) else now))
    grid = np.arange(0, end, max(np.ceil(end / MOST_STEPS), 1))
    hours = np.unique([*grid, end, min(now, end)])
    panels = []
    for index in named or _most_relevant(answer, past, matches, references):
        mine, others = own[own["variable"] == index], theirs[theirs["variable"] == index]
        variable, found = described[index], matches[index]
        panels.append(
            Trajectory(
                variable,
                variable.unit or (found and found.unit) or "",
                references[index],
                mine.loc[mine["known"] <= now, ["hour", "value"]].reset_index(drop=True),
                mine.loc[mine["known"] > now, ["hour", "value"]].reset_index(drop=True),
                band(others, last, hours, FRESH_LAB if variable.event else FRESH_VITAL),
                others[["neighbor", "hour", "value"]].reset_index(drop=True),
            )
        )
    reason = "" if panels else "This record has no values to draw by then."
    choices = [described[index].name for index in seen]
    ids = answer.found["patient_id"].tolist()
    return Trajectories(panels, answer.pool.hour, ids, choices, words_for(cohort), reason)


def band(values: pd.DataFrame, last: np.ndarray, hours: np.ndarray, fresh: float) -> pd.DataFrame:
    """Each neighbor counts once at each hour, with the latest sample whose result was known then.

    A result counts for `fresh` hours, or for one and a half of the usual waits between samples if that is longer,
    and never past the neighbor's `last` hour.
    """
    waits = values.groupby("neighbor")["hour"].diff()
    usual = waits[waits > 0].groupby(values["neighbor"]).median()
    lasts = max(fresh, 1.5 * usual.median()) if len(usual) else fresh
    held = np.full((len(hours), len(last)), np.nan)
    for neighbor, rows in values.groupby("neighbor").indices.items():
        sampled, known, value = (values[name].to_numpy()[rows] for name in ("hour", "known", "value"))
        order = np.argsort(known, kind="stable")
        order = order[sampled[order] >= np.maximum.accumulate(sampled[order])]
        place = np.searchsorted(known[order], hours, side="right") - 1
        counts = (place >= 0) & (hours - known[order][place] <= lasts) & (hours <= last[neighbor])
        held[counts, neighbor] = value[order][place[counts]]
    neighbors = np.isfinite(held).sum(axis=1)
    ranked = np.sort(held, axis=1)

    def quantile(share: float, fewest: int) -> np.ndarray:
        found, rows = np.full(len(hours), np.nan), np.flatnonzero(neighbors >= fewest)
        place = share * (neighbors[rows] - 1)
        below, above = (ranked[rows, rounded(place).astype(int)] for rounded in (np.floor, np.ceil))
        found[rows] = below + (above - below) * (place % 1)
        return found

    quartiles = quantile(0.25, FEWEST_FOR_BAND), quantile(0.75, FEWEST_FOR_BAND)
    columns = hours, neighbors, quantile(0.5, FEWEST_FOR_MEDIAN), *quartiles
    return pd.DataFrame(dict(zip(BAND_COLUMNS, columns, strict=True)))


def _values(stays: Stays) -> pd.DataFrame:
    valued = np.isfinite(stays.value)
    names = "stay", "hour", "known", "variable", "value"
    return pd.DataFrame({name: getattr(stays, name)[valued] for name in names})


def _last_hours(answer: Answer, values: pd.DataFrame) -> np.ndarray:
    """Each neighbor's end, or the hour of an outcome that is a death or after which nothing was measured."""
    end, outcome = answer.found[["end_hour", "outcome_hour"]].to_numpy(float, na_value=np.nan).T
    measured = values.groupby("neighbor")["hour"].max().reindex(range(len(end))).to_numpy()
    final = is_death(answer.pool.cohort) | ~(measured > outcome)
    return np.where(final & (answer.found["outcome"] == 1), np.fmin(end, outcome), end)


def _place(name: str, variables: Sequence[Variable]) -> int:
    exact = [index for index, each in enumerate(variables) if each.name == name]
    alike = exact or [
        index
        for index, each in enumerate(variables)
        if name.casefold() in (each.name.casefold(), each.title.casefold())
    ]
    if len(alike) != 1:
        names = [variables[index].name for index in alike or range(len(variables))]
        problem = f"Several variables are '{name}'" if alike else f"There is no variable '{name}'"
        raise InputError(f"{problem}. Choose from: {some(names, 40)}.")
    return alike[0]


def _spread(found: Match | None) -> float:
    """The width of the range that most inpatients lie in, in the variable's unit."""
    if found is None or found.scale is None:
        return np.nan
    return (found.concept.usual[1] - found.concept.usual[0]) / found.scale.factor


def _most_relevant(
    answer: Answer,
    past: pd.DataFrame,
    matches: dict[int, Match | None],
    references: dict[int, tuple[float, float] | None],
) -> list[int]:
    """Abnormal in the patient, related to the outcome, and measured in the neighbors, all by the hour."""
    model, patient, hour = answer.pool.model, answer.patient, answer.pool.hour
    own = latest_values(model, patient, patient.stay, hour).set_index("variable")
    own = own[own.index.isin(list(matches))]
    if own.empty:
        return []
    low, high = np.array([references[index] or (np.nan, np.nan) for index in own.index]).T
    spread = [_spread(matches[index]) for index in own.index]
    beyond = (2 * np.maximum(low - own["latest"], own["latest"] - high) / spread).clip(upper=3).fillna(0)
    ever = (own["lowest"] < low) | (own["highest"] > high)
    unusual = own["score"].abs().fillna(0).clip(upper=2.5)
    cases = [beyond > 0, ever, np.isnan(low)]
    abnormal = np.select(cases, [0.5 + unusual / 2 + beyond, 0.5, 0.25 + unusual], 0.2)

    place = patient.alignment(model).positions[own.index]
    related = 0.3 + np.sqrt(relevance(model, place, own["score"].to_numpy()))
    measured = past[past["neighbor"] >= 0].groupby("variable")["neighbor"].nunique()
    measured = measured.reindex(own.index, fill_value=0)
    enough = measured >= min(FEWEST_FOR_BAND, len(answer.found))
    shared = np.where(enough, 1, 0.1) * (measured + 1) / (len(answer.found) + 1)
    old = (patient.last_hour if hour is None else hour) - own["hour"] > np.where(
        own["vital"], FRESH_VITAL, FRESH_LAB
    )
    varies = past.groupby("variable")["value"].nunique()[own.index] > 1
    weight = abnormal * related * shared * np.where(old, 0.4, 1) * np.where(varies, 1, 0.01)

    described = answer.pool.cohort.settings.variables
    panel = pd.Series([described[index].panel or described[index].name for index in own.index], own.index)
    quantity = [found.concept.quantity if (found := matches[index]) else index for index in own.index]
    return varied(weight, panel, pd.Series(quantity, own.index), SHOWN)
