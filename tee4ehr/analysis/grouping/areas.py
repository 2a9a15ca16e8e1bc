"""The crowded areas of a map, each named after what sets its stays apart, and where a group's label belongs.

They take a moment, and read no observation. Unlike the suggested clusters they belong to one map, and aren't judged.
"""

from collections.abc import Iterator

import numpy as np

from drift.small_counts import RARE
from drift.text import capitalised
from tee4ehr.analysis.grouping.describing import MISSING, OTHER, LabDifference, column_title, table_one_rows
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.neighbors import admission_columns
from tee4ehr.analysis.prepare import Prepared

ORIGIN = "An area of the map"
CELLS, MOST_AREAS = 48, 8
SMALLEST = 0.02
"""The share of the stays that an area must hold."""
CLEAR = 0.5
"""The standardised difference from which something may name an area."""
BY_CHANCE = 4.0
"""A difference must also be this many standard errors to name an area."""
MORE_OFTEN = 1.5
"""A lab names an area only if it is ordered this many times as often there as elsewhere, or the reverse."""
NEAR = 0.25
"""As a share of the map's width and height."""


def named_areas(results: Prepared, method: str) -> list[Subgroup]:
    """The largest first. No two share a name, and one that nothing sets apart is left out."""
    rows, area = results.embeddings.rows, areas(results.maps[method])
    sizes, offers = np.bincount(area), []
    large = sizes >= max(RARE, SMALLEST * len(rows))
    for higher, lower, values, having, apart in _features(results, area):
        smd, counted = _against_the_rest(values, area)
        common = np.bincount(area, having) >= sizes / 2
        # What an area has tells more than what it lacks.
        worth = np.where(smd > 0, smd * common, -smd / 2 * bool(lower))
        clear = large & apart & (worth >= CLEAR) & (np.abs(smd) * np.sqrt(counted) >= BY_CHANCE)
        offers += [(worth[each], each, higher if smd[each] > 0 else lower) for each in np.flatnonzero(clear)]
    names: dict[int, str] = {}
    for _, each, name in sorted(offers, reverse=True):
        if name not in names.values():
            names.setdefault(int(each), name)
    found = [
        Subgroup(capitalised(name), rows[area == each], None, ORIGIN, True) for each, name in names.items()
    ]
    return sorted(found, key=len, reverse=True)


def areas(places: np.ndarray) -> np.ndarray:
    """Numbers each of (n, 2) places by the peak of density that it climbs to, at the finest blur that leaves few."""
    cell, blur = _cells(places), 1.5
    while True:
        padded = np.pad(_density(cell, blur), 1, constant_values=-1)
        step = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(-1, 9).argmax(axis=1)
        peak = np.arange(CELLS**2) + (step // 3 - 1) * CELLS + step % 3 - 1
        for _ in range((CELLS**2).bit_length()):
            peak = peak[peak]
        _, area, sizes = np.unique(peak[cell], return_inverse=True, return_counts=True)
        if (sizes >= SMALLEST * len(places)).sum() <= MOST_AREAS:
            return area
        blur *= 1.1


def label_spot(places: np.ndarray, member: np.ndarray) -> tuple[np.ndarray, bool]:
    """The place of a member where they crowd most, and whether most of them lie near it."""
    cell, own = _cells(places)[member], places[member]
    spot = own[_density(cell, 3).ravel()[cell].argmax()]
    distance = np.linalg.norm((own - spot) / _extent(places), axis=1)
    return spot, bool(np.median(distance) <= NEAR)


def _features(
    results: Prepared, area: np.ndarray
) -> Iterator[tuple[str, str, np.ndarray, np.ndarray, np.ndarray | bool]]:
    """The words for more and for less of it, each stay's amount, whether it has any, and the areas that it may name."""
    cohort, embedded, hours = results.cohort, results.embeddings, results.hours
    hours = np.where(hours > 0, hours, np.nan)
    for lab, counts in zip(cohort.labs, embedded.counts.T, strict=True):
        if np.count_nonzero(counts) >= SMALLEST * len(counts) / 2:
            more, less = (LabDifference(lab.title, often).label for often in (True, False))
            yield more, less, np.sqrt(counts / hours), counts > 0, _times_apart(counts / hours, area)
    for name, level, kind, values in table_one_rows(cohort, columns=admission_columns(cohort)):
        title, values = column_title(cohort, name), values[embedded.rows]
        if kind != "share":
            yield f"higher {title}", f"lower {title}", values, np.isfinite(values), True
        elif level not in (MISSING, OTHER):
            yield f"{title}: {level}", "", values, values > 0, True


def _times_apart(rates: np.ndarray, area: np.ndarray) -> np.ndarray:
    """Where orders are regular, one that falls just inside the window is many standard deviations, and no habit."""
    total, stays = np.bincount(area, np.nan_to_num(rates)), np.bincount(area, np.isfinite(rates))
    own, rest = total / stays.clip(1), (total.sum() - total) / (stays.sum() - stays).clip(1)
    return (own >= MORE_OFTEN * rest) | (rest >= MORE_OFTEN * own)


def _against_the_rest(values: np.ndarray, area: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each area's standardised difference, and the number of stays whose mean would be as precise."""
    known = np.isfinite(values)
    sums = np.array([np.bincount(area, np.where(known, values, 0) ** power * known) for power in (0, 1, 2)])
    stays, total, squares = np.stack([sums, sums.sum(axis=1, keepdims=True) - sums], axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = total / stays
        spread = np.sqrt((squares / stays - mean**2).mean(axis=0).clip(1e-12))
        return np.nan_to_num((mean[0] - mean[1]) / spread), 1 / (1 / stays).sum(axis=0)


def _extent(places: np.ndarray) -> np.ndarray:
    return np.maximum(np.ptp(places, axis=0), 1e-9)


def _cells(places: np.ndarray) -> np.ndarray:
    x, y = ((places - places.min(axis=0)) / _extent(places) * CELLS).astype(int).clip(max=CELLS - 1).T
    return x * CELLS + y


def _density(cell: np.ndarray, blur: float) -> np.ndarray:
    kernel = np.exp(-0.5 * ((np.arange(CELLS)[:, None] - np.arange(CELLS)) / blur) ** 2)
    return kernel @ np.bincount(cell, minlength=CELLS**2).reshape(CELLS, CELLS) @ kernel
