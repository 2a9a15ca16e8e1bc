"""What stays are clustered by: how often each lab was ordered, and the values that were measured.

Neither comes from the embedding, whose clusters can hold in every resample and still change with the training seed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from drift.small_counts import RARE
from drift.text import capitalised
from tee4ehr.analysis.grouping.clusters.apart import margins
from tee4ehr.analysis.grouping.describing import NOTABLE, standardised_difference
from tee4ehr.analysis.patient.summary import amount, with_unit
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.stay_means import StayMeans
from tee4ehr.cohort import Variable

COMMON = 0.5
"""The share of the stays that must have a variable, and of those variables that a stay must have."""
EXTREME = 0.01
"""The share of values at either end that is drawn in, so that a few typing errors make no cluster."""
NAMED = 3


@dataclass(frozen=True)
class ValueDifference:
    """A variable in a group and in the rest: the medians of the stays' means, or their means where those tie."""

    variable: Variable
    statistic: str
    figures: tuple[float, float]
    stays: tuple[int, int]
    smd: float
    margin: float = 0
    """Its standardised difference from the closest other cluster, where it stands apart from each."""

    @property
    def label(self) -> str:
        return f"{'higher' if self.figures[0] > self.figures[1] else 'lower'} {self.variable.title}"

    def __str__(self) -> str:
        ours, theirs = map(amount, self.figures)
        own = f"{self.statistic} {with_unit(ours, self.variable.unit)}"
        return f"{self.label}, {own} (n = {self.stays[0]:,}) against {theirs} (n = {self.stays[1]:,})"


@dataclass(frozen=True)
class Values:
    """Each stay's mean of the variables that most stays have. Whether a rarer one was measured is ordering."""

    rows: np.ndarray  # (n,) the stays that the model reads
    variables: list[Variable]
    means: np.ndarray  # (n, V) NaN where it wasn't measured

    @classmethod
    def read(
        cls, results: Prepared, labels: np.ndarray | None = None, read: StayMeans | None = None
    ) -> "Values":
        """Of the results that were known in the hours that the model reads.

        With each stay's cluster in `labels`, a variable need only be common in one cluster.
        """
        cohort, rows = results.cohort, results.embeddings.rows
        variables, read = cohort.settings.variables, read or results.stay_means()
        has = read.has_result
        common = has.sum(axis=1) >= COMMON * len(rows)
        for member in () if labels is None else (labels == each for each in range(labels.max() + 1)):
            common |= has @ member.astype(np.float32) >= COMMON * member.sum()
        common &= [each.name not in cohort.settings.withheld for each in variables]
        chosen = np.flatnonzero(common).tolist()
        table = np.column_stack([np.empty((len(rows), 0)), *map(read.means, chosen)])
        varies = np.nanmin(table, axis=0) < np.nanmax(table, axis=0)
        return cls(rows, [variables[index] for index in np.flatnonzero(common)[varies]], table[:, varies])

    @property
    def measured(self) -> np.ndarray:
        """Marks the stays that have enough values to be placed by them."""
        return np.isfinite(self.means).sum(axis=1) >= COMMON * len(self.variables)

    @cached_property
    def scores(self) -> np.ndarray:
        """(n, V) in standard deviations, of the logarithm where that is less skewed."""
        scores = np.zeros_like(self.means)
        for place, column in enumerate(self.means.T):
            clipped = np.clip(column, *np.nanquantile(column, [EXTREME, 1 - EXTREME]))
            scales = [clipped, np.log(clipped)] if np.nanmin(clipped) > 0 else [clipped]
            scores[:, place] = min(map(_standardised, scales), key=lambda each: abs(np.nanmean(each**3)))
        return scores

    def differences(self, rows: np.ndarray, labels: np.ndarray | None = None) -> list[ValueDifference]:
        """The variables that set these stays apart from the rest, the most first.

        Where they are one of the clusters in `labels`, those lead that set them apart from each other cluster.
        """
        member, found = np.isin(self.rows, rows), []
        for variable, means, scores in zip(self.variables, self.means.T, self.scores.T, strict=True):
            ours, theirs = member & np.isfinite(means), ~member & np.isfinite(means)
            if min(stays := (int(ours.sum()), int(theirs.sum()))) < RARE:
                continue
            if stays[0] < COMMON * member.sum() and sum(stays) < COMMON * len(member):
                continue
            if abs(smd := standardised_difference(scores[ours], scores[theirs])) >= NOTABLE:
                statistic, figures = "median", (np.median(means[ours]), np.median(means[theirs]))
                if np.sign(figures[0] - figures[1]) != np.sign(smd):
                    statistic, figures = "mean", (means[ours].mean(), means[theirs].mean())
                margin = 0 if labels is None else margins(scores, labels)[labels[member][0]]
                margin = max(float(margin * np.sign(smd)), 0)
                found.append((abs(smd), ValueDifference(variable, statistic, figures, stays, smd, margin)))
        return [each for _, each in sorted(found, key=lambda pair: (-pair[1].margin, -pair[0]))[:NAMED]]

    def sentence(self, rows: np.ndarray, labels: np.ndarray | None = None) -> str:
        """Empty for a cohort without values."""
        phrases = map(str, self.differences(rows, labels))
        return capitalised("; ".join(phrases) or "no common value stands out") if self.variables else ""


def ordering(results: Prepared) -> tuple[np.ndarray, np.ndarray]:
    """(n, M) the root of each lab's orders per hour, and the same with each count spread up to the next.

    A gap between one order and two parts no kinds of patient. The shortest tenth of the stays count as longer,
    so that one order in a few minutes is no extreme rate.
    """
    counts, hours = results.embeddings.counts.astype(np.float32), results.hours
    hours = np.maximum(hours, np.quantile(hours[hours > 0], 0.1)) if (hours > 0).any() else hours + 1
    counts, hours = counts[:, np.ptp(counts, axis=0) > 0], hours.astype(np.float32)[:, None]
    none = np.sqrt(0.5 / hours)
    return np.sqrt((counts + 0.5) / hours) - none, np.sqrt((counts + _fractions(counts)) / hours) - none


def leading_spread(block: np.ndarray) -> float:
    """The standard deviation along the first principal axis. Blocks that are divided by it weigh the same."""
    if not np.ptp(block, axis=0).any():
        return 0.0
    return float(np.sqrt(np.linalg.eigvalsh(np.atleast_2d(np.cov(block, rowvar=False)))[-1]))


def _fractions(counts: np.ndarray) -> np.ndarray:
    """A random number from 0 to 1 for each count. Labs that are ordered together get much the same one."""
    from scipy.special import ndtr

    if not counts.size:
        return counts
    together = np.atleast_2d(np.corrcoef(counts, rowvar=False))
    normal = np.random.default_rng(0).multivariate_normal(np.zeros(len(together)), together, len(counts))
    return ndtr(normal).astype(np.float32)


def _standardised(values: np.ndarray) -> np.ndarray:
    varies = np.nanmin(values) < np.nanmax(values)
    return (values - np.nanmean(values)) / np.nanstd(values) if varies else values * 0
