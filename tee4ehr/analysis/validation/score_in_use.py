"""A patient column as the score that a model has to beat: what kind it is, and which way it points."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.statistics.auroc import Auroc
from drift.tables import as_text
from drift.tables.columns import find_column
from tee4ehr.cohort import Cohort, Column

NO_SCORES = ("patient_id", "person_id", "outcome", "outcome_hour", "end_hour")
LEAST_NUMERIC = 0.9
"""The share of a column's filled cells that must be numbers."""
MANY_VALUES = 10
NINES = 10.0 ** np.arange(1, 10) - 1


@dataclass(frozen=True, eq=False)
class ScoreInUse:
    name: str
    title: str
    values: np.ndarray
    """For each of the cohort's stays. Higher is worse, and NaN is none."""
    probability: bool
    assumed: tuple[str, ...]
    turned: bool = False


def score_columns(cohort: Cohort) -> list[str]:
    """Those that a page offers, with the known scores first."""
    names = [
        name
        for name, cells in cohort.described.items()
        if isinstance(name, str) and _may_be_score(cohort, name) and _are_numbers(cells.dropna().head(500))
    ]
    return sorted(names, key=lambda name: not cohort.settings.columns.get(name, Column()).score)


def score_in_use(cohort: Cohort, asked: str) -> ScoreInUse:
    name = find_column(cohort.described, asked)
    column, cells = cohort.settings.columns.get(name, Column()), cohort.patients[name]
    title, values = cohort.settings.column_title(name), _numbers(cells)
    if not _may_be_score(cohort, name):
        raise InputError(f"'{name}' is an id, a code, or tells how the stay ended, so it is no score.")
    if not _are_numbers(cells):
        raise InputError(f"'{name}' is no score: it needs numbers, and more than one value.")
    signs = cells.dtype.kind not in "iufb" and as_text(cells).str.endswith("%").any()
    in_percent = signs or any(word in f"{name} {title}".casefold() for word in ("%", "percent", "pct"))
    assumed, whole = [], 100 if in_percent else 1
    if len(codes := blank_codes(values, whole)):
        values = np.where(np.isin(values, codes), np.nan, values)
        assumed.append("Values that look like codes for a blank, such as -1 or 999, are taken as blank.")
    inside = (values >= 0) & (values <= whole)
    probability = bool((inside | np.isnan(values)).all()) and not np.isin(values[inside], (0, 1)).all()
    outcome = cohort.outcomes[known := ~np.isnan(values) & ~np.isnan(cohort.outcomes)]
    if probability and in_percent and values[inside].max() <= 1 and len(outcome):
        whole = min((100, 1), key=lambda each: np.mean((values[known] / each - outcome) ** 2))
    values = values / whole if probability else values

    if probability:
        kind = "a percentage, since it is marked as one and" if whole > 1 else "a probability, since it"
        kind += f" lies from 0 to {whole}"
    else:
        kind = "points, which have no calibration (a percentage needs % in its title, unit or cells)"
    if turned := _higher_is_better(values[known], outcome, probability):
        values = 1 - values if probability else -values
        assumed.append("Higher values go with fewer outcomes in this cohort, so it is turned round.")
    else:
        assumed.append("Higher is taken as worse.")
    if not column.score and not column.input:
        assumed.append("If it was recorded after the hours that the model reads, it has an unfair lead.")
    return ScoreInUse(name, title, values, probability, (f"'{title}' is read as {kind}.", *assumed), turned)


def blank_codes(values: np.ndarray, whole: int) -> np.ndarray:
    """One or two values far outside a probability's range. Among points, -1 or nines that stand apart."""
    distinct = np.unique(values[~np.isnan(values)])
    outside = distinct[(distinct < 0) | (distinct > whole)]
    far = (outside <= -1) | (outside >= 9 * whole)
    if len(outside) <= 2 and far.all() and len(distinct) - len(outside) > MANY_VALUES:
        return outside
    usual = outside[np.isin(outside, [-1, *-NINES, *NINES[1:]])]
    rest = np.setdiff1d(distinct, usual)
    if len(rest) < 2:
        return usual[:0]
    reach = max(np.ptp(rest) / 2, 1)
    apart = (usual < rest[0] - reach) | (usual > rest[-1] + reach)
    return usual[apart | ((usual < 0) & (rest[0] >= 0) & (len(rest) > MANY_VALUES))]


def _may_be_score(cohort: Cohort, name: str) -> bool:
    column = cohort.settings.columns.get(name, Column())
    return not (name in NO_SCORES or column.tells_outcome or column.codes or column.identifies)


def _numbers(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind not in "iufb":
        cells = pd.to_numeric(as_text(cells).str.removesuffix("%").str.strip(), errors="coerce")
    values = cells.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _are_numbers(cells: pd.Series) -> bool:
    numbers = pd.Series(_numbers(cells))
    return numbers.nunique() > 1 and numbers.count() >= LEAST_NUMERIC * cells.count()


def _higher_is_better(values: np.ndarray, outcome: np.ndarray, probability: bool) -> bool:
    """By its ranking. Within chance, points stay as they are, and a probability goes the way that errs less."""
    if min(outcome.sum(), (1 - outcome).sum()) < 2:
        return False
    ranking = Auroc.of(outcome, values)
    low, high = ranking.interval or (ranking.value, ranking.value)
    if probability and low <= 0.5 <= high:
        return bool(np.mean((values - outcome) ** 2) > np.mean((1 - values - outcome) ** 2))
    return high < 0.5
