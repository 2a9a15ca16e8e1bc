"""Very many people, added up in random bundles, so that a draw costs the same however large the groups are.

Bundles are made by lot and by who is in which group, never by what was measured.

- For the bootstrap, the sums of bundles are as independent as those of people, and have the same variance in all.
- For the permutations, people trade sides bundle by bundle. Where the groups are alike, so are bundles of equally
  many people, and the test stays exact. It also stays exact if some people, chosen by lot, never trade.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MOST_PEOPLE = 20_000
"""Of more people than this, bundles are resampled in place of single people."""
DRAWN = 4000
"""The bootstrap draws from this many bundles."""
FEWEST_TRADED, MOST_TRADED = 1000, 10_000
"""A permutation splits the smaller group into the first number of bundles, if it has that many people.
The larger group gets at most the second number."""


@dataclass(frozen=True)
class Units:
    """What is resampled in place of stays. Each unit is a sum of stays that are in the same groups."""

    members: np.ndarray  # (2, units)
    person: np.ndarray  # (units,) its bundle, which acts as one person; -1 for those who never trade
    of_stay: np.ndarray | None = None
    """Each stay's unit. None where the units are the stays."""


def for_bootstrap(members: np.ndarray, person: np.ndarray, rng: np.random.Generator) -> Units:
    bundle = (rng.permutation(person.max() + 1) % DRAWN)[person]
    return _units(members, bundle, _side(members))


def for_permutation(members: np.ndarray, person: np.ndarray, rng: np.random.Generator) -> Units:
    """People on several sides are bundled with those who have as many stays on each, and trade stay for stay."""
    side, people = _side(members), person.max() + 1
    person = rng.permutation(people)[person]
    stays = np.bincount(person * 3 + side, minlength=3 * people).reshape(people, 3)
    divided, bundle, made = (stays > 0).sum(axis=1) > 1, np.full(people, -1), 0

    wholly = [np.flatnonzero(~divided & (stays[:, each] > 0)) for each in range(3)]
    size = max(sorted(map(len, wholly))[1] // FEWEST_TRADED, 1)
    for own in wholly:
        count = min(len(own) // size, MOST_TRADED)
        bundle[own[: count * size]], made = made + np.arange(count).repeat(size), made + count

    alike = pd.DataFrame(stays[divided]).groupby([0, 1, 2])
    size = max(int(divided.sum()) // FEWEST_TRADED, 1)
    within = alike.ngroup().to_numpy() * people + alike.cumcount().to_numpy() // size
    bundle[divided] = made + np.unique(within, return_inverse=True)[1]

    slot, own = side.copy(), np.flatnonzero(divided[person])
    own = own[np.lexsort([rng.random(len(own)), side[own], person[own]])]
    slot[own] = np.arange(len(own)) - np.searchsorted(person[own], person[own])
    return _units(members, bundle[person], slot)


def _side(members: np.ndarray) -> np.ndarray:
    """0 or 1 for a stay in one group, and 2 in both. Which is which doesn't depend on the order of the groups."""
    alone = members[0] != members[1]
    return np.where(alone, members[0] != members[0, alone.argmax()], 2)


def _units(members: np.ndarray, bundle: np.ndarray, slot: np.ndarray) -> Units:
    _, first, of_stay = np.unique(bundle * (slot.max() + 1) + slot, return_index=True, return_inverse=True)
    return Units(members[:, first], bundle[first], of_stay)
