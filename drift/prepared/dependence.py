"""How far one column says what another says. A column is given as a class per row, with -1 for a blank."""

import numpy as np
import pandas as pd
from scipy.special import entr

from drift.prepared.table import Category, Number


def classes(feature: Number | Category) -> np.ndarray:
    return feature.level if isinstance(feature, Category) else binned(feature.values, 120)


def binned(values: np.ndarray, most: int) -> np.ndarray:
    """Each number's place among the distinct ones or, where there are too many, its quantile's."""
    place, distinct = pd.factorize(values, sort=True)
    if len(distinct) <= most:
        return place
    return np.where(place < 0, -1, np.digitize(values, np.nanquantile(values, np.arange(1, most) / most)))


def entropy(column: np.ndarray) -> float:
    counts = np.bincount(column[column >= 0])
    return float(entr(counts / max(counts.sum(), 1)).sum())


def shared_information(first: np.ndarray, second: np.ndarray) -> float:
    """Mutual information as a share of the smaller entropy, beyond chance, on the rows that have both.

    It is 1 where one column is a function of the other, and 0 where there is too little to tell.
    """
    both = (first >= 0) & (second >= 0)
    first, second = first[both].astype(np.int64), second[both]
    smaller, larger = sorted((entropy(first), entropy(second)))
    if smaller * len(first) < 20:
        return 0

    def mutual(other: np.ndarray) -> float:
        return smaller + larger - entropy(pd.factorize(first * (second.max() + 1) + other)[0])

    if (information := mutual(second)) < smaller / 2:
        return information / smaller
    chance = mutual(np.random.default_rng(0).permutation(second))
    return (information - chance) / (smaller - chance) if chance < 0.8 * smaller else 0


def is_constant_within(column: np.ndarray, groups: np.ndarray) -> bool:
    """Whether neighbours within a group differ at most a fiftieth as often as any two rows do."""
    both = (column >= 0) & (groups >= 0)
    order = np.argsort(groups[both], kind="stable")
    column, groups = column[both][order], groups[both][order]
    together = groups[1:] == groups[:-1]
    by_chance = together.sum() * (1 - ((np.bincount(column) / max(len(column), 1)) ** 2).sum())
    return bool(by_chance >= 20 and (column[1:] != column[:-1])[together].sum() <= by_chance / 50)
