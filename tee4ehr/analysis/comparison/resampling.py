"""Many ratios of sums over stays, compared between two groups by resampling people.

Intervals come from a bootstrap of people. A difference is marked only if it passes two tests, each corrected
for all the ratios at once:

- The largest difference in a permutation test of people (Westfall and Young's max-T) is rarely as
  large. That is exact for groups that are alike, however skewed the counts.
- It is large against its bootstrap error (Bonferroni). That holds where the groups differ in other ways, such as
  in how many pairs a share rests on, which permutations would blur.

Very many people are resampled in random bundles, which keeps both tests' guarantees: see `bundles`.
No draw depends on which group comes first, so swapping them keeps every p-value and mirrors every interval.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from drift.progress import Progress, part, silent
from tee4ehr.analysis.comparison import bundles
from tee4ehr.analysis.comparison.bundles import Units
from tee4ehr.workspace.threads import in_threads

ALPHA = 0.05
LEVEL = ALPHA / 2
"""Of the tests, so that groups that are alike get a finding in well under 5% of comparisons."""
BOOTSTRAPS, PERMUTATIONS = 300, 399
CHUNK = 50
FEWEST = 10
"""People that a ratio must rest on."""

Weights = tuple[np.ndarray, np.ndarray]
"""How often each unit counts in the first group and in the second, in some draws: two of (units, draws)."""


@dataclass(frozen=True, eq=False)
class Amounts:
    """What some of the stays, in ascending order, add to a sum. The others add 0."""

    stays: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, dense: np.ndarray) -> Self:
        stays = np.flatnonzero(dense)
        return cls(stays, dense[stays])

    @classmethod
    def ones(cls, stays: np.ndarray) -> Self:
        return cls(stays, np.broadcast_to(1.0, len(stays)))

    def at(self, stays: np.ndarray) -> np.ndarray:
        """What these ascending stays add."""
        if stays is self.stays:
            return self.amounts.astype(float, copy=False)
        if len(stays) > len(self.stays) / 20:
            return np.bincount(self.stays, self.amounts, stays.max(initial=0) + 1).take(stays).astype(float)
        place = np.searchsorted(self.stays, stays).clip(max=len(self.stays) - 1)
        return np.where(self.stays[place] == stays, self.amounts[place], 0.0)


@dataclass(frozen=True)
class Ratios:
    """Ratio k is the sum of the row `top[k]` of `counts`, divided by that of the row `bottom[k]`."""

    counts: sparse.csr_array | np.ndarray  # (rows, units)
    top: np.ndarray
    bottom: np.ndarray

    @classmethod
    def stacked(cls, tops: Sequence[Amounts], bottoms: Sequence[Amounts], units: Units) -> Self:
        """A sum that several ratios share is taken once."""
        row = {each: place for place, each in enumerate(dict.fromkeys([*tops, *bottoms]))}
        size = len(units.person)
        if units.of_stay is None:
            amounts = np.concatenate([each.amounts for each in row], dtype=np.float32)
            columns = np.concatenate([each.stays for each in row], dtype=np.int32)
            starts = np.cumsum([0, *(len(each.stays) for each in row)])
            counts = sparse.csr_array((amounts, columns, starts), (len(row), size))
        else:
            unit = units.of_stay
            sums = in_threads(lambda each: np.bincount(unit.take(each.stays), each.amounts, size), row)
            counts = np.array(sums, dtype=np.float32)
        return cls(counts, *(np.array([row[each] for each in part]) for part in (tops, bottoms)))

    def of(self, weights: Weights) -> np.ndarray:
        """(3, ratios, draws): the first group, the second, and their difference."""
        sums = [self.counts @ each.astype(np.float32) for each in weights]
        with np.errstate(invalid="ignore", divide="ignore"):
            first, second = (each[self.top].astype(float) / each[self.bottom] for each in sums)
        return np.stack([first, second, first - second])


@dataclass(frozen=True)
class Contrast:
    """The first axis of `value`, `low` and `high` is the first group, the second, and their difference."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_adjusted: np.ndarray
    """NaN where it was not tested."""

    @property
    def marked(self) -> np.ndarray:
        return self.p_adjusted <= LEVEL


