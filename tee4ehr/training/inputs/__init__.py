"""What a model reads and how it scales it, learned from training stays alone, and never from too few people."""

from collections.abc import Iterator, Sequence
from operator import not_

import numpy as np
import pandas as pd
from pydantic import Field

from drift.errors import InputError
from drift.options import Frozen
from tee4ehr.cohort import Cohort, Variable
from tee4ehr.cohort.cohort import MOST_VARIABLES
from tee4ehr.model.config import Sizes
from tee4ehr.training.inputs.knots import FEWEST_PEOPLE, knots_of

LEVELS = 30
SAMPLE_OBSERVATIONS = 10_000_000
SCORE_STEPS = np.linspace(-1.75, 1.75, 8)
END_QUANTILES = (0, 0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5, 0.7, 0.85, 0.92, 0.96, 0.98, 0.99, 1)


class RankScale(Frozen):
    """Maps a value to Φ⁻¹((mid-rank + 0.5) / (n + 1)), which also tames impossible values."""

    values: tuple[float, ...] = (0.0,)
    scores: tuple[float, ...] = (0.0,)

    @classmethod
    def fit(cls, values: np.ndarray, people: np.ndarray) -> "RankScale":
        knots = knots_of(values, people)
        return cls(values=tuple(knots), scores=np.round([*knots.values()], 4).tolist()) if knots else cls()

    @property
    def quantiles(self) -> np.ndarray:
        """Values that are spread as training's were."""
        from scipy.special import ndtri

        if self == RankScale():
            return np.empty(0)
        shares = np.linspace(0, 1, len(self.values) + 2)[1:-1]
        return np.interp(ndtri(shares), self.scores, self.values)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), np.nan, np.interp(values, self.values, self.scores))


class Static(Frozen):
    """A fact known at admission: a scaled number with its ramps and a flag for blanks, or one flag per common level."""

    name: str
    scale: RankScale | None = None
    levels: tuple[str, ...] = ()

    @classmethod
    def fit(cls, name: str, column: pd.Series, people: np.ndarray) -> "Static":
        if pd.api.types.is_numeric_dtype(column):
            return cls(name=name, scale=RankScale.fit(column.to_numpy(dtype=float, na_value=np.nan), people))
        levels = as_levels(column)
        having = pd.Series(people).groupby(levels.to_numpy()).nunique()
        commonest = levels.value_counts().index
        return cls(name=name, levels=tuple(commonest[having[commonest] >= FEWEST_PEOPLE][:LEVELS]))

    @property
    def width(self) -> int:
        return 1 + len(SCORE_STEPS) if self.scale else len(self.levels)

    @property
    def blank(self) -> np.ndarray:
        return np.eye(self.width)[-1] if self.scale else np.zeros(self.width)

    def __call__(self, column: pd.Series) -> np.ndarray:
        if self.scale:
            score = self.scale(pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan))
            return np.nan_to_num(np.column_stack([score, _ramps(score, SCORE_STEPS), np.isnan(score)]))
        return pd.Index(self.levels).get_indexer(as_levels(column))[:, None] == np.arange(len(self.levels))


