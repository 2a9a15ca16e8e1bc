"""Counts people among rows. One person with forty rows is one person."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from drift.tables import as_text


def person_numbers(person: pd.Series) -> np.ndarray:
    """A number for each row, equal for those of one person. A row without one counts as a person of its own."""
    number = pd.factorize(as_text(person))[0]
    return np.where(number < 0, number.max() + np.cumsum(number < 0), number)


def present(person: np.ndarray, people: int) -> np.ndarray:
    """Whether each of the numbers below `people` occurs."""
    seen = np.zeros(people, dtype=bool)
    seen[person] = True
    return seen


def people_in(person: np.ndarray) -> int:
    return int(np.count_nonzero(present(person, int(np.max(person, initial=0)) + 1)))


def smallest(*parts: ArrayLike) -> np.ndarray:
    """Of the parts that have any."""
    counts = np.array(parts)
    return np.where(counts > 0, counts, counts.max(axis=0)).min(axis=0)


def people_per_level(level: np.ndarray, person: np.ndarray, levels: int) -> np.ndarray:
    """Both have an entry per mention. A level of -1 is none, and rows of `level` are several levels to a mention."""
    cells = (int(np.max(person, initial=0)) + 1) * (levels + 1)
    if cells <= 8 * level.size:  # A table of people by levels then takes no more memory than the pairs.
        start, seen = person.astype(np.int64) * (levels + 1) + 1, np.zeros(cells, dtype=bool)
        for each in np.atleast_2d(level):
            seen[start + each] = True
        return seen.reshape(-1, levels + 1)[:, 1:].sum(axis=0)
    pairs = pd.unique((person.astype(np.int64) * max(levels, 1) + level)[level >= 0])
    return np.bincount(pairs % max(levels, 1), minlength=levels)


def people_behind(cells: np.ndarray | pd.Series, person: np.ndarray) -> int:
    """Those who have an entry or, if fewer, those who have another than the usual one, such as a count of 0."""
    entry = pd.factorize(cells)[0] + 1
    usual = people_per_level(entry, person, entry.max(initial=0) + 1).argmax()
    return min(people_in(person[entry > 0]), people_in(person[entry != usual]))


def people_beyond(values: np.ndarray, limit: float, person: np.ndarray) -> int:
    """The fewer of those at or above a value, and those at or below it."""
    return min(people_in(person[values >= limit]), people_in(person[values <= limit]))


@dataclass(frozen=True)
class Headcount:
    person: np.ndarray
    period: np.ndarray
    periods: int

    def of(self, *parts: np.ndarray) -> tuple[int, ...]:
        """In each period, the people in the marked rows. Of several parts, in the smallest that has any."""
        return tuple(smallest(*map(self._people, parts)).tolist())

    def of_median(self, values: np.ndarray, among: np.ndarray) -> tuple[int, ...]:
        """A few people with many rows would otherwise make the median a value of their own."""
        values = np.where(among, values, np.nan)
        median = pd.Series(values).groupby(self.period).transform("median").to_numpy()
        return self.of(values >= median, values <= median)

    def _people(self, rows: np.ndarray) -> np.ndarray:
        pair, period = self._pairs
        return np.bincount(period[present(pair[rows], len(period))], minlength=self.periods)

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's place among the pairs of a person and a period, and each pair's period."""
        pair, distinct = pd.factorize(self.person.astype(np.int64) * self.periods + self.period)
        return pair, distinct % self.periods
