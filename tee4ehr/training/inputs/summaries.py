"""Each variable's course up to an hour, in ten numbers."""

from collections.abc import Sequence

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
    cell, hour, value = _only(hour <= until[stay], stay * variables + variable, hour, value)
    limit, count, latest = (
        until.repeat(variables),
        np.bincount(cell, minlength=cells),
        np.full(cells, -np.inf),
    )
    np.maximum.at(latest, cell, hour)

    cell, hour, value = _only(~np.isnan(value), cell, hour, value)
    valued = np.bincount(cell, minlength=cells)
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
            if weight is None:
                return np.bincount(cell, values, cells) / valued
            return np.bincount(cell, values * weight, cells) / np.bincount(cell, weight, cells)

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


def summarise_hours(
    stay: np.ndarray,
    hour: np.ndarray,
    variable: np.ndarray,
    value: np.ndarray,
    hours: np.ndarray,
    stays: int,
    variables: int,
) -> np.ndarray:
    """(stays, hours, SUMMARIES, variables): what `summarise` gives at each of these ascending hours.

    Each observation is looked at once: it enters running totals at the first hour that sees it.
    """
    shape = len(hours), stays * variables
    cell, hour, value = _only(hour <= hours[-1], stay * variables + variable, hour, value)
    entry = np.searchsorted(hours, hour) * shape[1] + cell

    def entered(at: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        size = shape[0] * shape[1]
        return np.bincount(at, amounts, size)[:size].reshape(shape).astype(float, copy=False)

    def extreme(which: np.ufunc, at: np.ndarray, values: np.ndarray, blank: float) -> np.ndarray:
        found = np.full(shape, blank, dtype=values.dtype)
        which.at(found.ravel(), at, values)
        return which.accumulate(found, axis=0)

    count, latest = entered(entry).cumsum(axis=0), extreme(np.maximum, entry, hour, -np.inf)
    cell, hour, value, entry = _only(~np.isnan(value), cell, hour, value, entry)
    exact, weight = value.astype(float), np.exp((hour - latest.ravel()[entry]) / RECENT_HOURS)
    leaves = np.maximum(np.searchsorted(hours, 2 * hour, side="right") * shape[1] + cell, entry)
    totals = np.stack([entered(entry, each) for each in (None, exact, exact**2, None, exact)], axis=1)
    totals[:, 3] -= entered(leaves)
    totals[:, 4] -= entered(leaves, exact)
    recent = np.stack([entered(entry, weight), entered(entry, weight * exact)], axis=1)
    with np.errstate(invalid="ignore"):
        fading = np.exp(np.fmin(latest[:-1] - latest[1:], 0) / RECENT_HOURS)
    for now in range(1, len(hours)):
        totals[now] += totals[now - 1]
        recent[now] += recent[now - 1] * fading[now - 1]
    valued, total, squares, later, later_total = totals.transpose(1, 0, 2)

    position, value_or_none = np.arange(len(cell)), np.append(value, np.float32(np.nan))
    first = np.full(shape[1], len(cell))
    np.minimum.at(first, cell, position)
    with np.errstate(invalid="ignore", divide="ignore"):
        average, blank = total / valued, np.where(valued > 0, np.float32(0), np.float32(np.nan))
        summary = {
            "min": extreme(np.minimum, entry, value, np.inf) + blank,
            "max": extreme(np.maximum, entry, value, -np.inf) + blank,
            "mean": average,
            "sd": np.sqrt(np.maximum(squares / valued - average**2, 0)),
            "first": value_or_none[first] + blank,
            "last": value_or_none[extreme(np.maximum, entry, position, -1)],
            "later mean": np.where(later > 0, later_total / later, np.nan),
            "recent mean": recent[:, 1] / recent[:, 0],
            "freshness": np.exp((latest - hours[:, None]) / FRESH_HOURS, dtype=np.float32),
            "log count": np.log1p(count, dtype=np.float32),
        }
    by_stay = (summary[name].reshape(len(hours), stays, variables).swapaxes(0, 1) for name in SUMMARIES)
    return np.stack(list(by_stay), axis=2, dtype=np.float32)


def _only(chosen: np.ndarray, *columns: np.ndarray) -> Sequence[np.ndarray]:
    return columns if chosen.all() else [column[chosen] for column in columns]