class Inputs(Frozen):
    variables: tuple[str, ...]
    units: tuple[str, ...]
    scales: tuple[RankScale, ...]
    marks: tuple[str, ...]
    statics: tuple[Static, ...]
    multi_label: bool
    gap: float
    end_hours: tuple[float, ...]
    """Rough quantiles of the records' lengths, where they are read to their ends."""
    rare: int = 0
    """How many variables of the training stays were left out, as too few people have them or others are commoner."""
    concepts: dict[str, str] = Field(default_factory=dict, exclude_if=not_)
    """A variable's concept, where its name and unit don't tell it. Empty, if it has none."""
    reads_lacking: bool = Field(default=False, exclude_if=not_)
    """Whether the model is told which variables and columns a hospital doesn't record at all."""

    @classmethod
    def fit(cls, cohort: Cohort, rows: np.ndarray) -> "Inputs":
        """From the training `rows` inside the window, or an even sample of very many.

        A variable that too few of these people have is left out, and so is a column with no common level.
        Of very many variables, those that most people have are kept.
        """
        settings, people = cohort.settings, cohort.persons[rows]
        if (count := len(np.unique(people))) < FEWEST_PEOPLE:
            raise InputError(
                f"Training needs the stays of at least {FEWEST_PEOPLE} people, and the split leaves it {count}. "
                "A model of fewer would give their values away."
            )
        expected = cohort.manifest.observations * len(rows) / len(cohort)
        until = last_hours(cohort, np.arange(len(cohort)))
        values: dict[int, list[np.ndarray]] = {}
        whose: dict[int, list[np.ndarray]] = {}
        hours, events, marks = 0.0, 0, 0
        sample = rows[:: 1 + int(expected // SAMPLE_OBSERVATIONS)]
        kept, rare = _commonest(cohort, sample)
        kept &= np.array(
            [variable.name not in settings.withheld for variable in settings.variables], dtype=bool
        )
        is_mark = kept & np.array([variable.event for variable in settings.variables], dtype=bool)
        mark_of = np.where(is_mark, np.cumsum(is_mark) - 1, -1)
        for stays in cohort.blocks(sample):
            limit = until[stays.rows][stays.stay]
            read = (stays.hour <= limit) & kept[stays.variable]
            value = np.where(stays.known <= limit, stays.value, np.nan)[read]
            person = cohort.persons[stays.rows].astype(np.int32)[stays.stay[read]]
            for variable, where in by_variable(stays.variable[read]):
                values.setdefault(variable, []).append(value[where])
                whose.setdefault(variable, []).append(person[where])
            fired = stays.events(mark_of, int(is_mark.sum()), until[stays.rows]).marks
            hours, events, marks = hours + until[stays.rows].sum(), events + len(fired), marks + fired.sum()
        if not values and rare:
            raise InputError(
                f"A model reads only variables that at least {FEWEST_PEOPLE} of its training people have inside "
                "the window, and there is none."
            )
        if not values:
            raise InputError("The training stays hold no observation inside the window.")
        seen = {index: settings.variables[index] for index in sorted(values)}
        statics = (Static.fit(name, cohort.patients[name].iloc[rows], people) for name in settings.inputs)
        return cls(
            variables=tuple(variable.name for variable in seen.values()),
            units=tuple(variable.unit for variable in seen.values()),
            scales=tuple(
                RankScale.fit(np.concatenate(values[index]), np.concatenate(whose[index])) for index in seen
            ),
            marks=tuple(variable.name for variable in seen.values() if variable.event),
            statics=tuple(static for static in statics if static.width),
            multi_label=bool(marks > events),
            gap=hours / events if hours and events else 1.0,
            end_hours=() if settings.window else _end_hours(RankScale.fit(until[rows], people)),
            rare=rare,
            concepts={
                each.name: each.concept or ""
                for each in seen.values()
                if each.concept != Variable(name=each.name, unit=each.unit).concept
            },
        )

    @property
    def sizes(self) -> Sizes:
        return Sizes(
            variables=len(self.variables),
            marks=len(self.marks),
            statics=sum(static.width for static in self.statics)
            + (len(self.variables) + len(self.statics)) * self.reads_lacking
            + len(self.end_hours),
            multi_label=self.multi_label,
            gap=self.gap,
        )

    @property
    def ended(self) -> int | None:
        """The place among the static inputs of the flag that a record has ended. A model with a window has none."""
        return self.sizes.statics - len(self.end_hours) if self.end_hours else None

    @property
    def has_values(self) -> bool:
        return any(scale != RankScale() for scale in self.scales)

    def positions(self, variables: Sequence[Variable]) -> np.ndarray:
        """Each variable's place among the model's by its name, or -1 where it is new or in another unit."""
        position = places(self.variables, [variable.name for variable in variables])
        units = [*self.units, ""]
        same = [
            len({units[index].casefold(), each.unit.casefold()} - {""}) < 2
            for index, each in zip(position, variables, strict=True)
        ]
        return np.where(same, position, -1).astype(np.int32)

    def scaled(self, variable: np.ndarray, value: np.ndarray) -> np.ndarray:
        scores = np.empty(len(value), dtype=np.float32)
        for index, where in by_variable(variable):
            scores[where] = self.scales[index](value[where])
        return scores

    def ending(self, end_hour: np.ndarray, until: np.ndarray) -> np.ndarray:
        """That a record has ended by `until`, and when; zeros for one that goes on, and for a model with a window."""
        if not self.end_hours:
            return np.empty((len(until), 0), dtype=np.float32)
        facts = np.column_stack([np.ones(len(until)), 2 * _ramps(end_hour, np.array(self.end_hours))])
        return (facts * (end_hour <= until)[:, None]).astype(np.float32)

    def static_matrix(self, facts: pd.DataFrame, recorded: np.ndarray) -> np.ndarray:
        """(stays, S). A column that the table lacks counts as blank. The hospital has the `recorded` variables."""
        blank = pd.Series(np.nan, index=facts.index)
        parts = [static(facts.get(static.name, blank)) for static in self.statics]
        if self.reads_lacking:
            lacks = ~np.isin(np.arange(len(self.variables)), recorded)
            parts.append(
                np.tile([*lacks, *(each.name not in facts for each in self.statics)], (len(facts), 1))
            )
        return np.hstack([np.empty((len(facts), 0)), *parts]).astype(np.float32)

    def without(self, matrix: np.ndarray, variables: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A `static_matrix` as it would be if each stay's hospital lacked the marked variables and columns too."""
        widths = [static.width for static in self.statics]
        blank = np.concatenate([[], *(static.blank for static in self.statics)])
        facts, lacks = np.split(matrix, [sum(widths)], axis=1)
        if self.reads_lacking:
            lacks = np.maximum(lacks, np.hstack([variables, columns]))
        return np.hstack([np.where(columns.repeat(widths, axis=1), blank, facts), lacks]).astype(np.float32)


def last_hours(cohort: Cohort, rows: np.ndarray, until: float | None = None) -> np.ndarray:
    """The hour up to which each stay is read. With a window or `until`, that is while it is at risk."""
    hours = cohort.readout_hours(until)[rows]
    if "outcome_hour" not in cohort.patients or (until is None and cohort.settings.window is None):
        return hours
    outcome = cohort.patients["outcome_hour"].iloc[rows].to_numpy(dtype=float, na_value=np.nan)
    return np.fmin(hours, np.maximum(np.nextafter(outcome, -np.inf), 0))


def _commonest(cohort: Cohort, rows: np.ndarray) -> tuple[np.ndarray, int]:
    """Marks the variables that a model may read, and counts the others that these stays have in the window."""
    variables, until = len(cohort.settings.variables), last_hours(cohort, np.arange(len(cohort)))
    pairs = [np.empty(0, dtype=np.int64)]
    for stays in cohort.blocks(rows):
        pair = cohort.persons[stays.rows][stays.stay] * variables + stays.variable
        pairs.append(pd.unique(pair[stays.hour <= until[stays.rows][stays.stay]]))
    having = np.bincount(pd.unique(np.concatenate(pairs)) % variables, minlength=variables)
    kept = having >= FEWEST_PEOPLE
    kept[np.argsort(-having, kind="stable")[MOST_VARIABLES:]] = False
    return kept, int(np.count_nonzero(having[~kept]))


def _end_hours(lengths: RankScale) -> tuple[float, ...]:
    """The knot nearest to each of the `END_QUANTILES`."""
    from scipy.special import ndtri

    places = np.interp(ndtri(END_QUANTILES), lengths.scores, np.arange(len(lengths.scores)))
    return tuple(lengths.values[place] for place in np.unique(places.round().astype(int)))


def _ramps(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Columns that each rise from −½ to ½ between two steps, so that a threshold is easy to learn."""
    return ((values[:, None] - steps[:-1]) / np.diff(steps)).clip(0, 1) - 0.5


def by_variable(variable: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each variable that occurs, with its positions."""
    order = np.argsort(variable.astype(np.min_scalar_type(variable.max(initial=0))), kind="stable")
    for index, where in enumerate(np.split(order, np.cumsum(np.bincount(variable))[:-1])):
        if len(where):
            yield index, where


def places(among: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """Where each name is, or -1. A name in another letter case counts where it doesn't occur as written too."""
    given = set(names)
    exact = {name: place for place, name in enumerate(among)}
    folded = {name.casefold(): place for name, place in exact.items() if name not in given}
    return np.array([exact.get(name, folded.get(name.casefold(), -1)) for name in names], dtype=int)


def as_levels(column: pd.Series) -> pd.Series:
    return column.astype("str").str.strip().str.casefold()
