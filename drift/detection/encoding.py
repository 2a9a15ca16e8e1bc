"""The features as matrices. Nothing here sees the periods, so rows stay exchangeable where nothing drifts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from drift.prepared import Feature, Number
from drift.prepared.table import indicators

BIN_EDGES = (0.05, 0.25, 0.5, 0.75, 0.95)
FEWEST_OF_A_LEVEL = 10
MOST_LEVELS = 200
MOST_DIMENSIONS = 256


@dataclass(frozen=True)
class Encoded:
    cells: sparse.csr_array
    """Rows × the bins of every feature: its levels or ranges, the rare ones together, and blank."""
    starts: np.ndarray
    """Each feature's first column in `cells`."""
    vectors: sparse.csr_array
    """Rows × dimensions: the scaled numbers, then the levels and blanks that vary most."""
    numbers: int
    """How many dimensions are numbers."""


def encode(features: Sequence[Feature]) -> Encoded:
    bins = [_bins(feature) for feature in features]
    scaled = [_scaled(feature.values) for feature in features if isinstance(feature, Number)]
    scaled = scaled[:MOST_DIMENSIONS]
    flags = sparse.hstack(
        [
            own[:, -1:] if isinstance(feature, Number) else own
            for feature, own in zip(features, bins, strict=True)
        ],
        format="csr",
    )
    share = flags.sum(axis=0, dtype=float) / flags.shape[0]
    variance = share * (1 - share)
    varied = np.argsort(-variance, kind="stable")[: min(np.count_nonzero(variance), MOST_DIMENSIONS)]
    return Encoded(
        cells=sparse.hstack(bins, format="csr"),
        starts=np.cumsum([0, *(own.shape[1] for own in bins[:-1])]),
        vectors=sparse.hstack([*scaled, flags[:, varied if len(varied) else [0]]], format="csr"),
        numbers=len(scaled),
    )


def _bins(feature: Feature) -> sparse.csr_array:
    """The last column is for blanks."""
    blank = feature.blank
    if isinstance(feature, Number):
        known = feature.values[~blank]
        edges = np.unique(np.quantile(known, BIN_EDGES, method="lower")) if len(known) else known
        # Where many values tie at the top, they need a bin apart from those below them.
        tied_top = len(edges) > 0 and edges[-1] == known.max()
        place = np.searchsorted(edges, feature.values) + (tied_top and feature.values == edges[-1])
        row, common = np.arange(len(blank))[~blank], len(edges)
        column = place[~blank]
    else:
        row, level = feature.indicators().nonzero()
        counts = np.bincount(level)
        common = min(int((counts >= FEWEST_OF_A_LEVEL).sum()), MOST_LEVELS)
        column = np.minimum(np.argsort(np.argsort(-counts, kind="stable"))[level], common)
    row, column = np.append(row, np.flatnonzero(blank)), np.append(column, np.full(blank.sum(), common + 1))
    return indicators(row, column, (len(blank), common + 2))


def _scaled(values: np.ndarray) -> sparse.csr_array:
    """From 0 up, with the spread of an even yes-or-no column. Outliers are clipped, and a blank is the median."""
    known = values[~np.isnan(values)]
    low, median, high = np.quantile(known, (0.005, 0.5, 0.995)) if len(known) else (0, 0, 0)
    clipped = np.nan_to_num(values, nan=median).clip(low, high) - low
    return sparse.csr_array((clipped / (2 * clipped.std() or 1))[:, None], dtype=np.float32)
