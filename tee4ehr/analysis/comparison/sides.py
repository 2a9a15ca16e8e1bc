"""Who is in which of two groups, and counts of them that read only the stays that a measure has."""

import numpy as np

from drift.prepared.headcount import present
from tee4ehr.analysis.comparison.measures import Measure
from tee4ehr.analysis.comparison.resampling import Amounts


class Sides:
    def __init__(self, members: np.ndarray, person: np.ndarray) -> None:
        """`members` is (2, stays), and every stay is in a group. People are numbered from 0."""
        self.members, self.person = members, person
        self._everyone = int(person.max()) + 1
        self._place = (members[0] + 2 * members[1] - 1) * self._everyone + person
        self._counted: dict[Measure, np.ndarray] = {}
        self._measured: dict[Amounts, list[int]] = {}
        self._totals: dict[Amounts, list[tuple[float, int]]] = {}

    def people(self, measure: Measure) -> np.ndarray:
        """(3, 3): those who have it, lack it and were measured; in the first group, the second, and either."""
        top, bottom = measure.top, measure.bottom
        if bottom not in self._measured:
            self._measured[bottom] = self._among(bottom.stays, bottom.amounts > 0)
        if measure not in self._counted:
            lacking = measured = self._measured[bottom]
            if measure.scale == "share":
                lacking = self._among(bottom.stays, top.at(bottom.stays) < bottom.amounts)
            self._counted[measure] = np.array([self._among(top.stays, top.amounts != 0), lacking, measured])
        return self._counted[measure]

    def totals(self, amounts: Amounts) -> list[tuple[float, int]]:
        """Each group's sum, and how many of its stays add to it."""
        if amounts not in self._totals:
            parts = (amounts.amounts * member.take(amounts.stays) for member in self.members)
            self._totals[amounts] = [(part.sum(dtype=float), int(np.count_nonzero(part))) for part in parts]
        return self._totals[amounts]

    def _among(self, stays: np.ndarray, chosen: np.ndarray) -> list[int]:
        places = self._place.take(stays if chosen.all() else stays.compress(chosen))
        first, second, both = present(places, 3 * self._everyone).reshape(3, -1)
        return [int(np.count_nonzero(each | both)) for each in (first, second, first | second)]
