"""Where two subgroups differ, in C and I and in all else, how sure that is, and who is behind a cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.progress import Progress, silent
from tee4ehr.analysis.attention import Attention
from tee4ehr.analysis.attention.patterns import Cell, Pattern
from tee4ehr.analysis.comparison.findings import Findings, findings
from tee4ehr.analysis.comparison.measures import Measure, cell_measures
from tee4ehr.analysis.comparison.resampling import FEWEST, Contrast, contrast
from tee4ehr.analysis.comparison.sides import Sides
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.cohort import Cohort
from tee4ehr.workspace.threads import in_threads


@dataclass(frozen=True)
class Differences:
    """Matrices have the later pattern in rows and the earlier one in columns."""

    patterns: list[Pattern]
    names: tuple[str, str]
    stays: tuple[int, int]
    people: np.ndarray  # (2, later, earlier) who have such a pair
    frequency: Contrast
    interaction: Contrast
    repeats: bool
    """Whether another training run would give the same I. If not, I is not tested."""
    findings: Findings = field(default_factory=Findings)
    """Of the cells and of all other measures, under one correction."""

    @property
    def few(self) -> np.ndarray:
        """(2, later, earlier): the cells that rest on too few people to be read."""
        return self.people < FEWEST

    @property
    def clearest(self) -> Cell:
        """The marked cell of C whose interval keeps farthest from 0, or else the first cell."""
        found = self.frequency
        distance = np.where(found.marked, np.maximum(found.low[2], -found.high[2]), -np.inf)
        return divmod(int(distance.argmax()), len(self.patterns))

    def title(self, cell: Cell) -> str:
        later, earlier = (self.patterns[number].short for number in cell)
        return f"Repeated {later}" if later == earlier else f"{earlier} followed by {later}"

    def table(self) -> pd.DataFrame:
        """One row per matrix and cell."""
        later, earlier = (
            np.array([each.short for each in self.patterns])[axis].ravel() for axis in self._axes
        )
        parts = []
        for matrix, measure in (("C", self.frequency), ("I", self.interaction)):
            columns = {"matrix": matrix, "earlier": earlier, "later": later}
            for place, side in enumerate(("first", "second", "difference")):
                for ending, values in (("", measure.value), ("_low", measure.low), ("_high", measure.high)):
                    columns[side + ending] = values[place].ravel()
            columns |= {"first_people": self.people[0].ravel(), "second_people": self.people[1].ravel()}
            columns |= {"p_adjusted": measure.p_adjusted.ravel(), "marked": measure.marked.ravel()}
            parts.append(pd.DataFrame(columns))
        return pd.concat(parts, ignore_index=True)

    @property
    def _axes(self) -> np.ndarray:
        return np.indices(self.people.shape[1:])


def differences(
    counted: Attention,
    cohort: Cohort,
    first: Subgroup,
    second: Subgroup,
    seed: int = 0,
    progress: Progress = silent,
    *,
    repeats: bool,
    others: Sequence[Measure] = (),
) -> Differences:
    """The groups may overlap, and a person may have stays in both.

    The `others` are tested together with the cells. They are of the stays in either group that the model reads.
    """
    rows = either(first, second)
    rows = rows[np.isin(rows, counted.stays["row"])]
    members = np.stack([np.isin(rows, group.rows) for group in (first, second)])
    for group, member in zip((first, second), members, strict=True):
        if not member.any():
            raise InputError(f"The subgroup '{group.name}' holds no stay that the model reads.")
    size, person = len(counted.patterns), np.unique(cohort.persons[rows], return_inverse=True)[1]
    cells = cell_measures(counted, rows, repeats=repeats)
    measures = [*cells, *(each for each in others if len(each.top.stays) >= FEWEST)]
    sides = Sides(members, person)
    people = np.array(in_threads(sides.people, measures))
    having, lacking, measured = people.transpose(1, 2, 0)
    enough = (np.minimum(having[2], lacking[2]) >= FEWEST) & (measured[2] >= 2 * FEWEST)
    found = contrast(
        [each.top for each in measures],
        [each.bottom for each in measures],
        members,
        person,
        testable=enough & np.array([each.may_test for each in measures]),
        support=np.min([having[:2].max(axis=0), lacking[:2].max(axis=0), measured[:2].min(axis=0)], axis=0),
        seed=seed,
        progress=progress,
    )

    def matrix(values: np.ndarray, number: int) -> np.ndarray:
        return values[..., : len(cells)].reshape(*values.shape[:-1], 2, size, size)[..., number, :, :]

    return Differences(
        counted.patterns,
        (first.name, second.name),
        (int(members[0].sum()), int(members[1].sum())),
        people=matrix(having[:2], 0),
        frequency=Contrast(*(matrix(each, 0) for each in vars(found).values())),
        interaction=Contrast(*(matrix(each, 1) for each in vars(found).values())),
        repeats=repeats,
        findings=findings(measures, found, sides, cohort, rows),
    )


def stays_behind(counted: Attention, cohort: Cohort, cell: Cell, rows: np.ndarray) -> pd.DataFrame:
    """Those of `rows` that have the cell's pair, the most pairs first: row, patient_id, pairs, strong, outcome."""
    later, earlier = cell
    found = counted.pairs[counted.pairs["cell"] == later * len(counted.patterns) + earlier]
    found = found[found["row"].isin(rows)].sort_values(["pairs", "row"], ascending=[False, True])
    ids, outcomes = cohort.patients["patient_id"].array[found["row"]], cohort.outcomes[found["row"]]
    return found.assign(patient_id=ids, outcome=outcomes)[["row", "patient_id", "pairs", "strong", "outcome"]]


def either(first: Subgroup, second: Subgroup) -> np.ndarray:
    """Their rows, ascending. Far quicker than `np.union1d`."""
    return np.flatnonzero(np.bincount(np.concatenate([first.rows, second.rows])))
