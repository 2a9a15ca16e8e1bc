"""Each variable's course up to an hour, in seven numbers."""

import numpy as np

from tee4ehr.model.config import SUMMARIES


def summarise(
    stay: np.ndarray,
    hour: np.ndarray,
    variable: np.ndarray,
    value: np.ndarray,
    until: np.ndarray,
    variables: int,
) -> np.ndarray:
    """(stays, SUMMARIES, variables) from observations in time order; NaN where there is no value."""
    cells = len(until) * variables
    limit = until[stay]
    cell, inside = stay * variables + variable, hour <= limit
    count = np.bincount(cell[inside], minlength=cells)

    valued = inside & ~np.isnan(value)
    cell, value, later = cell[valued], value[valued], (2 * hour >= limit)[valued]
    low, high = np.full(cells, np.inf, dtype=value.dtype), np.full(cells, -np.inf, dtype=value.dtype)
    np.minimum.at(low, cell, value)
    np.maximum.at(high, cell, value)
    position = np.arange(len(cell))
    first, last = np.full(cells, len(cell)), np.full(cells, -1)
    np.minimum.at(first, cell, position)
    np.maximum.at(last, cell, position)
    value_or_none = np.append(value, np.nan)

    summary = {
        "min": np.where(last < 0, np.nan, low),
        "max": np.where(last < 0, np.nan, high),
        "mean": _means(cell, value, cells),
        "first": value_or_none[first],
        "last": value_or_none[last],
        "later mean": _means(cell[later], value[later], cells),
        "log count": np.log1p(count),
    }
    return np.stack([summary[name].reshape(len(until), variables) for name in SUMMARIES], axis=1)


def _means(cell: np.ndarray, value: np.ndarray, cells: int) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.bincount(cell, value, cells) / np.bincount(cell, minlength=cells)
