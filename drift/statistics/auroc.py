"""The area under the ROC curve: how often a row with the outcome outranks one without. A tie counts half.

Both classes must occur, and no score may be NaN.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from drift.statistics.intervals import Z


def auroc(y: np.ndarray, scores: np.ndarray) -> float:
    return float(weighted_aurocs(y, scores, [np.ones(len(y))])[0])


def weighted_aurocs(y: np.ndarray, scores: np.ndarray, weightings: Iterable[np.ndarray]) -> np.ndarray:
    """One for each weighting of the rows, such as a bootstrap resample. The scores are sorted once."""
    rank, had = _ranks(scores), y == 1
    return np.array([np.average(_outranked(rank, each * ~had), weights=each * had) for each in weightings])


def placements(y: np.ndarray, scores: np.ndarray) -> list[np.ndarray]:
    """For the rows without the outcome and those with it, the share of the other class that each outranks."""
    rank = _ranks(scores)
    return [_outranked(rank, ~own)[own] for own in (y == 0, y == 1)]


def influences(y: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUROC, and each row's term in its error. Summed by person and squared, those give DeLong's variance."""
    without, having = placements(y, scores)
    terms = np.zeros(len(scores))
    terms[y == 1] = (having - having.mean()) / len(having)
    terms[y == 0] = (without.mean() - without) / len(without)
    return float(having.mean()), terms


def pooled_placements(scores: np.ndarray) -> np.ndarray:
    """The share of all rows that each outranks. The AUROC is 0.5 plus the difference of the classes' means."""
    return _outranked(_ranks(scores), np.ones(len(scores)))


class Auroc(NamedTuple):
    value: float
    counts: np.ndarray  # (2,) rows without the outcome and with it
    spread: np.ndarray  # (2,) the variance of their placements (DeLong)

    @classmethod
    def of(cls, y: np.ndarray, scores: np.ndarray) -> Self:
        placed = placements(y, scores)
        counts, spread = np.array([(len(each), each.var(ddof=1)) for each in placed]).T
        return cls(float(placed[1].mean()), counts, spread)

    @property
    def interval(self) -> tuple[float, float] | None:
        """Symmetric in log odds, so that it stays below 1. A perfect ranking has none."""
        from scipy.special import expit, logit

        if not 0 < self.value < 1:
            return None
        margin = Z * np.sqrt(self.spread @ (1 / self.counts)) / (self.value * (1 - self.value))
        return float(expit(logit(self.value) - margin)), float(expit(logit(self.value) + margin))


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.unique(scores, return_inverse=True)[1]


def _outranked(rank: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, the share of the weight that lies below it."""
    tied = np.bincount(rank, weights)
    return ((np.cumsum(tied) - tied / 2) / tied.sum())[rank]
