"""Each variable's course up to an hour, in ten numbers."""

import numpy as np

from tee4ehr.model.config import SUMMARIES

RECENT_HOURS, FRESH_HOURS = 6, 8
"""In these times, a value's weight in the recent mean and a variable's freshness fall by a factor of e."""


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
    inside = np.flatnonzero(hour <= until[stay])
    cell, hour, value = stay[inside] * variables + variable[inside], hour[inside], value[inside]
    limit, count, latest = (
        until.repeat(variables),
        np.bincount(cell, minlength=cells),
        np.full(cells, -np.inf),
    )
    np.maximum.at(latest, cell, hour)

    valued = ~np.isnan(value)
    cell, hour, value = cell[valued], hour[valued], value[valued]
    low, high = np.full(cells, np.inf, dtype=value.dtype), np.full(cells, -np.inf, dtype=value.dtype)
    np.minimum.at(low, cell, value)
    np.maximum.at(high, cell, value)
    position = np.arange(len(cell))
    first, last = np.full(cells, len(cell)), np.full(cells, -1)
    np.minimum.at(first, cell, position)
    np.maximum.at(last, cell, position)
    value_or_none = np.append(value, np.nan)

    def mean(values: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            total = np.bincount(cell, values if weight is None else values * weight, cells)
            return total / np.bincount(cell, weight, cells)

    average = mean(value)
    summary = {
        "min": np.where(last < 0, np.nan, low),
        "max": np.where(last < 0, np.nan, high),
        "mean": average,
        "sd": np.sqrt(mean((value - average[cell]) ** 2)),
        "first": value_or_none[first],
        "last": value_or_none[last],
        "later mean": mean(value, 2 * hour >= limit[cell]),
        "recent mean": mean(value, np.exp((hour - latest[cell]) / RECENT_HOURS)),
        "freshness": np.exp((latest - limit) / FRESH_HOURS),
        "log count": np.log1p(count),
    }
    return np.stack([summary[name].reshape(len(until), variables) for name in SUMMARIES], axis=1)
