"""Measures with each stay's influence on them. Summed by person, those give a variance without resampling."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from drift.statistics.auroc import influences
from drift.statistics.intervals import Z, wilson
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influence: np.ndarray
    persons: np.ndarray
    size: float
    """What its variance is inversely proportional to, such as the denominator of a share."""
    kind: Literal["share", "ratio", "difference"]

    @classmethod
    def quotient(
        cls,
        above: np.ndarray,
        below: np.ndarray,
        sample: Sample,
        kind: Literal["share", "ratio", "difference"],
    ) -> "Estimate | None":
        """Of two sums over the stays."""
        if not (size := float(below.sum())):
            return None
        value = float(above.sum()) / size
        return cls(value, (above - value * below) / size, sample.persons, size, kind)

    @classmethod
    def auroc(cls, sample: Sample, risk: np.ndarray) -> "Estimate":
        """With DeLong's variance."""
        value, influence = influences(sample.outcome, risk)
        without, having = (int((sample.outcome == each).sum()) for each in (0, 1))
        return cls(value, influence, sample.persons, having * without / len(risk), "share")

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Of two measures on the same stays."""
        return Estimate(
            self.value - other.value, self.influence - other.influence, self.persons, self.size, "difference"
        )

    @property
    def variance(self) -> float:
        return float(np.sum(np.bincount(self.persons, self.influence) ** 2))

    @property
    def interval(self) -> Interval:
        """Wilson's for a share, at the number of independent stays that its variance stands for."""
        value, variance = self.value, self.variance
        margin = Z * np.sqrt(variance)
        if self.kind == "share":
            stays = value * (1 - value) / variance if variance > 1e-15 else self.size
            low, high = np.clip(wilson(np.array(value), np.array(stays)), 0, 1)
        elif self.kind == "ratio" and value:
            low, high = value * np.exp([-margin / value, margin / value])
        elif self.kind == "ratio":
            low, high = 0, -np.log(0.025) / self.size  # Poisson's, for a count of none.
        else:
            low, high = value - margin, value + margin
        return Interval(value=value, low=min(low, value), high=max(high, value))


def chance_of_gap(group: Estimate, rest: Estimate, everyone: Estimate, people: int) -> float:
    """The p-value of a group's difference from the rest. `people` is the fewest that either rests on.

    A small group's own variance can be near zero by luck, so everyone's, scaled to these sizes, is its floor.
    """
    from scipy.special import stdtr

    persons = np.concatenate([group.persons, rest.persons])
    own = np.sum(np.bincount(persons, np.concatenate([group.influence, -rest.influence])) ** 2)
    variance = max(float(own), everyone.variance * everyone.size * (1 / group.size + 1 / rest.size))
    if variance < 1e-15:
        return 1.0
    return float(2 * stdtr(people - 1, -abs(group.value - rest.value) / np.sqrt(variance)))
