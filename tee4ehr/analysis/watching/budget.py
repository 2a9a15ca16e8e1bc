"""How the 5% of twelve looks is shared, and the limit that a cumulative test must pass."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from tee4ehr.analysis.watching.records import Change

LOOKS = 12
FEED, RISKS, MORE_OUTCOMES, FEWER_OUTCOMES, RANKING = 0.002, 0.002, 0.036, 0.004, 0.004
"""Each test's chance of a false finding in twelve looks. What is left of 5% covers the approximations."""
SPANS = {1: 0.8, 2: 0.5, 3: 0.0, 6: 0.5, 12: 0.6}
"""How many of the latest looks are pooled, and what their z must have on top of the limit."""
STILL = 0.05
"""An open finding goes on while its p is below this. Keeping it open raises nothing, so it costs nothing."""
PATHS = 100_000

Tested = Mapping[str, Change | None]
"""By id, what is raised or still holds, and None for what doesn't. An id that couldn't be tested is absent."""


def limit(chance: float, weight: float) -> float:
    """The z that unchanged outcomes pass with this chance in twelve looks, one-sided.

    `weight` is the size of a look over that of the baseline, whose error is the same in every look.
    """
    return _limit(chance, round(2 * float(np.log2(np.clip(weight, 2**-8, 4)))))


@cache
def _limit(chance: float, half_doublings: int) -> float:
    weight, sums, error = 2 ** (half_doublings / 2), *_walks()
    highest = np.full(PATHS, -np.inf)
    for span, extra in SPANS.items():
        pooled = (sums[-LOOKS:] - sums[-LOOKS - span : -span]).max(axis=0)
        z = (pooled - span * np.sqrt(weight) * error) / np.sqrt(span + span**2 * weight)
        highest = np.maximum(highest, z - extra)
    return float(np.quantile(highest, 1 - chance))


@cache
def _walks() -> tuple[np.ndarray, np.ndarray]:
    """Twelve looks late in a watch, when every span is tested, and the baseline's error."""
    steps = np.random.default_rng(0).standard_normal((LOOKS + max(SPANS) + 1, PATHS), dtype=np.float32)
    return steps[1:].cumsum(axis=0), steps[0].copy()
