"""What a model reads and how it scales it, learned from training stays alone."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tee4ehr.cohort import Cohort
from tee4ehr.cohort.settings import Frozen
from tee4ehr.model.config import Sizes

KNOTS = 200
LEVELS = 30
SAMPLE_OBSERVATIONS = 10_000_000


class RankScale(Frozen):
    """Maps a value to Φ⁻¹((mid-rank + 0.5) / (n + 1)), which also tames impossible values."""

    values: tuple[float, ...] = (0.0,)
    scores: tuple[float, ...] = (0.0,)

    @classmethod
    def fit(cls, values: np.ndarray) -> "RankScale":
        from scipy.special import ndtri

        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        if not len(distinct):
            return cls()
        scores = ndtri((np.cumsum(counts) - counts / 2 + 0.5) / (counts.sum() + 1))
        knots = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], KNOTS)))
        return cls(values=distinct[knots].tolist(), scores=scores[knots].round(4).tolist())

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))


class Static(Frozen):
    """A fact known at admission: a scaled number with a flag for blanks, or one flag per common level."""

    name: str
    scale: RankScale | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def fit(cls, name: str, column: pd.Series) -> "Static":
        if pd.api.types.is_numeric_dtype(column):
            return cls(name=name, scale=RankScale.fit(column.to_numpy(dtype=float, na_value=np.nan)))
        return cls(name=name, levels=tuple(_levels(column).value_counts().index[:LEVELS]))

    @property
    def width(self) -> int:
        return 2 if self.scale else len(self.levels)

    def __call__(self, column: pd.Series) -> np.ndarray:
        if self.scale:
            score = self.scale(pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan))
            return np.column_stack([np.nan_to_num(score), np.isnan(score)])
        return pd.Index(self.levels).get_indexer(_levels(column))[:, None] == np.arange(len(self.levels))


class Inputs(Frozen):
    variables: tuple[str, ...]
    scales: tuple[RankScale, ...]
    marks: tuple[str, ...]
    statics: tuple[Static, ...]

    @classmethod
    def fit(cls, cohort: Cohort, rows: np.ndarray) -> "Inputs":
        """Scales come from the training `rows` inside the window, or an even sample of very many."""
        settings = cohort.settings
        expected = cohort.manifest.observations * len(rows) / len(cohort)
        until = cohort.readout_hours()
        values: list[list[np.ndarray]] = [[np.empty(0)] for _ in settings.variables]
        for stays in cohort.blocks(rows[:: 1 + int(expected // SAMPLE_OBSERVATIONS)]):
            inside = stays.known <= until[stays.rows][stays.stay]
            value = stays.value[inside]
            for variable, where in by_variable(stays.variable[inside]):
                values[variable].append(value[where])
        return cls(
            variables=tuple(variable.name for variable in settings.variables),
            scales=tuple(RankScale.fit(np.concatenate(parts)) for parts in values),
            marks=tuple(variable.name for variable in settings.events),
            statics=tuple(Static.fit(name, cohort.patients[name].iloc[rows]) for name in settings.inputs),
        )

    @property
    def sizes(self) -> Sizes:
        statics = sum(static.width for static in self.statics)
        return Sizes(variables=len(self.variables), marks=len(self.marks), statics=statics)

    def scaled(self, variable: np.ndarray, value: np.ndarray) -> np.ndarray:
        scores = np.empty(len(value), dtype=np.float32)
        for index, where in by_variable(variable):
            scores[where] = self.scales[index](value[where])
        return scores

    def static_matrix(self, patients: pd.DataFrame) -> np.ndarray:
        """(stays, S). A column that the table lacks counts as blank."""
        columns = patients.reindex(columns=[static.name for static in self.statics])
        parts = [static(columns[static.name]) for static in self.statics]
        return np.hstack([np.empty((len(patients), 0)), *parts]).astype(np.float32)


def by_variable(variable: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each variable that occurs, with its positions."""
    order = np.argsort(variable.astype(np.min_scalar_type(variable.max(initial=0))), kind="stable")
    for index, where in enumerate(np.split(order, np.cumsum(np.bincount(variable))[:-1])):
        if len(where):
            yield index, where


def _levels(column: pd.Series) -> pd.Series:
    return column.astype("str").str.strip().str.casefold()
