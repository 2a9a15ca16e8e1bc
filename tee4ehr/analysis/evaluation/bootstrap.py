"""Scores and curves of a risk, with 95% intervals from resampling people."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from drift.options import Frozen
from drift.statistics.auroc import weighted_aurocs
from tee4ehr.training.minimum_events import enough

RESAMPLES = 500
GRID = np.linspace(0, 1, 101)
BINS, FEWEST_IN_A_BIN = 10, 30
LEAST_EXPECTED = 1e-9


class Interval(Frozen):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> "Interval":
        """From the value on the stays as they are, followed by those on the resamples."""
        low, high = np.nanpercentile(draws[1:], [2.5, 97.5])
        return cls(value=draws[0], low=low, high=high)

    def text(self, pattern: str = ".3f") -> str:
        return f"{self.value:{pattern}} ({self.low:{pattern}} to {self.high:{pattern}})"


class Curve(Frozen):
    x: list[float]
    y: list[float]
    low: list[float]
    high: list[float]

    @classmethod
    def of(cls, x: np.ndarray, draws: np.ndarray) -> "Curve":
        low, high = np.nanpercentile(draws[1:], [2.5, 97.5], axis=0)
        return cls(x=x.tolist(), y=draws[0].tolist(), low=low.tolist(), high=high.tolist())


@dataclass(frozen=True)
class Sample:
    """Stays with a known outcome. Every risk meets the same resamples, so differences are paired."""

    outcome: np.ndarray  # (n,) 0 or 1
    persons: np.ndarray  # (n,)

    def __getitem__(self, chosen: np.ndarray) -> "Sample":
        return Sample(self.outcome[chosen], self.persons[chosen])

    @property
    def enough(self) -> bool:
        return enough(self.outcome, self.persons)

    def weights(self) -> Iterator[np.ndarray]:
        """How often each stay counts: once, and then as often as its person is drawn in each resample."""
        distinct, person = np.unique(self.persons, return_inverse=True)
        rng, people = np.random.default_rng(0), len(distinct)
        yield np.ones(len(person))
        for _ in range(RESAMPLES):
            weight = np.bincount(rng.integers(people, size=people), minlength=people)[person]
            if 0 < weight @ self.outcome < weight.sum():
                yield weight

    def areas(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The draws of AUROC and of average precision."""
        auprc = [np.diff(recall) @ precision[1:] for _, recall, precision in self._thresholds(risk)]
        return weighted_aurocs(self.outcome, risk, self.weights()), np.array(auprc)

    def errors(
        self, risk: np.ndarray, weights: Iterable[np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The draws of observed over expected outcomes, and of the Brier score."""
        terms = np.array([self.outcome, risk, (self.outcome - risk) ** 2, np.ones(len(risk))], dtype=float)
        observed, expected, squared, stays = np.array([terms @ each for each in weights or self.weights()]).T
        return observed / np.maximum(expected, LEAST_EXPECTED), squared / stays

    def curves(self, risk: np.ndarray) -> tuple[Curve, Curve]:
        """ROC, and the precision at the first threshold that reaches each recall."""
        roc, precisions = [], []
        for false_alarms, recall, precision in self._thresholds(risk):
            roc.append(np.interp(GRID, false_alarms, recall))
            precisions.append(precision[np.searchsorted(recall, GRID[1:] - 1e-12)])
        return Curve.of(GRID, np.array(roc)), Curve.of(GRID[1:], np.array(precisions))

    def calibration(self, risk: np.ndarray) -> Curve:
        """The outcome rate against the mean risk, in up to ten bins of about equal size."""
        bins = min(max(len(risk) // FEWEST_IN_A_BIN, 2), BINS)
        edges = np.quantile(risk, np.linspace(0, 1, bins + 1)[1:-1])
        group = np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]
        with np.errstate(invalid="ignore"):
            rates = [np.bincount(group, w * self.outcome) / np.bincount(group, w) for w in self.weights()]
        return Curve.of(np.bincount(group, risk) / np.bincount(group), np.array(rates))

    def _thresholds(self, risk: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Per draw: the false positive rate, recall and precision, from nobody flagged to everybody."""
        rank = 1 + np.unique(-risk, return_inverse=True)[1]
        for weight in self.weights():
            flagged, hits = (np.bincount(rank, each).cumsum() for each in (weight, weight * self.outcome))
            false = flagged - hits
            yield false / false[-1], hits / hits[-1], hits / np.maximum(flagged, 1)
