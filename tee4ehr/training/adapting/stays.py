"""The local stays that a model is adapted on, their folds, and those that are held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.errors import InputError
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import TEST, TRAIN, UNUSED, VAL, stratified_split
from tee4ehr.training.loop.roles import assign_roles
from tee4ehr.training.minimum_events import FEWEST, enough
from tee4ehr.training.models import Model
from tee4ehr.training.options import Options

FOLDS = 3
ENOUGH_STAYS, ENOUGH_OUTCOMES = 5000, 400
"""Of a cohort with more than both, a sample of the people settles the comparison."""


@dataclass(frozen=True)
class LocalStays:
    cohort: Cohort
    """With the last hour that the parent reads as its window."""
    roles: np.ndarray
    left_out: dict[str, int]

    @classmethod
    def of(cls, parent: Model, cohort: Cohort, options: Options) -> "LocalStays":
        """The usual split, less the parent's people. Where that leaves only test stays, they are split anew."""
        if (hour := parent.horizon(cohort)) != cohort.settings.window:
            cohort = Cohort(cohort.folder, cohort.task.model_copy(update={"window": hour}))
        roles, left_out = assign_roles(cohort, options)
        seen = parent.seen(cohort) & (roles != UNUSED)
        roles[seen] = UNUSED
        if seen.any() and TRAIN not in roles and not options.test:
            roles = stratified_split(cohort, roles != UNUSED)
        barred = {f"of people that '{parent.name}' learnt from": int(seen.sum())} if seen.any() else {}
        local = cls(cohort, roles, left_out | barred)
        judged = local.judged(local.training)
        if not enough(cohort.outcomes[judged], cohort.persons[judged]):
            having, lacking = (len(set(cohort.persons[judged[cohort.outcomes[judged] == y]])) for y in (1, 0))
            raise InputError(
                f"There are too few outcomes to adapt a model on '{cohort.name}'. That needs {FEWEST} training "
                f"people with the outcome and {FEWEST} without, and there are {having:,} and {lacking:,}."
                + f" The model has learnt from {seen.sum():,} other stays, which can't judge it."
                * bool(barred)
            )
        return local

    @property
    def training(self) -> np.ndarray:
        """Cross-validation needs no validation stays, so these rows include them."""
        return np.flatnonzero((self.roles == TRAIN) | (self.roles == VAL))

    @property
    def held_out(self) -> np.ndarray:
        return self.judged(np.flatnonzero(self.roles == TEST))

    def judged(self, rows: np.ndarray) -> np.ndarray:
        """Those that last the window and have a known outcome."""
        return rows[self.cohort.eligible[rows] & ~np.isnan(self.cohort.outcomes[rows])]

    def folds(self, seed: int) -> list[np.ndarray]:
        """The training rows, with each person's together, and each outcome and role dealt evenly."""
        cohort, rows = self.cohort, self.training
        outcome = np.where(cohort.eligible, np.nan_to_num(cohort.outcomes, nan=-1), -1)[rows]
        people = pd.DataFrame({"outcome": outcome, "val": self.roles[rows] == VAL})
        people = people.groupby(cohort.persons[rows]).max()
        rarer = min((outcome == 1).sum(), (outcome == 0).sum())
        share = min(1, max(ENOUGH_STAYS / len(rows), ENOUGH_OUTCOMES / rarer))
        dealt = people.sample(frac=share, random_state=seed).sort_values(["outcome", "val"]).index
        return [rows[np.isin(cohort.persons[rows], dealt[fold::FOLDS])] for fold in range(FOLDS)]
