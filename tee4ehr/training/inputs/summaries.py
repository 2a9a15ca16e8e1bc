"""Each variable's course up to an hour, in ten numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tee4ehr.model.config import SUMMARIES

RECENT_HOURS, FRESH_HOURS = 6, 8
"""In these times, a value's weight in the recent mean and a variable's freshness fall by a factor of e."""


@dataclass(frozen=True)
class _Totals:
    """What the summaries are made of, for each stay and variable. A mean's parts are its total and its weight."""

    count: np.ndarray
    hours_since: np.ndarray
    low: np.ndarray
    high: np.ndarray
    first: np.ndarray
    last: np.ndarray
    whole: Sequence[np.ndarray]
    later: Sequence[np.ndarray]
    recent: Sequence[np.ndarray]
    squared_deviations: np.ndarray

    def summaries(self) -> list[np.ndarray]:
        """In the order of `SUMMARIES`."""
        valued = self.whole[1]
        blank = np.where(valued > 0, np.float32(0), np.float32(np.nan))
        summary = {
            "min": self.low + blank,
            "max": self.high + blank,
            "mean": _mean(*self.whole),
            "sd": np.sqrt(_mean(self.squared_deviations, valued)),
            "first": self.first + blank,
            "last": self.last,
            "later mean": _mean(*self.later),
            "recent mean": _mean(*self.recent),
            "freshness": np.exp(-self.hours_since / FRESH_HOURS),
            "log count": np.log1p(self.count),
        }
        return [summary[name] for name in SUMMARIES]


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

    def weighted(weight: np.ndarray) -> Sequence[np.ndarray]:
        return np.bincount(cell, value * weight, cells), np.bincount(cell, weight, cells)

    whole = np.bincount(cell, value, cells), valued
    totals = _Totals(
        count=count,
        hours_since=limit - latest,
        low=low,
        high=high,
        first=value_or_none[first],
        last=value_or_none[last],
        whole=whole,
        later=weighted(2 * hour >= limit[cell]),
        recent=weighted(np.exp((hour - latest[cell]) / RECENT_HOURS)),
        squared_deviations=np.bincount(cell, (value - _mean(*whole)[cell]) ** 2, cells),
    )
    return np.stack([each.reshape(len(until), variables) for each in totals.summaries()], axis=1)


def summarise_hours(
    stay: np.ndarray,
    hour: np.ndarray,
    variable: np.ndarray,
    value: np.ndarray,
    hours: np.ndarray,
    stays: int,
    variables: int,
) -> np.ndarray:
    """(stays, hours, SUMMARIES, variables): what `summarise` gives at each of these ascending hours."""
    seen = _only(hour <= hours[-1], stay * variables + variable, hour, value)
    summaries = _running_totals(hours, stays * variables, *seen).summaries()
    by_stay = [each.reshape(len(hours), stays, variables).swapaxes(0, 1) for each in summaries]
    return np.stack(by_stay, axis=2, dtype=np.float32)


def _running_totals(
    hours: np.ndarray, cells: int, cell: np.ndarray, hour: np.ndarray, value: np.ndarray
) -> _Totals:
    """Each is (hours, cells). An observation is looked at once: it enters at the first hour that sees it."""
    shape = len(hours), cells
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
    return _Totals(
        count=count.astype(np.float32),
        hours_since=(hours[:, None] - latest).astype(np.float32),
        low=extreme(np.minimum, entry, value, np.inf),
        high=extreme(np.maximum, entry, value, -np.inf),
        first=value_or_none[first],
        last=value_or_none[extreme(np.maximum, entry, position, -1)],
        whole=(total, valued),
        later=(later_total * (later > 0), later),  # Taking values out again leaves a rounding error.
        recent=(recent[:, 1], recent[:, 0]),
        squared_deviations=np.maximum(squares - total * _mean(total, valued), 0),
    )


def _mean(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return total / weight


def _only(chosen: np.ndarray, *columns: np.ndarray) -> Sequence[np.ndarray]:
    return columns if chosen.all() else [column[chosen] for column in columns]
