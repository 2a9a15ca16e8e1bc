"""Which labs a stay had at which hour, and the panels that two stays have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tee4ehr.cohort import Cohort

SAME_TIME = 3.0
"""Panels at most this many hours apart, counted from each admission, are at the same point of the stay."""


@dataclass(frozen=True)
class Raster:
    hour: np.ndarray  # (E,)
    marks: np.ndarray  # (E, M) bool, in the order of the cohort's event variables
    shared: np.ndarray  # (E,) bool


def rasters(cohort: Cohort, row: int, others: Sequence[int]) -> list[Raster]:
    """The raster of the stay in `row`, then those of the `others`, over the hours that a model reads.

    A panel is shared when the other stay had exactly the same labs together at the same point of its stay.
    The first stay is compared with all the others, and each of those with the first.
    """
    stays = cohort.stays([row, *others])
    events = cohort.events(stays)
    pattern = np.unique(events.marks, axis=0, return_inverse=True)[1]
    own, *theirs = (np.flatnonzero(stays.rows[events.stay] == each) for each in (row, *others))

    shared = np.zeros(len(events.hour), dtype=bool)
    for other in theirs:
        same_labs = pattern[own, None] == pattern[other]
        match = same_labs & (np.abs(events.hour[own, None] - events.hour[other]) <= SAME_TIME)
        shared[own] |= match.any(axis=1)
        shared[other] = match.any(axis=0)
    return [Raster(events.hour[each], events.marks[each], shared[each]) for each in (own, *theirs)]