def contrast(
    tops: Sequence[Amounts],
    bottoms: Sequence[Amounts],
    members: np.ndarray,
    persons: np.ndarray,
    testable: np.ndarray,
    support: np.ndarray,
    seed: int = 0,
    progress: Progress = silent,
) -> Contrast:
    """Of the ratios of `tops` to `bottoms`. `members` is (2, stays): who is in each group, and a stay may be in both.

    `testable` marks the ratios that the correction covers, and must not depend on who is in which group.
    `support` is the number of people that each ratio's error is estimated from.
    """
    rng, person = np.random.default_rng(seed), np.unique(persons, return_inverse=True)[1]
    drawing = trading = Units(members, person)
    if person.max() >= bundles.MOST_PEOPLE:
        drawing, trading = (
            bundles.for_bootstrap(members, person, rng),
            bundles.for_permutation(members, person, rng),
        )

    def draws(weights: Callable[..., Weights], units: Units, count: int, report: Progress) -> np.ndarray:
        """The ratios as they are, and then in each draw."""
        ratios = Ratios.stacked(tops, bottoms, units)
        found = [ratios.of((units.members[0, :, None], units.members[1, :, None]))]
        for done in range(0, count, CHUNK):
            report(done / count, "Resampling the patients")
            found.append(ratios.of(weights(units.members, units.person, min(CHUNK, count - done), rng)))
        return np.concatenate(found, axis=2)

    drawn = draws(_bootstrap, drawing, BOOTSTRAPS, part(progress, 0, 0.4))[..., 1:]
    traded = draws(_permutation, trading, PERMUTATIONS, part(progress, 0.4, 1))
    value, permuted = traded[..., 0], traded[2, :, 1:]
    p = np.maximum(_max_t(value[2], permuted, testable), _bonferroni(value[2], drawn[2], testable, support))
    low, high = _interval(drawn)
    return Contrast(value, low, high, np.where(testable & (support >= FEWEST), p, np.nan))


def _bootstrap(members: np.ndarray, person: np.ndarray, draws: int, rng: np.random.Generator) -> Weights:
    """A person who is drawn brings all their stays, to whichever groups those are in."""
    people = person.max() + 1
    times = [np.bincount(rng.integers(people, size=people), minlength=people) for _ in range(draws)]
    weights = np.array(times, dtype=np.float32).T[person]
    return weights * members[0, :, None], weights * members[1, :, None]


def _permutation(members: np.ndarray, person: np.ndarray, draws: int, rng: np.random.Generator) -> Weights:
    """People whose stays are all on one side trade sides. The others' stays trade among themselves.

    The stays of the person -1 keep their sides.
    """
    side = (members[0] + 2 * members[1]).astype(np.int8)  # first, second or both
    side_of = np.zeros(person.max() + 2, dtype=np.int8)
    side_of[person] = side
    divided = np.bincount(person % len(side_of), side != side_of[person], len(side_of)) > 0
    divided[-1] = True
    sides_of = np.tile(side_of, (draws, 1))
    sides_of[:, ~divided] = rng.permuted(sides_of[:, ~divided], axis=1)
    sides = sides_of[:, person]
    sides[:, person < 0] = side[person < 0]
    stays = np.flatnonzero(divided[person] & (person >= 0))
    stays = stays[np.argsort(person[stays], kind="stable")]
    sides[:, stays] = side[stays][np.argsort(person[stays] + rng.random((draws, len(stays))), axis=1)]
    sides = np.ascontiguousarray(sides.T)
    return sides & 1, sides >> 1


def _max_t(observed: np.ndarray, permuted: np.ndarray, testable: np.ndarray) -> np.ndarray:
    differences = np.abs(np.nan_to_num(np.column_stack([observed, permuted])))
    spread = np.sqrt((differences**2).mean(axis=1, keepdims=True))
    t = differences / np.maximum(spread, 1e-12)
    largest = t[testable].max(axis=0, initial=0)
    return (largest >= t[:, :1] - 1e-9).mean(axis=1)


def _bonferroni(
    observed: np.ndarray, drawn: np.ndarray, testable: np.ndarray, people: np.ndarray
) -> np.ndarray:
    error = np.ma.masked_invalid(drawn).std(axis=1).filled(np.inf)
    t = np.abs(np.nan_to_num(observed)) / np.maximum(error, 1e-12)
    # The error is uncertain twice over: it is of few people, and estimated from few draws.
    freedom = 1 / (1 / np.maximum(people - 1, 1) + 1 / (drawn.shape[1] - 1))
    return np.minimum(2 * special.stdtr(freedom, -t) * testable.sum(), 1)


def _interval(drawn: np.ndarray) -> list[np.ndarray]:
    """Along the last axis, of the draws that are defined. Far quicker than `np.nanpercentile`."""
    ordered, last = np.sort(drawn, axis=-1), np.maximum(np.isfinite(drawn).sum(axis=-1, keepdims=True) - 1, 0)
    tail = np.rint(ALPHA / 2 * last).astype(int)
    return [np.take_along_axis(ordered, place, axis=-1)[..., 0] for place in (tail, last - tail)]
