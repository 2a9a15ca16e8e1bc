"""Each stay's mean of each variable, which groups are compared and clustered by."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from tee4ehr.cohort import Cohort
from tee4ehr.cohort.stays import run_starts

FILE = "means.npz"
MOST_CELLS = 2**23
"""Stays × variables that are added up in one table."""


@dataclass(frozen=True)
class StayMeans:
    table: sparse.csr_array
    """(variables, stays), with an entry where a stay has the variable at all: NaN, if no value was known in time.

    It has single precision, so that the means of a constant are equal.
    """

    @classmethod
    def read(cls, cohort: Cohort, rows: np.ndarray, hours: np.ndarray) -> "StayMeans":
        """Of the `rows`, each up to its hour in `hours`."""
        until, place = np.full(len(cohort), -np.inf), np.zeros(len(cohort), dtype=np.int32)
        until[rows], place[rows] = hours, np.arange(len(rows))
        variables = len(cohort.settings.variables)

        def add_up(batch: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            row, hour, known, variable, value = batch
            first = np.flatnonzero(run_starts(row))
            sizes = np.diff(first, append=len(row))
            limit = until[row[first]].repeat(sizes)
            cell = np.arange(0, len(first) * variables, variables).repeat(sizes) + variable
            cells = np.arange(len(first) * variables) if len(first) * variables <= MOST_CELLS else None
            if cells is None:
                cells, cell = np.unique(cell, return_inverse=True)
            read = hour <= limit
            counts = read & np.isfinite(value) & ~(known > limit)
            seen = np.flatnonzero(np.bincount(cell, read, len(cells)))
            sums, results = (
                np.bincount(cell, each, len(cells))[seen] for each in (np.where(counts, value, 0), counts)
            )
            run, which = np.divmod(cells[seen], variables)
            means = (sums / np.where(results > 0, results, np.nan)).astype(np.float32)
            return means, which.astype(np.int32), place[row[first]][run]

        parts = [(np.empty(0, np.float32), *np.empty((2, 0), np.int32)), *map(add_up, _whole_stays(cohort))]
        means, variable, stay = map(np.concatenate, zip(*parts, strict=True))
        return cls(sparse.csr_array((means, (variable, stay)), (variables, len(rows))))

    @classmethod
    def load(cls, folder: Path) -> "StayMeans":
        return cls(sparse.load_npz(folder / FILE))

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / FILE, self.table, compressed=False)

    def of(self, places: np.ndarray) -> "StayMeans":
        """Of the stays at these ascending places."""
        return (
            self if len(places) == self.table.shape[1] else StayMeans(self.table[:, places].sorted_indices())
        )

    @property
    def has_result(self) -> sparse.csr_array:
        table = self.table
        return sparse.csr_array((np.isfinite(table.data), table.indices, table.indptr), table.shape)

    @property
    def stays(self) -> np.ndarray:
        """How many have each variable."""
        return np.diff(self.table.indptr)

    def recorded(self, variable: int) -> np.ndarray:
        """Marks the stays that have it at all, with or without a value."""
        has = np.zeros(self.table.shape[1], dtype=bool)
        has[self.table.indices[self._entries(variable)]] = True
        return has

    def means(self, variable: int) -> np.ndarray:
        """NaN without a result."""
        own, means = self._entries(variable), np.full(self.table.shape[1], np.nan)
        means[self.table.indices[own]] = self.table.data[own]
        return means

    def _entries(self, variable: int) -> slice:
        return slice(*self.table.indptr[variable : variable + 2])


def _whole_stays(cohort: Cohort) -> Iterator[list[np.ndarray]]:
    """The scan's batches, cut between stays. A stay's observations lie together."""
    held: list[np.ndarray] = []
    for batch in cohort.scan("hour", "known_hour", "variable", "value"):
        if not len(batch[0]):
            continue
        if held:
            more = int(np.append(batch[0] != held[0][0], True).argmax())
            held = [np.concatenate([ours, theirs[:more]]) for ours, theirs in zip(held, batch, strict=True)]
            if more == len(batch[0]):
                continue
            yield held
            batch = [column[more:] for column in batch]
        last = int((batch[0] == batch[0][-1]).argmax())
        if last:
            yield [column[:last] for column in batch]
        held = [column[last:] for column in batch]
    yield from [held] if held else []
